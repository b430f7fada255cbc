"""The kernel of the default text model: hashed n-grams, weighted by what they say of the class."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from stringkernel._typing import Floats, Indices
from stringkernel.features.ngrams.counts import count_ngrams
from stringkernel.features.ngrams.view import View
from stringkernel.features.ngrams.vocabulary import NGramVocabulary
from stringkernel.features.rows import Rows
from stringkernel.kernels.auto import choose_views
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.combined import WeightedSum
from stringkernel.kernels.operator import KernelOperator
from stringkernel.kernels.sparse import SparseOperator
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.inputs import Text, as_texts, group_copies


@dataclass(eq=False, repr=False)
class _ViewOperator(SparseOperator):
    """Rows of one view's n-grams."""

    vocabulary: NGramVocabulary

    @classmethod
    def of(
        cls, vocabulary: NGramVocabulary, texts: list[Text], n_jobs: int | None
    ) -> "_ViewOperator":
        with thread_limit(n_jobs):
            rows = vocabulary.transform(texts)
        squares = (rows.sizes > 0).astype(np.float64)
        return cls(rows, squares, max(len(vocabulary), 1), np.dtype(np.float32), n_jobs, vocabulary)

    def encode(self, X: list[Text]) -> "_ViewOperator":
        return self.of(self.vocabulary, X, self.n_jobs)

    def _rows_of(self, other: KernelOperator) -> Rows:
        if not isinstance(other, _ViewOperator) or other.vocabulary is not self.vocabulary:
            raise ValueError("these operators come from different fits; encode one with the other")
        return other.rows

    def _weights(self, coef: Floats) -> Floats:
        return (self.rows.as_matrix(self.n_features).T @ np.ravel(coef))[: len(self.vocabulary)]

    def attributor(self, coef: Floats) -> Callable[[Text], Floats]:
        weights = self._weights(coef).astype(np.float32)
        return lambda text: self.vocabulary.attribute(text, weights)

    def top_features(self, coef: Floats, k: int) -> dict[str, float]:
        return self.vocabulary.top_features(self._weights(coef), k)


def _class_codes(y: Any, n_texts: int) -> Indices | None:
    """Number the classes, or return None if ``y`` holds no single class for each text."""
    if y is None:
        return None
    if len(y := np.asarray(y)) != n_texts:
        raise ValueError(f"y has {len(y):,} labels for {n_texts:,} texts")
    if y.ndim != 1 or (y.dtype.kind == "f" and (y % 1).any()):
        return None
    return group_copies(list(map(repr, y.tolist())))


@dataclass(eq=False, repr=False)
class NGramKernel(TransformerMixin, Kernel, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The sum, over some views of a text, of the cosine of its weighted n-gram counts.

    An n-gram weighs its idf, times a measure of how much it says of the class. So the kernel must
    be fitted, and it knows only the n-grams of the texts that it was fitted on. It is also a
    transformer of texts into those features.

    Parameters
    ----------
    views : "auto" or sequence of View, default="auto"
        Which n-grams to count. By default they are chosen from the texts given to ``fit``.
    n_jobs : int, optional
        The number of threads; by default every usable core. Results do not depend on it.

    Attributes
    ----------
    vocabularies_ : list
        For each view: the ``view``, and the hashed ``keys`` and the ``weights`` of its features.

    Examples
    --------
    >>> texts, labels = ["đi biển", "đi tắm biển", "ăn phở"], ["travel", "travel", "food"]
    >>> kernel = NGramKernel([View("word", (1,))]).fit(texts, labels)
    >>> round(kernel.pair("đi biển", "ra biển"), 4)
    0.7071
    """

    views: str | Sequence[View] = "auto"
    n_jobs: int | None = None

    @property
    def uses_labels(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "NGramKernel":
        """Learn the n-grams and their weights. Without classes in ``y``, a weight is the idf."""
        texts = as_texts(X)
        views: Any = choose_views(texts) if self.views == "auto" else self.views
        if not (isinstance(views, list | tuple) and set(map(type, views)) == {View}) or len(
            set(views)
        ) < len(views):
            raise ValueError(
                f"views must be 'auto' or a list of distinct View objects; got {views!r:.60}"
            )
        codes, groups = _class_codes(y, len(texts)), group_copies(texts)
        weights = np.ones(len(texts)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != (len(texts),) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError("sample_weight must hold a finite number of at least 0 for each text")
        with thread_limit(self.n_jobs):
            all_counts = (count_ngrams(view, texts, groups) for view in views)
            self.vocabularies_ = [
                counts.vocabulary(counts.label_weights(None, codes, weights))
                for counts in all_counts
            ]
        return self

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        check_is_fitted(self.fit(texts) if fit else self)
        return WeightedSum([_ViewOperator.of(v, texts, self.n_jobs) for v in self.vocabularies_], 1)

    def vectorizer(self) -> "NGramKernel":
        """Return a copy, which is fitted if this kernel is."""
        return copy(self)

    def transform(self, X: Any) -> csr_matrix:
        """Return the texts' features, view after view. Their inner products are the kernel."""
        check_is_fitted(self)
        texts = as_texts(X)
        with thread_limit(self.n_jobs):
            parts = [each.transform(texts).as_matrix(len(each)) for each in self.vocabularies_]
        matrix = hstack(parts, "csr")
        matrix.sort_indices()
        return matrix

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return each column's view and n-gram, and its hash if the n-gram is rare or recurs."""
        check_is_fitted(self)
        names: dict[str, None] = {}
        for each in self.vocabularies_:
            known = dict(zip(each.named_columns.tolist(), each.column_names, strict=True))
            prefix = f"{each.view}__"
            for column, key in enumerate(each.keys.tolist()):
                name = prefix + known.get(column, "")
                names[f"{name}#{key:08x}" if name == prefix or name in names else name] = None
        return np.array(list(names), object)

    def definition(self) -> dict[str, Any]:
        def changed(view: View) -> dict[str, Any]:
            return {f.name: v for f in fields(view) if (v := getattr(view, f.name)) != f.default}

        return {"views": [[changed(v.view), v.keys, v.weights] for v in self.vocabularies_]}
