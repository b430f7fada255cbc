"""Inverse document frequencies, of symbols or of listed subsequences."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from stringkernel._typing import Floats
from stringkernel.features._trie import Trie
from stringkernel.features.settings import Settings
from stringkernel.text.corpus import KINDS, Corpus, numbering, pack
from stringkernel.text.inputs import Text

DAMAGED = "the kernel's document counts are damaged; fit it again"


def purpose(settings: Settings) -> str:
    """Name the parameters that document frequencies depend on."""
    listed = f", length={settings.lengths}, max_gap={settings.max_gap}"
    if settings.head:
        listed += f", head={settings.head}"
    return f"idf={settings.idf!r}, unit={settings.unit!r}" + listed * (settings.idf != "symbol")


def symbol_frequencies(corpus: Corpus) -> NDArray[np.int32]:
    """Return the number of texts that hold each symbol."""
    shape = (len(corpus), corpus.symbols.max(initial=0) + 1)
    marks = np.ones(len(corpus.symbols), bool)
    by_symbol = csr_matrix((marks, corpus.symbols, corpus.offsets), shape).tocsc()
    by_symbol.sum_duplicates()
    return np.diff(by_symbol.indptr).astype(np.int32)


class Rarity:
    """The idf of each symbol, or of each node of ``trie``. ``counts`` holds it as plain data."""

    def __init__(self, counts: dict[str, Any], trie: Trie) -> None:
        self.counts, self.trie = counts, trie
        self.like = numbering(counts["kind"], counts["tokens"])
        self._frequencies = np.append(counts["frequencies"], np.int32(0))  # the last: unseen
        possible = np.arange(self._frequencies.max() + 1)
        self._idf = np.log((1 + counts["n_texts"]) / (1 + possible)) + 1

    @classmethod
    def learn(
        cls, settings: Settings, corpus: Corpus, frequencies: NDArray[np.int32], trie: Trie
    ) -> "Rarity":
        """Keep how many texts of a corpus hold each symbol or node."""
        counts = {
            "purpose": purpose(settings),
            "n_texts": len(corpus),
            "kind": corpus.kind,
            "tokens": corpus.token_list,
            "keys": trie.keys(),
            "frequencies": frequencies,
        }
        return cls(counts, trie)

    @classmethod
    def restore(cls, counts: dict[str, Any]) -> "Rarity":
        """Rebuild from ``counts``, which may come from a damaged file."""
        keys, frequencies, n_texts, tokens = map(
            counts.get, ("keys", "frequencies", "n_texts", "tokens")
        )
        if not (
            isinstance(keys, np.ndarray)
            and isinstance(frequencies, np.ndarray)
            and isinstance(n_texts, int)
            and isinstance(tokens, list)
            and (keys.dtype, keys.ndim, frequencies.dtype, frequencies.ndim) == ("i8", 1, "i4", 1)
            and counts.get("kind", "") in (None, *KINDS.values())
            and set(map(type, tokens)) <= {str, int}
            and len(set(tokens)) == len(tokens)
            and 0 <= frequencies.min(initial=0) <= frequencies.max(initial=0) <= n_texts < 2**31
            and keys.min(initial=0) == 0 == keys.astype(np.int32).min(initial=0)
            and (keys >> 32 < np.arange(len(keys)).clip(1)).all()  # prefixes come first
        ):
            raise ValueError(DAMAGED)
        trie = Trie()
        trie.absorb(np.ascontiguousarray(keys))
        if trie.end != len(keys) or (len(keys) > 1 and len(keys) != len(frequencies)):
            raise ValueError(DAMAGED)
        return cls(counts, trie)

    def of(self, numbers: NDArray[np.int32], min_df: int = 0) -> Floats:
        """Return the idf of symbols or nodes, or 0 where fewer than ``min_df`` texts hold one."""
        frequencies = self._frequencies.take(numbers, mode="clip")
        return self._idf.take(frequencies) * (frequencies >= min_df)

    @cached_property
    def n_columns(self) -> int:
        """The number of nodes that some text holds."""
        return int(np.count_nonzero(self._frequencies))

    @cached_property
    def columns(self) -> NDArray[np.int32]:
        """Numbers from 0 for those nodes, and -1 for the others and, last, for the unseen."""
        is_held = self._frequencies > 0
        return np.where(is_held, np.cumsum(is_held, dtype=np.int32) - 1, np.int32(-1))


class HoldsRarity:
    """Keeps a ``Rarity`` as the plain fitted attribute ``document_counts_``."""

    def _keep(self, rarity: Rarity) -> Rarity:
        self.document_counts_, self._rarity = rarity.counts, rarity
        return rarity

    def _kept(self) -> Rarity:
        rarity = vars(self).get("_rarity")
        if rarity is None or rarity.counts is not self.document_counts_:
            return self._keep(Rarity.restore(self.document_counts_))
        return rarity

    def _forget(self) -> None:
        vars(self).pop("document_counts_", None)
        vars(self).pop("_rarity", None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_rarity"}


def weigh(corpus: Corpus, rarity: Rarity | None) -> Corpus:
    """Return the corpus with the idf of each symbol as its weight."""
    return corpus if rarity is None else replace(corpus, weights=rarity.of(corpus.symbols))


def pack_weighted(
    unit: str, rarity: Rarity | None, texts: list[Text], like: Corpus | None
) -> Corpus:
    """Pack texts and weigh their symbols."""
    return weigh(pack(texts, unit, like), rarity)
