"""Models that go by cosines in a kernel's feature space: nearest neighbours and centroids."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from sklearn.utils.metaestimators import available_if

from stringkernel._typing import Floats, Matrix
from stringkernel.base import KernelModel, fit_kernel
from stringkernel.baselines.search import cosine_bands, inverse_norms, nearest
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.caching import cached_property
from stringkernel.runtime.checks import check_choice, check_integer, check_number
from stringkernel.runtime.progress import progress
from stringkernel.runtime.threads import thread_limit
from stringkernel.svm.sequence_search import select_kernel
from stringkernel.text.cleaner import TextCleaner
from stringkernel.validation.rows import Batch
from stringkernel.validation.targets import Classifier

ModelT = TypeVar("ModelT", bound="_CosineClassifier")

TIE_BREAK = 1e-12  # times a class's share of the rows, so a text like no other gets the largest


class _NeighborSearch(KernelModel):
    """Finds the kept rows that have the highest cosines with a query."""

    n_neighbors: int
    row_scales_: Floats

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Return the distances (1 − cosine) and training rows of the nearest, nearest first.

        Without ``X``, the queries are the kept rows, and none is its own neighbour. Of rows that
        are equally near, the first come first. If there are too few rows, all are returned.
        """
        asked = self.n_neighbors if n_neighbors is None else n_neighbors
        k, rows = check_integer("n_neighbors", asked, 1), self._operator
        if X is None and isinstance(self.kernel_, str) and self.kernel_ == "precomputed":
            raise ValueError("a model does not keep a precomputed matrix, so kneighbors needs X")
        with thread_limit(self.n_jobs):
            batches = [None] if X is None else (rows.encode(b.rows) for b in self._batches(X))
            found = [nearest(rows, self.row_scales_, queries, k) for queries in batches]
        cosines, places = map(np.concatenate, zip(*found, strict=True))
        indices = self.support_[places]
        return (np.maximum(1 - cosines, 0), indices) if return_distance else indices


class NearestNeighbors(_NeighborSearch):
    """The training texts that are most like a query, by the cosine in any kernel's feature space.

    The search is exact. Its time grows with the queries times the training texts, and its memory
    with their sum.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many neighbours to return, unless a call says otherwise.
    kernel, preprocess, gamma, degree, coef0, n_jobs
        As in `SVC`.

    Examples
    --------
    >>> model = NearestNeighbors(1).fit(["biển xanh", "phở bò", "bãi biển", "bún bò"])
    >>> model.kneighbors(["PHỞ GÀ"], return_distance=False).tolist()
    [[1]]
    >>> model.kneighbors(return_distance=False).tolist()
    [[2], [3], [0], [1]]
    """

    _select_kernel = select_kernel

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        kernel: Kernel | str = "auto",
        preprocess: TextCleaner | str | None = "auto",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self._set_parameters(locals())

    def fit(self, X: Any, y: Any = None) -> "NearestNeighbors":
        """Keep the rows of ``X``. ``y`` is ignored."""
        with thread_limit(self.n_jobs):
            data = self._validate(X, None, None, target=None)
            check_integer("n_neighbors", self.n_neighbors, 1)
            kernel, _ = self._choose_kernel(data, keep_rare=True)
            operator = fit_kernel(kernel, data)
            self.row_scales_ = inverse_norms(operator.diagonal())
            self._store(data, kernel, operator, np.arange(len(data)))
        return self

    def kneighbors_graph(
        self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> csr_matrix:
        """Return `kneighbors` as a matrix of queries by training rows: of ones, or of distances."""
        check_choice("mode", mode, ("connectivity", "distance"))
        distances, indices = self.kneighbors(X, n_neighbors)
        values = distances.ravel() if mode == "distance" else np.ones(distances.size)
        offsets = np.arange(len(indices) + 1) * indices.shape[1]
        return csr_matrix((values, indices.ravel(), offsets), (len(indices), len(self.support_)))

    def _products(self, batch: Batch) -> Floats:
        return nearest(self._operator, self.row_scales_, self._operator.encode(batch.rows), 1)[0]


class _CosineClassifier(Classifier, KernelModel):
    """Keeps every training row, with its class and a coefficient."""

    _select_kernel = select_kernel

    def _row_scales(self, operator: KernelOperator) -> Floats:
        raise NotImplementedError

    def fit(self: ModelT, X: Any, y: Any, sample_weight: Any = None) -> ModelT:
        """Keep the rows of non-zero weight. A weight of 2 equals giving the row twice."""
        with thread_limit(self.n_jobs):
            data = self._validate(X, y, sample_weight)
            kernel, _ = self._choose_kernel(data, keep_rare=True)
            operator = fit_kernel(kernel, data)
            self.classes_ = data.classes
            self.row_classes_, self.row_weights_ = data.codes, data.weights
            self.class_prior_ = np.bincount(data.codes, data.weights / data.weights.sum())
            self.row_scales_ = self._row_scales(operator)
            self._store(data, kernel, operator, np.arange(len(data)))
        return self

    def _scores(self, X: Any) -> Floats:
        return self._apply(X) + TIE_BREAK * self.class_prior_

    def decision_function(self, X: Any) -> Floats:
        """Return each class's score or, with two classes, the second's less the first's."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class with the highest score."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]


class KNeighborsClassifier(_CosineClassifier, _NeighborSearch):
    """k nearest neighbours, weighted by similarity, in the feature space of any kernel (Yang).

    A class scores the sum of the cosines of its members among the nearest rows, less its
    threshold. Rows that tie for the last place share it, and a cosine below 0 counts as 0.

    Parameters
    ----------
    n_neighbors : int, default=15
        How many rows vote. If there are fewer, all do.
    kernel, preprocess, gamma, degree, coef0, n_jobs
        As in `SVC`.
    thresholds : dict or sequence of float, optional
        What to subtract from each class's score: by label, or in the order of ``classes_``.

    Examples
    --------
    >>> texts = ["biển xanh", "bãi biển", "phở bò", "bún bò"]
    >>> model = KNeighborsClassifier(2).fit(texts, ["travel", "travel", "food", "food"])
    >>> model.predict(["tắm biển", "bò kho"]).tolist()
    ['travel', 'food']
    """

    thresholds: Any

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        kernel: Kernel | str = "auto",
        thresholds: Mapping[Any, float] | ArrayLike | None = None,
        preprocess: TextCleaner | str | None = "auto",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self._set_parameters(locals())

    def _row_scales(self, operator: KernelOperator) -> Floats:
        check_integer("n_neighbors", self.n_neighbors, 1)
        self._checked_thresholds()
        return inverse_norms(operator.diagonal())

    def _checked_thresholds(self) -> Floats:
        given, labels = self.thresholds, self.classes_.tolist()
        if given is None:
            return np.zeros(len(labels))
        if isinstance(given, Mapping) and (given.keys() <= {*labels} or given.keys() > {*labels}):
            given = [given.get(label, 0) for label in labels]
        if np.shape(given) != (len(labels),):
            raise ValueError(
                f"thresholds must be a dict by class, or a number for each of {labels}; "
                f"got {self.thresholds!r}"
            )
        return np.array([check_number("thresholds", value, -np.inf) for value in given])

    def _votes(self, cosines: Matrix) -> Floats:
        k, n_classes = check_integer("n_neighbors", self.n_neighbors, 1), len(self.classes_)
        last = max(0, cosines.shape[1] - k)
        floor = np.maximum(np.partition(cosines, last)[:, last], np.finfo(cosines.dtype).tiny)
        query, row = np.divmod(np.flatnonzero(cosines >= floor[:, None]), cosines.shape[1])
        order = np.lexsort((-cosines[query, row], query))
        query, row = query[order], row[order]
        cosine, weight = cosines[query, row], self.row_weights_[row]

        # The k places go to the nearest rows; a heavy row takes several, and equals share theirs.
        places = np.maximum(weight, 1)
        taken = places.cumsum() - places
        taken -= taken[np.searchsorted(query, query)]
        leads = (np.diff(query, prepend=-1) != 0) | (np.diff(cosine, prepend=0) != 0)
        equals = leads.cumsum() - 1
        fraction = np.clip((k - taken[leads]) / np.bincount(equals, places), 0, 1)[equals]

        cell = query * n_classes + self.row_classes_[row]
        votes = np.bincount(cell, cosine * weight * fraction, len(cosines) * n_classes)
        return votes.reshape(-1, n_classes).astype(np.float64, copy=False)

    def _products(self, batch: Batch) -> Floats:
        queries = self._operator.encode(batch.rows)
        votes = [np.empty((0, len(self.classes_)))]
        with progress("neighbours", len(queries)) as advance:
            # Whole rows of cosines, in which equal training texts tie to the last bit.
            for _, cosines in cosine_bands(self._operator, self.row_scales_, queries):
                votes.append(self._votes(cosines))
                advance(len(cosines))
        return np.concatenate(votes)

    def _scores(self, X: Any) -> Floats:
        return super()._scores(X) - self._checked_thresholds()

    def decision_function(self, X: Any) -> Floats:
        """Return each class's score or, with two classes, the second's less the first's.

        With two classes and no thresholds, that lead is given as a share of all the votes.
        """
        if self.thresholds is None and len(getattr(self, "classes_", ())) == 2:
            return self.predict_proba(X) @ [-1, 1]
        return super().decision_function(X)

    @available_if(lambda self: self.thresholds is None)
    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share of the votes. It is not offered with ``thresholds``."""
        votes = self._scores(X)
        return votes / votes.sum(axis=1, keepdims=True)


class NearestCentroid(_CosineClassifier):
    """The class whose mean vector has the highest cosine with the text (Han and Karypis).

    The means lie in the feature space of any kernel, and fitting computes kernel values only
    within each class. A precomputed matrix lacks a query's own norm, which is then taken as 1;
    that scales its scores and leaves its class the same.

    Parameters
    ----------
    kernel, preprocess, gamma, degree, coef0, n_jobs
        As in `SVC`.

    Examples
    --------
    >>> texts = ["biển xanh", "bãi biển", "phở bò", "bún bò"]
    >>> model = NearestCentroid().fit(texts, ["travel", "travel", "food", "food"])
    >>> model.predict(["tắm biển", "bò kho"]).tolist()
    ['travel', 'food']
    """

    def __init__(
        self,
        kernel: Kernel | str = "auto",
        *,
        preprocess: TextCleaner | str | None = "auto",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self._set_parameters(locals())

    def _row_scales(self, operator: KernelOperator) -> Floats:
        """Return what each row is multiplied by in its class's centroid of length 1."""
        squares = np.empty(len(self.classes_))
        for number in range(len(self.classes_)):
            rows = np.flatnonzero(self.row_classes_ == number)
            members, weights = operator.subset(rows), self.row_weights_[rows]
            squares[number] = weights @ members.matvec(weights[:, None])(members)[:, 0]
        return self.row_weights_ * inverse_norms(squares)[self.row_classes_]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "NearestCentroid":
        """Find the centroids. A weight of 2 equals giving the row twice."""
        super().fit(X, y, sample_weight)._centroids  # noqa: B018
        return self

    @cached_property
    def _centroids(self) -> Callable[[KernelOperator], Floats]:
        coef = np.zeros((len(self._operator), len(self.classes_)))
        coef[np.arange(len(coef)), self.row_classes_] = self.row_scales_
        return self._operator.matvec(coef)

    def _products(self, batch: Batch) -> Floats:
        if not len(queries := self._operator.encode(batch.rows)):
            return np.empty((0, len(self.classes_)))
        return self._centroids(queries) * inverse_norms(queries.diagonal())[:, None]
