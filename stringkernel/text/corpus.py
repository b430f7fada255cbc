"""Texts packed into one array of integer symbols, which is all that native code reads."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from stringkernel.text.inputs import Text

UNITS = ("char", "word", "byte")
_WORD = re.compile(r"\w+|[^\w\s]")


@dataclass(frozen=True, eq=False)
class Corpus:
    """Text ``i`` is ``symbols[offsets[i]:offsets[i + 1]]``."""

    symbols: NDArray[np.int32]
    offsets: NDArray[np.int64]
    tokens: dict[str | int, int] | None = None  # None: symbols are code points or bytes
    weights: NDArray[np.float64] | None = None  # one for each entry of symbols; None: all 1

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """The number of symbols in each text."""
        return self.offsets[1:] - self.offsets[:-1]

    def subset(self, rows: NDArray[np.int64]) -> "Corpus":
        """Return a corpus of these texts, with the same numbering of symbols."""
        sizes = self.sizes[rows]
        offsets = _offsets(sizes)
        at = np.arange(offsets[-1]) + np.repeat(self.offsets[rows] - offsets[:-1], sizes)
        weights = None if self.weights is None else self.weights[at]
        return replace(self, symbols=self.symbols[at], offsets=offsets, weights=weights)


def _offsets(sizes: Sequence[int] | NDArray[np.int64]) -> NDArray[np.int64]:
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def pack(texts: Sequence[Text], unit: str, like: Corpus | None = None) -> Corpus:
    """Pack checked texts. Symbols that also occur in ``like`` get the numbers they have there."""
    texts = [unicodedata.normalize("NFC", t) if isinstance(t, str) else t for t in texts]
    if unit == "word" or not all(isinstance(t, str | bytes) for t in texts):
        lists = [_WORD.findall(t) if isinstance(t, str) else t for t in texts]
        tokens = dict(like.tokens or {}) if like is not None else {}
        symbols = [tokens.setdefault(token, len(tokens)) for text in lists for token in text]
        return Corpus(np.array(symbols, np.int32), _offsets([len(t) for t in lists]), tokens)
    if unit == "byte":
        texts = [t.encode("utf-8", "surrogatepass") if isinstance(t, str) else t for t in texts]
    strings = [t.decode("latin-1") if isinstance(t, bytes) else str(t) for t in texts]
    data = "".join(strings).encode("utf-32-le", "surrogatepass")
    return Corpus(np.frombuffer(data, "<i4"), _offsets([len(t) for t in strings]))


def spread_over_characters(values: NDArray[np.float64], text: Text, unit: str) -> NDArray[np.float64]:
    """Turn a value for each packed symbol of ``text`` into one for each of its items, as given."""
    raise NotImplementedError
