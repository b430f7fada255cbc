"""A score attributed to the characters of a text, and ways to read it."""

import html
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TextIO

import numpy as np

from stringkernel._typing import Floats, Indices
from stringkernel.runtime.checks import check_integer
from stringkernel.text.alignment import joins_previous
from stringkernel.text.display import printable
from stringkernel.text.inputs import Text

MAX_WORD_SIZE = 24  # anything longer between spaces is a sequence, or a script without spaces

# A span grows over neighbours that have this fraction of its strongest piece. It is low because the
# ends of a motif lie in fewer of its subsequences than the middle does.
NEIGHBOUR_FRACTION = 0.25

# Blue for the class and orange against it, palest first, as colours of a 256-colour terminal.
SHADES = 4
_ANSI_FOR = (195, 153, 117, 75)
_ANSI_AGAINST = (230, 223, 215, 208)


def _as_string(text: Text) -> str:
    if isinstance(text, bytes):
        return text.decode("ascii", "backslashreplace")
    return text if isinstance(text, str) else "".join(f"{token} " for token in text)


class Span(NamedTuple):
    """The part ``[start:end]`` of a text, and the sum of its contributions."""

    text: Text
    start: int
    end: int
    contribution: float


def span_line(contribution: float, text: Text) -> str:
    """Return a line of an explanation as it is printed."""
    return f"{contribution:+9.3f}  {printable(_as_string(text))}".rstrip()


def shows_colour(stream: TextIO) -> bool:
    """Say whether a stream is a terminal on which ``NO_COLOR`` is not set."""
    return stream.isatty() and not os.environ.get("NO_COLOR")


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Why a model gave a text its score: ``contributions.sum() + encoder + intercept``.

    A notebook shows it as highlighted text; ``show()`` does the same in a terminal.

    Attributes
    ----------
    text : str, bytes or list of tokens
        The text as given.
    contributions : ndarray of shape (len(text),)
        What each character (or byte, or token) adds to the score. Positive speaks for ``label``.
    intercept : float
        The score of a text in which the model recognises nothing.
    score : float
        The model's score for ``label``.
    label : object
        The class that is explained, or None for a model without classes.
    is_familiar : bool
        Whether the text is written like the training texts.
    encoder : float
        What a sentence encoder adds, which belongs to no one character. It is 0 without one.

    Examples
    --------
    >>> explanation = Explanation("so good", np.array([0, -0.25, 0, 0.5, 0.5, 0.5, 0.5]), 0, 1.75)
    >>> explanation.top(1)
    [Span(text='good', start=3, end=7, contribution=2.0)]
    """

    text: Text
    contributions: Floats
    intercept: float
    score: float
    label: Any = None
    is_familiar: bool = True
    encoder: float = 0.0

    @property
    def has_evidence(self) -> bool:
        """False if the text is unfamiliar, or shares no feature with the model."""
        return self.is_familiar and bool(self.contributions.any() or self.encoder)

    def top(self, k: int = 5, *, against: bool = False) -> list[Span]:
        """Return up to ``k`` separate spans that speak most for the class, or ``against`` it.

        Spans are whole words where the text has words. Each grows from its strongest piece over
        the neighbours that are at least a quarter as strong.
        """
        k = check_integer("k", k, 0)
        sign = -1 if against else 1
        totals = np.concatenate([[0], np.cumsum(sign * self.contributions)])
        starts, ends = self._pieces().T
        strengths = (totals[ends] - totals[starts]).tolist()
        spans = []
        for seed in np.argsort(np.negative(strengths), kind="stable").tolist():
            if strengths[seed] <= 0:
                continue
            floor = strengths[seed] * NEIGHBOUR_FRACTION
            first = last = seed
            while first > 0 and strengths[first - 1] > floor:
                first -= 1
            while last + 1 < len(strengths) and strengths[last + 1] > floor:
                last += 1
            strengths[first : last + 1] = [0] * (last + 1 - first)
            start, end = int(starts[first]), int(ends[last])
            if (total := float(totals[end] - totals[start])) > 0:
                spans.append(Span(self.text[start:end], start, end, sign * total))
        return sorted(spans, key=lambda span: -abs(span.contribution))[:k]

    def to_html(self) -> str:
        """Return the highlighted text as an escaped HTML fragment that needs no style sheet."""
        parts = []
        for lines, shade in self._runs():
            part = html.escape("\n".join(lines))
            if shade:
                colour = "60,150,255" if shade > 0 else "255,135,0"
                style = f"background:rgba({colour},{0.15 * abs(shade):.2f})"
                part = f'<span style="{style}">{part}</span>'
            parts.append(part)
        style = "white-space:pre-wrap;overflow-wrap:anywhere"
        return f'<span dir="auto" style="{style}">{"".join(parts)}</span>'

    def to_ansi(self) -> str:
        """Return the text with a terminal's colour codes, and none of its own."""
        parts = []
        for lines, shade in self._runs():
            if shade:
                colour = (_ANSI_FOR if shade > 0 else _ANSI_AGAINST)[abs(shade) - 1]
                lines = [f"\x1b[38;5;16;48;5;{colour}m{line}\x1b[0m" for line in lines]
            parts.append("\n".join(lines))
        return "".join(parts)

    def show(self) -> None:
        """Print the summary; on a terminal, unless ``NO_COLOR`` is set, the coloured text too."""
        print(self)
        if shows_colour(sys.stdout):
            print(self.to_ansi())

    def __str__(self) -> str:
        spans = [*self.top(), *self.top(3, against=True)]
        return "\n".join([self._headline(), *(span_line(s.contribution, s.text) for s in spans)])

    def __repr__(self) -> str:
        return f"<Explanation {self._headline()}>"

    def _repr_html_(self) -> str:
        return f"<div><p><b>{html.escape(self._headline())}</b></p><p>{self.to_html()}</p></div>"

    def _headline(self) -> str:
        name = "" if self.label is None else f"{printable(str(self.label))}: "
        parts = ["no evidence"] * (not self.has_evidence)
        parts += [f"text {self.contributions.sum():+.3f}"] * bool(self.contributions.any())
        parts += [f"encoder {self.encoder:+.3f}"] * bool(self.encoder)
        parts += [f"intercept {self.intercept:+.3f}"]
        return f"{name}score {self.score:+.3f} ({', '.join(parts)})"

    def _pieces(self) -> Indices:
        """Return the (start, end) of what spans are made of: words, or else single symbols."""
        words = [(0, len(self.text))]
        if isinstance(self.text, str):
            words = [word.span() for word in re.finditer(r"\S+", self.text)]
        pieces: list[tuple[int, int]] = []
        for start, end in words:
            is_word = len(words) > 1 and end - start <= MAX_WORD_SIZE
            pieces += [(start, end)] if is_word else pairwise(range(start, end + 1))
        return np.array(pieces, np.int64).reshape(-1, 2)

    def _runs(self) -> Iterator[tuple[list[str], int]]:
        """Yield the printable lines of each stretch of one shade, from -SHADES to SHADES."""
        values = self.contributions
        shades = np.rint(values * SHADES / (np.abs(values).max(initial=0) or 1)).astype(int)
        cuts = (np.flatnonzero(np.diff(shades)) + 1).tolist()
        if isinstance(self.text, str):  # markup before a mark would part it from its letter
            cuts = [at for at in cuts if not joins_previous(self.text[at])]
        for start, end in pairwise([0, *cuts, len(values)] if len(values) else []):
            lines = _as_string(self.text[start:end]).split("\n")
            yield list(map(printable, lines)), int(shades[start])
