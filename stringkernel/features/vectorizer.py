"""Subsequence features as a SciPy matrix, for linear models."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from stringkernel._typing import Ids
from stringkernel.features.counting import Counts, count, feature_name
from stringkernel.features.normalizing import normalize
from stringkernel.features.settings import SubsequenceParameters
from stringkernel.features.vocabulary import HasVocabulary, Vocabulary
from stringkernel.features.weighting import idf_weights
from stringkernel.runtime.caching import cached_property
from stringkernel.text.corpus import pack
from stringkernel.text.inputs import as_texts, string_tags


@dataclass(eq=False, repr=False)
class SubsequenceVectorizer(
    SubsequenceParameters,
    HasVocabulary,
    TransformerMixin,
    BaseEstimator,
    auto_wrap_output_keys=None,
):  # type: ignore[call-arg]
    """Turn texts into the feature vectors of a ``SubsequenceKernel`` with bounded gaps.

    There is a column for each subsequence of the texts given to ``fit``, in the order in which
    they were found. Other subsequences get no column but count in their text's norm, so the
    product of any row with a training row is exactly the kernel's value.

    The parameters are those of ``SubsequenceKernel``, but ``max_gap`` is 1 by default and cannot
    be None. A feature that ``min_df`` leaves out gets no column and is in no norm.

    Examples
    --------
    >>> vectorizer = SubsequenceVectorizer(length=2, decay=0.5, max_gap=1, normalize=False)
    >>> vectorizer.fit_transform(["cat", "car"]).toarray()
    array([[0.25 , 0.125, 0.25 , 0.   , 0.   ],
           [0.25 , 0.   , 0.   , 0.125, 0.25 ]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['ca', 'ct', 'at', 'cr', 'ar']
    """

    max_gap: int | None = field(default=1, kw_only=True)

    def fit(self, X: Any, y: object = None) -> "SubsequenceVectorizer":
        """Find the subsequences of the texts, and their idf."""
        self.fit_counts(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> csr_matrix:
        """Fit, and return the texts' features, from one pass."""
        return self.transform_counts(self.fit_counts(X))

    def transform(self, X: Any) -> csr_matrix:
        """Return the texts' features, of shape (len(X), number of features)."""
        vocabulary = self._fitted_vocabulary(settings := self.settings())
        corpus = pack(as_texts(X), settings.unit, vocabulary.numbering)
        return self.transform_counts(count(settings, corpus, vocabulary.trie))

    def fit_counts(self, X: Any) -> Counts:
        """Fit, and return the texts' counts: the first half of ``fit_transform``."""
        if self.max_gap is None:
            raise ValueError(
                "max_gap must be an integer, because features are listed; got None. "
                "Nystroem approximates the exact kernel's features"
            )
        settings = self.settings()
        counts = count(settings, corpus := pack(as_texts(X), settings.unit))
        if not (vocabulary := counts.vocabulary()).frequencies.any():
            raise ValueError(f"X has no text long enough for length={self.length!r}")
        self._reset()
        self._store(vocabulary)
        is_by_symbol = settings.idf == "symbol"
        self.symbol_counts_ = (
            Vocabulary.of_symbols(settings, corpus).counts if is_by_symbol else None
        )
        return counts

    def transform_counts(self, counts: Counts) -> csr_matrix:
        """Weigh and normalise counts, using them up: the second half of ``fit_transform``."""
        columns, n_columns = self._columns
        weights = idf_weights(counts, self._idf_vocabulary)
        rows, _ = normalize(counts, weights, columns.take(counts.trie_ids, mode="clip"))
        matrix = rows.as_matrix(n_columns).astype(counts.settings.dtype, copy=False)
        matrix.sort_indices()
        return matrix

    @cached_property
    def _idf_vocabulary(self) -> Vocabulary:
        return Vocabulary.restore(self.symbol_counts_) if self.symbol_counts_ else self._vocabulary

    @cached_property
    def _columns(self) -> tuple[Ids, int]:
        """Each feature's column, or -1 if it has none, and the number of columns."""
        is_kept = self._vocabulary.frequencies >= max(self.min_df, 1)
        columns = np.where(is_kept, np.cumsum(is_kept, dtype=np.int32) - 1, np.int32(-1))
        return columns, int(np.count_nonzero(is_kept))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the subsequence of each column. Words are joined by spaces."""
        vocabulary = self._fitted_vocabulary(self.settings())
        keys, ids = vocabulary.counts["keys"], np.flatnonzero(self._columns[0] >= 0).tolist()
        return np.array([feature_name(keys, k, vocabulary.numbering) for k in ids], object)

    def set_output(self, *, transform: str | None = None) -> "SubsequenceVectorizer":
        """Accept a ``Pipeline``'s setting. Features are always a sparse matrix."""
        return self

    def __sklearn_tags__(self) -> Tags:
        return string_tags(super().__sklearn_tags__())
