"""The kernel with bounded gaps: texts as rows of listed features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.features import _trie
from stringkernel.features.counting import Counts, attribute_terms, count, feature_name
from stringkernel.features.normalizing import normalize
from stringkernel.features.products import Columns, PrimalWeights
from stringkernel.features.rows import Rows
from stringkernel.features.settings import Settings
from stringkernel.features.vocabulary import Vocabulary
from stringkernel.features.weighting import idf_weights
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.blas import mirror
from stringkernel.runtime.caching import Cached
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.memory import kernel_matrix
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.corpus import Corpus, pack, spread_over_characters
from stringkernel.text.inputs import Text


@dataclass(eq=False, repr=False)
class SparseOperator(Cached, KernelOperator):
    """The kernel is the inner product of ``rows``, whose features ``trie`` numbers."""

    settings: Settings
    vocabulary: Vocabulary | None
    corpus: Corpus
    trie: _trie.Trie
    rows: Rows
    squared_norms: Floats

    has_fast_matvec = True

    def __post_init__(self) -> None:
        self.dtype = self.settings.dtype

    @classmethod
    def of(cls, counts: Counts, vocabulary: Vocabulary | None) -> "SparseOperator":
        """Weigh and normalise counted features."""
        rows, squared_norms = normalize(counts, idf_weights(counts.settings, vocabulary))
        return cls(counts.settings, vocabulary, counts.corpus, counts.trie, rows, squared_norms)

    @cached_property
    def _columns(self) -> dict[str, Columns]:
        return {}  # the rows as an inverted index, for each native build that needs one

    @cached_property
    def _primal(self) -> PrimalWeights | None:
        return None  # ``matvec`` leaves its weights here, for ``attributor`` to reuse

    def __len__(self) -> int:
        return len(self.corpus)

    def encode(self, X: list[Text]) -> "SparseOperator":
        corpus = pack(X, self.settings.unit, self.corpus)
        return self.of(count(self.settings, corpus, self.trie), self.vocabulary)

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
        raise ValueError("these operators number their features apart; encode one with the other")

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        if out.shape != (len(self if rows is None else rows), len(self)):
            raise ValueError(f"a matrix of shape {out.shape} does not fit these operators")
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
        depths = _trie.depths(self.trie.keys())[self.rows.ids]
        for length, gram in zip(lengths, out, strict=True):
            rows = self.rows.where(depths == length)
            owners = np.repeat(np.arange(len(self)), rows.sizes)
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
        return self.of(count(self.settings, self.corpus), self.vocabulary)

    def matvec(self, coef: Floats) -> Callable[[KernelOperator], Floats]:
        weights = self._primal = PrimalWeights(self.rows, self.trie.end, coef)

        def score(rows: KernelOperator) -> Floats:
            with thread_limit(self.settings.n_jobs):
                return weights.score(self._rows_of(rows))

        return score

    def attributor(self, coef: Floats) -> Callable[[Text], Floats]:
        weights = self._primal
        if weights is None or (column := weights.column_of(coef)) is None:
            weights, column = PrimalWeights(self.rows, self.trie.end, coef[:, None]), 0

        def attribute(text: Text) -> Floats:
            query = self.encode([text])
            terms = weights.of(query.rows.ids, column) * query.rows.values
            values = attribute_terms(self.settings, query.corpus.symbols, terms)
            return spread_over_characters(values, text, self.settings.unit)

        return attribute

    def top_features(self, coef: Floats, k: int) -> dict[str, float]:
        weights = self.rows.as_matrix(self.trie.end).T @ np.ravel(coef)
        ids = np.flatnonzero(weights)
        if len(ids) > k:
            ids = ids[weights[ids] >= np.partition(weights[ids], -k)[-k]]
        ids = ids[np.argsort(-weights[ids], kind="stable")[:k]]
        keys = self.trie.keys()
        return {
            feature_name(keys, feature, self.corpus): float(weights[feature])
            for feature in ids.tolist()
        }
