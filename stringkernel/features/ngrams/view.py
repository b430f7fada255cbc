"""Which n-grams of a text are its features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Indices
from stringkernel.features.ngrams._counter import Counter
from stringkernel.runtime.checks import check_choice, check_integer
from stringkernel.text.cleaner import TextCleaner
from stringkernel.text.inputs import MAX_SYMBOLS, Text, sizes_of
from stringkernel.text.normal_forms import nfc

MAX_LENGTH = 8  # as in _counter.pxd
SHARD_OCCURRENCES = 1 << 19
LATIN_LETTERS = (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))


@cache
def without_accents() -> NDArray[np.uint16]:
    """Return, for each code point up to the last Latin letter, that letter without accents."""
    table = np.arange(LATIN_LETTERS[-1] + 1, dtype=np.uint16)
    cleaner = TextCleaner(keep_case=True, strip_accents=True, keep_variants=True)
    table[list(LATIN_LETTERS)] = list(map(ord, cleaner.transform(map(chr, LATIN_LETTERS))))  # type: ignore[arg-type]
    return table


@dataclass(frozen=True)
class View:
    """A way to read a text as n-grams. The start and the end of the text count as symbols.

    Parameters
    ----------
    unit : {"char", "word"}
        The symbols of a string. ``bytes`` and token lists are taken as they are.
    lengths : tuple of int
        The lengths of the n-grams, from 1 to 8.
    head : int, optional
        Read only this many symbols from the start of each text.
    strip_accents : {False, True, "both"}, default=False
        Read Latin letters without their accents, and đ as d. With "both", each n-gram gives two
        features: as it is written, and without accents.

    Examples
    --------
    >>> print(View("word", (1, 2), strip_accents=True))
    words 1-2, without accents
    """

    unit: str
    lengths: tuple[int, ...]
    head: int | None = None
    strip_accents: bool | str = False

    def __post_init__(self) -> None:
        given: Any = self.lengths if np.iterable(self.lengths) else [self.lengths]
        lengths = sorted({check_integer("lengths", n, 1, MAX_LENGTH) for n in given})
        if not lengths:
            raise ValueError("lengths must name one or more lengths")
        vars(self).update(
            unit=check_choice("unit", self.unit, ("char", "word")),
            lengths=tuple(lengths),
            head=None if self.head is None else check_integer("head", self.head, 1),
            strip_accents=check_choice("strip_accents", self.strip_accents, (False, True, "both")),
        )

    def __str__(self) -> str:
        first, last = self.lengths[0], self.lengths[-1]
        is_range = 1 < len(self.lengths) == last - first + 1
        lengths = f"{first}-{last}" if is_range else "/".join(map(str, self.lengths))
        parts = [
            f"{'words' if self.unit == 'word' else 'characters'} {lengths}",
            f"of the first {self.head}" if self.head else "",
            {True: "without accents", "both": "with and without accents"}.get(self.strip_accents),
        ]
        return ", ".join(filter(None, parts))

    @property
    def replacements(self) -> NDArray[np.uint16]:
        """What the native counter reads in place of each code point, under ``strip_accents``."""
        return without_accents()

    def counter(self, texts: Sequence[Text]) -> Counter:
        """Return a native counter of these texts, for one thread."""
        return Counter(self, [nfc(text) if isinstance(text, str) else text for text in texts])

    def sizes(self, texts: Sequence[Text]) -> Indices:
        """Return about as many symbols as can be read from each text."""
        sizes = sizes_of(texts)
        return sizes if self.head is None else sizes.clip(max=min(self.head, MAX_SYMBOLS))

    def occurrences(self, texts: Sequence[Text]) -> Indices:
        """Return about as many occurrences as each text can have."""
        n_spellings = 2 if self.strip_accents == "both" else 1
        return (self.sizes(texts) + 2) * (len(self.lengths) * n_spellings)
