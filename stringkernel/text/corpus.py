"""Texts packed into one array of integer symbols, which is all that native code reads.

A *word* is a run of letters, digits and underscores, with any combining marks and joiners. Every
other visible character, such as a punctuation mark or an emoji, is a word of its own.
"""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel.runtime.caching import cached_property
from stringkernel.runtime.threads import run_ranges
from stringkernel.text import _tokens
from stringkernel.text.alignment import align_nfc, spread
from stringkernel.text.inputs import Text, sizes_of
from stringkernel.text.normal_forms import nfc

UNITS = ("char", "word", "byte")
KINDS = {"char": "characters", "word": "tokens", "byte": "bytes"}  # of a string's symbols

FEW_CHARACTERS = 50_000  # in so few, most words are new and a table of words saves nothing
CHARACTER_SECONDS = 5e-9  # to split a string into words
SHARD_SECONDS = 0.02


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
            return name_of_bytes(bytes(symbols))
        return "".join(map(chr, symbols))


def name_of_bytes(data: bytes) -> str:
    """Return bytes as UTF-8 text, with escapes for those that form no character."""
    return data.replace(b"\\", b"\\\\").decode("utf-8", "backslashreplace")


def offsets_of(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return where each of some consecutive pieces starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def numbering(kind: str | None, tokens: Sequence[str | int]) -> Corpus:
    """Return a corpus without texts, from which ``pack`` can take a kind and token numbers."""
    numbers = ChainMap({token: k for k, token in enumerate(tokens)}) if kind == "tokens" else None
    return Corpus(np.zeros(0, np.int32), np.zeros(1, np.int64), numbers, kind=kind)


def common_kind(texts: Sequence[Text], unit: str, known: str | None = None) -> str | None:
    """Return what the texts' symbols are, or raise if that differs among them or from ``known``."""
    kinds = {
        KINDS[unit] if issubclass(t, str) else "bytes" if issubclass(t, bytes) else "tokens"
        for t in set(map(type, texts))
    }
    if known is not None:
        kinds.add(known)
    if len(kinds) > 1:
        raise TypeError(
            f"cannot compare {' with '.join(sorted(kinds))}: under unit={unit!r} a string is made "
            f"of {KINDS[unit]}. Give every text in the same form, or use unit='word' to compare "
            "strings with token lists and unit='byte' to compare them with bytes"
        )
    return kinds.pop() if kinds else None


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _pack_words(texts: Sequence[Any], known: list[Any]) -> Corpus:
    """Pack many strings: threads number the words of a shard each, and the numbers are joined."""
    seconds = sizes_of(texts) * CHARACTER_SECONDS

    def split(rows: range) -> Any:
        return _tokens.split_words(tuple(map(nfc, texts[rows.start : rows.stop])))

    shards, sizes, words = zip(*run_ranges(split, seconds, "words", SHARD_SECONDS), strict=True)
    numbers, bounds, new = _tokens.number_tokens(list(words), known)
    offsets = offsets_of(np.concatenate(sizes))
    symbols = np.empty(offsets[-1], np.int32)
    parts = np.split(symbols, np.cumsum(list(map(len, shards))))
    for first, shard, part in zip(bounds, shards, parts, strict=False):
        numbers[first:].take(shard, out=part, mode="clip")
    return Corpus(symbols, offsets, ChainMap(*known, new), kind="tokens")


def pack(texts: Sequence[Text], unit: str, like: Corpus | None = None) -> Corpus:
    """Pack checked texts. Symbols that also occur in ``like`` get the numbers they have there.

    Other tokens get higher numbers, so two corpora packed like a third can each be compared with
    the third, but not with one another.
    """
    kind = common_kind(texts, unit, None if like is None else like.kind)
    known = [] if like is None or like.tokens is None else like.tokens.maps
    if (
        kind == "tokens"
        and sum(map(len, texts)) > FEW_CHARACTERS
        and set(map(type, texts)) == {str}
    ):
        return _pack_words(texts, known)
    items: list[Any] = [nfc(t) if isinstance(t, str) else t for t in texts]
    if kind == "tokens":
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
