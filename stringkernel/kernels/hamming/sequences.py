"""Encoded sequences, whose subsets share their memory."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Ids, Indices
from stringkernel.kernels.hamming.alphabets import Alphabet
from stringkernel.runtime.caching import cached_property
from stringkernel.text.corpus import Corpus, offsets_of
from stringkernel.text.inputs import Text


def ragged_ranges(sizes: Indices) -> Indices:
    """Return range(size) for each size, joined."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence ``i`` is ``symbols[starts[i] : starts[i] + sizes[i]]``.

    ``shared`` keeps what the routes work out from all of ``symbols``, for every subset to use.
    """

    alphabet: Alphabet
    corpus: Corpus
    starts: Indices
    sizes: Indices
    shared: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, texts: list[Text], alphabet: Alphabet, like: Corpus | None = None) -> "Sequences":
        """Encode checked texts."""
        corpus = alphabet.read(texts, like)
        return cls(alphabet, corpus, corpus.offsets[:-1], corpus.sizes)

    @property
    def symbols(self) -> Ids:
        """The number of each letter, or -1 where it is ambiguous."""
        return self.corpus.symbols

    @cached_property
    def n_planes(self) -> int:
        """The number of bits that a symbol needs."""
        largest = (
            len(self.alphabet.letters) - 1 if self.alphabet.letters else self.symbols.max(initial=1)
        )
        return int(largest).bit_length()

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, row: int) -> Ids:
        return self.symbols[self.starts[row] : self.starts[row] + self.sizes[row]]

    def n_windows(self, length: int) -> Indices:
        """Return each sequence's number of windows, with those that are skipped."""
        return np.maximum(self.sizes - (length - 1), 0)

    def has_window(self, length: int) -> NDArray[np.bool_]:
        """Say which sequences have so many letters in a row, none of them skipped."""
        skipped, ends = np.flatnonzero(self.symbols < 0), self.starts + self.sizes
        firsts, lasts = np.searchsorted(skipped, self.starts), np.searchsorted(skipped, ends)
        found = self.sizes >= length
        # Each skipped letter rules out at most ``length`` windows, which settles most sequences.
        for row in np.flatnonzero(found & (self.n_windows(length) <= (lasts - firsts) * length)):
            cuts = np.r_[self.starts[row] - 1, skipped[firsts[row] : lasts[row]], ends[row]]
            found[row] = np.diff(cuts).max() > length
        return found

    def encode(self, texts: list[Text]) -> "Sequences":
        """Encode other texts, so that they can be compared with these."""
        return Sequences.of(texts, self.alphabet, self.corpus)

    def subset(self, rows: Indices | slice) -> "Sequences":
        """Return some of the sequences, without copying them."""
        return replace(self, starts=self.starts[rows], sizes=self.sizes[rows])

    def stretch(self, first: int, size: int) -> "Sequences":
        """Return up to ``size`` symbols of each sequence, from its place ``first`` on."""
        skipped = np.minimum(first, self.sizes)
        return replace(
            self, starts=self.starts + skipped, sizes=np.minimum(self.sizes - skipped, size)
        )

    def detach(self) -> "Sequences":
        """Return a copy that holds no other sequence's symbols."""
        symbols = np.concatenate([self.symbols[:0], *map(self.__getitem__, range(len(self)))])
        corpus = replace(self.corpus, symbols=symbols, offsets=offsets_of(self.sizes))
        return Sequences(self.alphabet, corpus, corpus.offsets[:-1], self.sizes)
