"""The kernel with bounded gaps: texts as rows of listed features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.features import _trie
from stringkernel.features.counting import Counts, attribute_terms, count, feature_name
from stringkernel.features.normalizing import normalize
from stringkernel.features.products import PrimalWeights
from stringkernel.features.rows import Rows
from stringkernel.features.settings import Settings
from stringkernel.features.vocabulary import Vocabulary
from stringkernel.features.weighting import idf_weights
from stringkernel.kernels.operator import KernelOperator
from stringkernel.kernels.sparse import SparseOperator
from stringkernel.runtime.blas import mirror
from stringkernel.runtime.memory import kernel_matrix
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.corpus import Corpus, pack, spread_over_characters
from stringkernel.text.inputs import Text


@dataclass(eq=False, repr=False)
class BoundedGapOperator(SparseOperator):
    """Rows of subsequences, which ``trie`` numbers."""

    settings: Settings
    vocabulary: Vocabulary | None
    corpus: Corpus
    trie: _trie.Trie

    @classmethod
    def of(cls, counts: Counts, vocabulary: Vocabulary | None) -> "BoundedGapOperator":
        """Weigh and normalise counted features."""
        settings, trie = counts.settings, counts.trie
        rows, squares = normalize(counts, idf_weights(counts, vocabulary), counts.trie_ids)
        shared = rows, squares, trie.end, settings.dtype, settings.n_jobs
        return cls(*shared, settings, vocabulary, counts.corpus, trie)

    def encode(self, X: list[Text]) -> "BoundedGapOperator":
        corpus = pack(X, self.settings.unit, self.corpus)
        return self.of(count(self.settings, corpus, self.trie), self.vocabulary)

    def subset(self, rows: Indices) -> "BoundedGapOperator":
        return replace(super().subset(rows), corpus=self.corpus.subset(rows))

    def _rows_of(self, other: KernelOperator) -> Rows:
        if isinstance(other, BoundedGapOperator):
            for trie, ancestor in ((other.trie, self.trie), (self.trie, other.trie)):
                link: _trie.Trie | None = trie
                while link is not None and link is not ancestor:
                    link = link.base
                if link is not None:
                    return other.rows
        raise ValueError("these operators number their features apart; encode one with the other")

    def grams_by_length(self, dtype: DTypeLike | None = None) -> Matrix:
        lengths = self.settings.lengths
        out = kernel_matrix((len(lengths), len(self), len(self)), dtype or self.dtype)
        depths = _trie.depths(self.trie.keys())[self.rows.ids]
        for length, gram in zip(lengths, out, strict=True):
            at = np.flatnonzero(depths == length)
            rows = Rows(at.searchsorted(self.rows.offsets), self.rows.ids[at], self.rows.values[at])
            owners = np.repeat(np.arange(len(self)), rows.sizes)
            squares: Any = np.bincount(owners, np.square(rows.values, dtype=float), len(self))
            replace(self, rows=rows, squared_norms=squares).accumulate(gram, None, 1.0)
            with thread_limit(self.settings.n_jobs):
                mirror(gram)
        return out

    def detach(self) -> "BoundedGapOperator":
        if self.settings.idf == "subsequence":  # the fitted kernel holds the trie anyway
            return self
        return self.of(count(self.settings, self.corpus), self.vocabulary)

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
