"""The sparse route's features as a SciPy matrix, for linear models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from stringkernel.features import _counting
from stringkernel.features.counting import spell
from stringkernel.features.rows import Rows
from stringkernel.features.vocabulary import HoldsRarity, Rarity
from stringkernel.kernels.subsequence.kernel import SubsequenceKernel
from stringkernel.kernels.subsequence.sparse import SparseOperator
from stringkernel.text.corpus import pack
from stringkernel.text.inputs import as_texts, string_tags


class SubsequenceVectorizer(
    HoldsRarity, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None
):  # type: ignore[call-arg]
    """Turn texts into the feature vectors of a ``SubsequenceKernel`` with bounded gaps.

    There is a column for each subsequence of the texts given to ``fit``, in the order in which
    they were found. Other subsequences get no column but count in their text's norm, so the
    product of any row with a training row is exactly the kernel's value.

    The parameters are those of ``SubsequenceKernel``, except that ``max_gap`` cannot be None and
    that there is no ``min_df`` or ``head``.

    Examples
    --------
    >>> vectorizer = SubsequenceVectorizer(length=2, decay=0.5, max_gap=1, normalize=False)
    >>> vectorizer.fit_transform(["cat", "car"]).toarray()
    array([[0.25 , 0.125, 0.25 , 0.   , 0.   ],
           [0.25 , 0.   , 0.   , 0.125, 0.25 ]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['ca', 'ct', 'at', 'cr', 'ar']
    """

    def __init__(
        self,
        length: int | Sequence[int] = 5,
        decay: float = 0.5,
        *,
        max_gap: int = 1,
        counts: str = "raw",
        idf: str | None = None,
        normalize: bool | str = True,
        unit: str = "char",
        length_weights: Sequence[float] | None = None,
        dtype: DTypeLike = np.float64,
        n_jobs: int | None = None,
    ) -> None:
        self.length = length
        self.decay = decay
        self.max_gap = max_gap
        self.counts = counts
        self.idf = idf
        self.normalize = normalize
        self.unit = unit
        self.length_weights = length_weights
        self.dtype = dtype
        self.n_jobs = n_jobs

    def _fit(self, X: Any) -> SparseOperator:
        if self.max_gap is None:
            raise ValueError(
                "max_gap must be an integer, because features are listed; got None. "
                "Nystroem approximates the exact kernel's features"
            )
        kernel = SubsequenceKernel(**self.get_params())
        basis = kernel.prepare(as_texts(X), fit=True)
        assert isinstance(basis, SparseOperator)
        frequencies = _counting.tally(basis.rows.nodes, basis.trie.end)
        if not frequencies.any():
            raise ValueError(f"X has no text long enough for length={self.length!r}")
        self.kernel_ = kernel
        self._keep(Rarity.learn(basis.settings, basis.corpus, frequencies, basis.trie))
        return basis

    def _matrix(self, basis: SparseOperator) -> csr_matrix:
        vocabulary = self._kept()
        rows = basis.rows
        columns = vocabulary.columns.take(rows.nodes, mode="clip")
        rows = Rows(rows.offsets, columns, rows.values.astype(basis.dtype, copy=False))
        if columns.min(initial=0) < 0:
            rows = rows.where(columns >= 0)
        matrix = rows.as_matrix(vocabulary.n_columns)
        matrix.sort_indices()
        return matrix

    def fit(self, X: Any, y: object = None) -> "SubsequenceVectorizer":
        """Find the subsequences of the texts, and their idf."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> csr_matrix:
        """Fit, and return the texts' features, from one pass."""
        return self._matrix(self._fit(X))

    def transform(self, X: Any) -> csr_matrix:
        """Return the texts' features, of shape (len(X), number of features)."""
        check_is_fitted(self)
        settings, vocabulary = self.kernel_.settings(), self._kept()
        corpus = pack(as_texts(X), settings.unit, vocabulary.like)
        rarity = vocabulary if settings.idf == "subsequence" else self.kernel_.rarity(settings)
        return self._matrix(SparseOperator.of(settings, rarity, corpus, vocabulary.trie))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the subsequence of each column. Words are joined by spaces."""
        check_is_fitted(self)
        vocabulary = self._kept()
        nodes = np.flatnonzero(vocabulary.columns >= 0).tolist()
        keys = vocabulary.counts["keys"]
        return np.array([spell(keys, node, vocabulary.like) for node in nodes], object)

    def set_output(self, *, transform: str | None = None) -> "SubsequenceVectorizer":
        """Accept a ``Pipeline``'s setting. Features are always a sparse matrix."""
        return self

    def __sklearn_tags__(self) -> Tags:
        return string_tags(super().__sklearn_tags__())
