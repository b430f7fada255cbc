"""Texts packed into one array of integer symbols, which is all that native code reads.

A *word* is a run of letters, digits and underscores, with any combining marks and joiners. Every
other visible character, such as a punctuation mark or an emoji, is a word of its own.
"""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel.text import _tokens
from stringkernel.text.alignment import align_nfc, spread
from stringkernel.text.inputs import Text
from stringkernel.text.normal_forms import nfc

UNITS = ("char", "word", "byte")
KINDS = {"char": "characters", "word": "tokens", "byte": "bytes"}  # of a string's symbols


@dataclass(frozen=True, eq=False)
class Corpus:
    """Text ``i`` is ``symbols[offsets[i]:offsets[i + 1]]``."""

    symbols: NDArray[np.int32]
    offsets: NDArray[np.int64]
    tokens: ChainMap[str | int, int] | None = None  # None: symbols are code points or bytes
    weights: NDArray[np.float64] | None = None  # one for each entry of symbols; None: all 1
    kind: str | None = None  # what the symbols are; None until there is a text to tell

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """The number of symbols in each text."""
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def token_list(self) -> list[str | int]:
        """The tokens, in the order of their numbers."""
        return [] if self.tokens is None else [t for part in self.tokens.maps for t in part]

    def subset(self, rows: NDArray[np.int64]) -> "Corpus":
        """Return a corpus of these texts, with the same numbering of symbols."""
        return self._pieces(self.offsets[rows], self.sizes[rows])

    def heads(self, size: int) -> "Corpus":
        """Return a corpus of each text's first ``size`` symbols."""
        return self._pieces(self.offsets[:-1], self.sizes.clip(max=min(size, len(self.symbols))))

    def _pieces(self, starts: NDArray[np.int64], sizes: NDArray[np.int64]) -> "Corpus":
        offsets = offsets_of(sizes)
        at = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)
        weights = None if self.weights is None else self.weights[at]
        return replace(self, symbols=self.symbols[at], offsets=offsets, weights=weights)

    def name_of(self, symbols: Sequence[int]) -> str:
        """Return a readable name for a sequence of symbols. Tokens are joined by spaces."""
        if self.tokens is not None:
            return " ".join(str(self.token_list[symbol]) for symbol in symbols)
        if self.kind == "bytes":
            return bytes(symbols).replace(b"\\", b"\\\\").decode("utf-8", "backslashreplace")
        return "".join(map(chr, symbols))


def offsets_of(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return where each of some consecutive pieces starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def numbering(kind: str | None, tokens: Sequence[str | int]) -> Corpus:
    """Return a corpus without texts, from which ``pack`` can take a kind and token numbers."""
    numbers = ChainMap({token: k for k, token in enumerate(tokens)}) if kind == "tokens" else None
    return Corpus(np.zeros(0, np.int32), np.zeros(1, np.int64), numbers, kind=kind)


def _common_kind(texts: Sequence[Text], unit: str, like: Corpus | None) -> str | None:
    kinds = {
        KINDS[unit] if issubclass(t, str) else "bytes" if issubclass(t, bytes) else "tokens"
        for t in set(map(type, texts))
    }
    if like is not None and like.kind is not None:
        kinds.add(like.kind)
    if len(kinds) > 1:
        raise TypeError(
            f"cannot compare {' with '.join(sorted(kinds))}: under unit={unit!r} a string is made "
            f"of {KINDS[unit]}. Give every text in the same form, or use unit='word' to compare "
            "strings with token lists and unit='byte' to compare them with bytes"
        )
    return kinds.pop() if kinds else None


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def pack(texts: Sequence[Text], unit: str, like: Corpus | None = None) -> Corpus:
    """Pack checked texts. Symbols that also occur in ``like`` get the numbers they have there.

    Other tokens get higher numbers, so two corpora packed like a third can each be compared with
    the third, but not with one another.
    """
    kind = _common_kind(texts, unit, like)
    items: list[Any] = [nfc(t) if isinstance(t, str) else t for t in texts]
    if kind == "tokens":
        known = [] if like is None or like.tokens is None else like.tokens.maps
        symbols, offsets, new = _tokens.number_tokens(items, known)
        return Corpus(symbols, offsets, ChainMap(*known, new), kind=kind)
    if kind == "bytes":
        items = [_utf8(t) if isinstance(t, str) else t for t in items]
        symbols = np.frombuffer(b"".join(items), np.uint8).astype(np.int32)
    else:
        symbols = np.frombuffer("".join(items).encode("utf-32-le", "surrogatepass"), "<i4")
    offsets = np.fromiter(accumulate(map(len, items), initial=0), np.int64, len(items) + 1)
    return Corpus(symbols, offsets, kind=kind)


def spread_over_characters(
    values: NDArray[np.float64], text: Text, unit: str
) -> NDArray[np.float64]:
    """Turn a value for each packed symbol of ``text`` into one for each of its items, as given."""
    if not isinstance(text, str):
        return values
    composed, spans = align_nfc(text)
    if unit == "byte":
        spans = np.repeat(spans, [len(_utf8(character)) for character in composed], axis=0)
    elif unit == "word":
        starts, ends = np.array(_tokens.word_spans(composed), np.int64).reshape(-1, 2).T
        spans = np.column_stack((spans[starts, 0], spans[ends - 1, 1]))
    return spread(values, spans, len(text))
