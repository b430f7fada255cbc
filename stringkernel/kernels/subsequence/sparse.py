"""Texts as rows of listed features."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.features import _trie
from stringkernel.features.counting import Listing, spell, split_terms
from stringkernel.features.products import Columns, Weights
from stringkernel.features.rows import Rows
from stringkernel.features.settings import Settings
from stringkernel.features.vocabulary import Rarity
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.blas import mirror
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.memory import kernel_matrix
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.corpus import Corpus, pack, spread_over_characters
from stringkernel.text.inputs import Text


@dataclass(eq=False, repr=False)
class SparseOperator(KernelOperator):
    """The kernel is the inner product of ``rows``, whose features ``trie`` numbers."""

    settings: Settings
    rarity: Rarity | None
    corpus: Corpus
    trie: _trie.Trie
    rows: Rows
    squared_norms: Floats
    _columns: dict[str, Columns] = field(default_factory=dict, init=False)
    _folded: Weights | None = field(default=None, init=False)  # the latest, for ``splitter``

    has_fast_matvec = True

    def __post_init__(self) -> None:
        self.dtype = self.settings.dtype

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_columns": {}, "_folded": None}

    @classmethod
    def of(
        cls, settings: Settings, rarity: Rarity | None, corpus: Corpus, base: _trie.Trie | None
    ) -> "SparseOperator":
        """List the features of a corpus. Those that ``base`` has keep their numbers."""
        with thread_limit(settings.n_jobs):
            listing = Listing(settings, corpus, base)
            return cls(settings, rarity, corpus, listing.trie, *listing.finish(rarity))

    def __len__(self) -> int:
        return len(self.corpus)

    def encode(self, X: list[Text]) -> "SparseOperator":
        corpus = pack(X, self.settings.unit, self.corpus)
        return self.of(self.settings, self.rarity, corpus, self.trie)

    def subset(self, rows: Indices) -> "SparseOperator":
        return replace(
            self,
            corpus=self.corpus.subset(rows),
            rows=self.rows.take(rows),
            squared_norms=self.squared_norms[rows],
        )

    def diagonal(self) -> Floats:
        return self.squared_norms.copy()

    def _rows_of(self, other: KernelOperator) -> Rows:
        if isinstance(other, SparseOperator):
            for trie, ancestor in ((other.trie, self.trie), (self.trie, other.trie)):
                link: _trie.Trie | None = trie
                while link is not None and link is not ancestor:
                    link = link.base
                if link is not None:
                    return other.rows
        raise ValueError("these bases number their features apart; encode one with the other")

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        if out.shape != (len(self if rows is None else rows), len(self)):
            raise ValueError(f"a matrix of shape {out.shape} does not fit these bases")
        if not out.size:
            return
        native = vector_module("features._products", out.dtype.name)
        with thread_limit(self.settings.n_jobs):
            if rows is None:
                columns = Columns(native, self.rows, self.trie.end, is_square=True)
                columns.add_products(out, self.rows, weight)
                out[np.diag_indices(len(out))] += weight * self.squared_norms
                return
            if native.__name__ not in self._columns:
                columns = Columns(native, self.rows, self.trie.end, is_square=False)
                self._columns[native.__name__] = columns
            self._columns[native.__name__].add_products(out, self._rows_of(rows), weight)

    def grams_by_length(self, dtype: DTypeLike | None = None) -> Matrix:
        lengths = self.settings.lengths
        out = kernel_matrix((len(lengths), len(self), len(self)), dtype or self.dtype)
        depths = _trie.depths(self.trie.keys())[self.rows.nodes]
        for length, gram in zip(lengths, out, strict=True):
            rows = self.rows.where(depths == length)
            owners = np.repeat(np.arange(len(self)), np.diff(rows.offsets))
            squares: Any = np.bincount(owners, np.square(rows.values, dtype=float), len(self))
            replace(self, rows=rows, squared_norms=squares).accumulate(gram, None, 1.0)
            with thread_limit(self.settings.n_jobs):
                mirror(gram)
        return out

    def feature_matrices(self) -> list[tuple[float, Any]]:
        return [(1.0, self.rows.as_matrix(self.trie.end))]

    def detach(self) -> "SparseOperator":
        if self.settings.idf == "subsequence":  # the fitted kernel holds the trie anyway
            return self
        return self.of(self.settings, self.rarity, self.corpus, None)

    def matvec(self, coef: Floats) -> Callable[[KernelOperator], Floats]:
        weights = self._folded = Weights(self.rows, self.trie.end, coef)

        def score(rows: KernelOperator) -> Floats:
            with thread_limit(self.settings.n_jobs):
                return weights.score(self._rows_of(rows))

        return score

    def attributor(self, coef: Floats) -> Callable[[Text], Floats]:
        weights = self._folded
        if weights is None or (column := weights.column_of(coef)) is None:
            weights, column = Weights(self.rows, self.trie.end, coef[:, None]), 0

        def split(text: Text) -> Floats:
            query = self.encode([text])
            terms = weights.of(query.rows.nodes, column) * query.rows.values
            shares = split_terms(self.settings, query.corpus.symbols, terms)
            return spread_over_characters(shares, text, self.settings.unit)

        return split

    def top_features(self, coef: Floats, most: int) -> dict[str, float]:
        weights = self.rows.as_matrix(self.trie.end).T @ np.ravel(coef)
        nodes = np.flatnonzero(weights)
        if len(nodes) > most:
            nodes = nodes[weights[nodes] >= np.partition(weights[nodes], -most)[-most]]
        nodes = nodes[np.argsort(-weights[nodes], kind="stable")[:most]]
        keys = self.trie.keys()
        return {spell(keys, node, self.corpus): float(weights[node]) for node in nodes.tolist()}
