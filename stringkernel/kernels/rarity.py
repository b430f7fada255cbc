"""Inverse document frequencies, of symbols or of listed subsequences."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel.kernels.basis import Floats
from stringkernel.kernels.settings import Settings
from stringkernel.text.corpus import KINDS, Corpus, numbering, pack
from stringkernel.text.inputs import Text


def purpose(settings: Settings) -> str:
    """Name the parameters that document frequencies depend on."""
    listed = f", length={settings.lengths}, max_gap={settings.max_gap}"
    return f"idf={settings.idf!r}, unit={settings.unit!r}" + listed * (settings.idf != "symbol")


def count_texts(
    settings: Settings, corpus: Corpus, frequencies: NDArray[np.int32], keys: NDArray[np.int64]
) -> dict[str, Any]:
    """Return, as plain data, all that a kernel learns from a corpus.

    ``frequencies`` counts the texts that hold each symbol or, with ``keys``, each feature.
    """
    return {
        "purpose": purpose(settings),
        "n_texts": len(corpus),
        "kind": corpus.kind,
        "tokens": corpus.token_list,
        "keys": keys,
        "frequencies": frequencies,
    }


def symbol_frequencies(corpus: Corpus) -> NDArray[np.int32]:
    """Return the number of texts that hold each symbol."""
    from scipy.sparse import csr_matrix

    shape = (len(corpus), corpus.symbols.max(initial=0) + 1)
    marks = np.ones(len(corpus.symbols), bool)
    by_symbol = csr_matrix((marks, corpus.symbols, corpus.offsets), shape).tocsc()
    by_symbol.sum_duplicates()
    return np.diff(by_symbol.indptr).astype(np.int32)


class Rarity:
    """The result of ``count_texts``, checked and ready for look-ups."""

    def __init__(self, counts: dict[str, Any]) -> None:
        self.counts = counts
        n_texts, frequencies = counts["n_texts"], np.append(counts["frequencies"], 0)
        self.like = numbering(counts["kind"], counts["tokens"])
        if not (
            counts["kind"] in (None, *KINDS.values())
            and len(self.like.token_list) == len(counts["tokens"])
            and 0 <= frequencies.min() <= frequencies.max() <= n_texts < 2**31
        ):
            raise ValueError("the kernel's document frequencies are damaged; fit it again")
        self.idf = np.log((1 + n_texts) / (1.0 + frequencies)) + 1  # the last is for the unseen

    def of(self, numbers: NDArray[np.int32]) -> Floats:
        """Return the idf of symbols or features, by number."""
        return self.idf.take(numbers, mode="clip")


def pack_weighted(
    unit: str, rarity: Rarity | None, texts: list[Text], like: Corpus | None
) -> Corpus:
    """Pack texts, with the idf of each symbol as its weight."""
    corpus = pack(texts, unit, like)
    return corpus if rarity is None else replace(corpus, weights=rarity.of(corpus.symbols))
