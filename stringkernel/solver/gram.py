"""The Gram matrix as the solver sees it: stored, computed through a row cache, or matrix-free."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.operator import KernelOperator
from stringkernel.kernels.precomputed import PrecomputedOperator
from stringkernel.kernels.vector import VectorOperator
from stringkernel.runtime.blas import serial_blas
from stringkernel.runtime.caching import cached_property
from stringkernel.runtime.checks import check_number
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.memory import UNCHECKED_BYTES, available_bytes
from stringkernel.runtime.threads import Task, run, stop_flag
from stringkernel.solver.problem import DualVector, stack
from stringkernel.solver.row_cache import RowCache
from stringkernel.solver.warm_start import ENTRY_SECONDS, SharedFeatures

MEMORY_FRACTION = 0.5  # of what is available, when cache_size is None
FLOAT32_RANGE = 1e15  # float32 serves if each k(x, x) is within this factor of 1
MIN_BLOCK_ROWS = 64  # whatever the budget
MIN_BATCH_ROWS, MAX_BATCH_ROWS = 16, 1024  # computed at once
VALUE_SECONDS = 3e-10  # to read one stored value

# Where a whole Gram matrix is more work than a fit needs: the most rows of a subproblem whose own
# matrix is stored, and the most rows in a working set.
MATRIX_FREE_LIMITS = 20_000, 4096
VECTOR_LIMITS = 4096, 2048

# What listed features cost as a stored matrix: for each value, and each pair of a row and an entry.
STORE_SECONDS, PRODUCT_SECONDS = 8e-9, 1.5e-11
NEGLIGIBLE_SECONDS = 0.05

USUAL_PRODUCTS = 40  # that a problem takes without listed features
ROW_SECONDS = 1e-6  # for each row of a product, if the kernel gives no estimate
DENSE_SECONDS = 4e-10  # for each dense feature of each row, in a product
DENSE_PRODUCTS = 80  # that a problem takes on dense features, whose Gram has a low rank
DENSE_FRACTION = 0.8  # of the budget, that dense features may take


class Gram(ABC):
    """The kernel values among the training rows, which all the problems of a fit share."""

    def __init__(self, operator: KernelOperator, budget: float, dtype: DTypeLike) -> None:
        self.operator, self.budget = operator, budget
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.diagonal = operator.diagonal()

    @abstractmethod
    def block(self, rows: Indices) -> Matrix:
        """Return the Gram matrix of some rows."""

    @abstractmethod
    def multiply(self, vectors: Sequence[DualVector], columns: Sequence[Indices]) -> list[Floats]:
        """Return ``K @ vector`` for each vector, at its own columns."""

    def as_float64(self) -> "Gram":
        """Return the same matrix in float64. This one must not be used afterwards."""
        vars(self).pop("matrix", None)  # the budget has no room for both
        return _store_or_compute(self.operator, self.budget, np.float64)


class StoredGram(Gram):
    """Training row ``i`` is the row and the column ``places[i]`` of ``matrix``."""

    def __init__(
        self, operator: KernelOperator, budget: float, matrix: Matrix, places: Indices | None = None
    ) -> None:
        # A matrix with places of its own is the user's, whose values are exact by definition.
        super().__init__(operator, budget, matrix.dtype if places is None else np.float64)
        self.matrix, self.places = matrix, np.arange(len(matrix)) if places is None else places

    def block(self, rows: Indices) -> Matrix:
        return self.matrix[np.ix_(self.places[rows], self.places[rows])]

    def multiply(self, vectors: Sequence[DualVector], columns: Sequence[Indices]) -> list[Floats]:
        pairs = zip(map(DualVector.nonzero, vectors), columns, strict=True)
        tasks = [
            Task(partial(self._read, v, c), len(v.rows) * len(c) * VALUE_SECONDS) for v, c in pairs
        ]
        return run(tasks, "scores")

    def _read(self, vector: DualVector, columns: Indices) -> Floats:
        if not (len(vector.rows) and len(columns)):
            return np.zeros(len(columns))
        reader = vector_module("solver._smo").Columns(self.matrix, self.places[columns])
        return reader.combine(self.places[vector.rows], vector.coef, stop_flag())


class ComputedGram(Gram):
    """A matrix of which only a block at a time is stored.

    Attributes
    ----------
    max_block_rows : int
        The most rows whose own Gram matrix may be stored.
    working_set_rows : int
        The size of a working set that cannot hold every KKT violator.
    """

    def __init__(
        self, operator: KernelOperator, budget: float, dtype: DTypeLike, cached_rows: int = 0
    ) -> None:
        super().__init__(operator, budget, dtype)
        size, (max_stored, max_working) = len(operator), _limits(operator)
        self.block_values = _n_values(budget, dtype) - cached_rows * size
        self.max_block_rows = min(math.isqrt(int(self.block_values)), max_stored)
        self.working_set_rows = min(
            self.max_block_rows, max(MIN_BLOCK_ROWS, size // 4), max_working
        )

    @abstractmethod
    def _product(self, rows: Indices, coef: Floats, columns: Indices) -> Floats:
        """Return ``K[columns][:, rows] @ coef``."""

    def block(self, rows: Indices) -> Matrix:
        return self.operator.subset(rows).gram(self.dtype)

    def restrict(self, rows: Indices) -> Gram:
        """Return the Gram matrix of some rows, within the part of the budget that is free."""
        budget = self.block_values * self.dtype.itemsize
        return _store_or_compute(self.operator.subset(rows), budget, self.dtype)

    def multiply(self, vectors: Sequence[DualVector], columns: Sequence[Indices]) -> list[Floats]:
        rows, coef = stack(vectors)
        is_wanted = np.bincount(np.concatenate(columns)) > 0
        wanted, places = np.flatnonzero(is_wanted), np.cumsum(is_wanted) - 1
        if not (len(rows) and len(wanted)):
            return [np.zeros(len(some)) for some in columns]
        products = self._product(rows, coef, wanted)
        return [products[places[some], k] for k, some in enumerate(columns)]


class CachedGram(ComputedGram):
    """Rows are computed in batches, and the most recently used are kept."""

    def __init__(self, operator: KernelOperator, budget: float, dtype: DTypeLike) -> None:
        # A stored block saves more work than cached rows do. So a block of a quarter of the rows
        # is served first, and the cache gets half of what is left.
        size = len(operator)
        spare_values = max(0, _n_values(budget, dtype) - (size / 4) ** 2)
        cached_rows = min(int(spare_values / 2 / size), size)
        super().__init__(operator, budget, dtype, cached_rows)
        batch_rows = min(max(MIN_BATCH_ROWS, int(self.block_values / size)), MAX_BATCH_ROWS)
        self.cache = RowCache(operator, cached_rows, batch_rows, dtype)

    def _product(self, rows: Indices, coef: Floats, columns: Indices) -> Floats:
        return self.cache.multiply(rows, coef, columns)


class MatrixFreeGram(ComputedGram):
    """The kernel multiplies by its matrix without computing the values.

    Attributes
    ----------
    step_seconds, storing_seconds : float
        Estimates for one quasi-Newton step, and for computing the whole matrix.
    """

    def __init__(self, operator: KernelOperator, budget: float, dtype: DTypeLike) -> None:
        super().__init__(operator, budget, dtype)
        size, seconds = len(operator), (self._product_seconds(), operator.gram_seconds())
        if not all(map(math.isfinite, seconds)):
            seconds = size * ROW_SECONDS, size**2 * STORE_SECONDS
        self.step_seconds, self.storing_seconds = seconds[0] + _model_seconds(size), seconds[1]

    def _product_seconds(self) -> float:
        return self.operator.matvec_seconds()

    def _product(
        self, rows: Indices, coef: Floats, columns: Indices, dtype: DTypeLike = np.float64
    ) -> Floats:
        return self.operator.multiply(rows, coef, columns, dtype)

    def multiplier(self, rows: Indices) -> Callable[[Floats], Floats]:
        """Return ``coef -> K[rows][:, rows] @ coef``, in this precision. Rows may repeat."""
        distinct, places = np.unique(rows, return_inverse=True)

        def multiply(coef: Floats) -> Floats:
            totals = np.bincount(places, coef).astype(np.float64, copy=False)[:, None]
            return self._product(distinct, totals, distinct, self.dtype)[places, 0]

        return multiply

    def as_float64(self) -> Gram:
        if self.features is not None:
            return super().as_float64()
        return MatrixFreeGram(self.operator, self.budget, np.float64)

    @cached_property
    def features(self) -> SharedFeatures | None:
        """The listed features, if the kernel has them and float32 can hold them."""
        matrices = self.operator.feature_matrices() if _suits_float32(self.diagonal) else None
        return None if matrices is None else SharedFeatures(matrices, self.diagonal)


class DenseFeatureGram(MatrixFreeGram):
    """K is X Xᵀ for a stored float64 matrix X, which takes its share of the budget."""

    def __init__(self, operator: KernelOperator, budget: float, X: Matrix) -> None:
        self.X = X
        super().__init__(operator, budget - X.nbytes, np.float64)

    def _product_seconds(self) -> float:
        return self.X.size * DENSE_SECONDS

    def _product(
        self, rows: Indices, coef: Floats, columns: Indices, dtype: DTypeLike = np.float64
    ) -> Floats:
        every = np.zeros((len(self.X), coef.shape[1]))
        every[rows] = coef
        with serial_blas():
            return (self.X @ (every.T @ self.X).T)[columns]


def _model_seconds(size: int) -> float:
    """Estimate what a quasi-Newton step costs beside its product."""
    return 4e-4 + 1e-7 * size


def memory_budget(cache_size: Any, n_bytes_wanted: float) -> float:
    """Return how many bytes of kernel values ``cache_size``, in MB or None, allows."""
    asked = math.inf if cache_size is None else check_number("cache_size", cache_size, 0) * 2**20
    if min(asked, n_bytes_wanted) <= UNCHECKED_BYTES:
        return min(asked, UNCHECKED_BYTES)
    return min(asked, available_bytes() * (MEMORY_FRACTION if cache_size is None else 0.9))


def choose_gram(
    operator: KernelOperator, cache_size: Any, n_problems: float = 1, matrix: Matrix | None = None
) -> Gram:
    """Choose a precision and a kind of Gram. ``matrix`` may offer the values in float32."""
    if not np.isfinite(diagonal := operator.diagonal()).all():
        raise ValueError("the kernel values contain NaN or infinity")
    if isinstance(operator, PrecomputedOperator):
        return StoredGram(operator, 0, operator.with_contiguous_rows(), operator.rows)
    budget = memory_budget(cache_size, 8 * len(operator) ** 2)
    is_float32 = not isinstance(operator, VectorOperator) and _suits_float32(diagonal)
    size, dtype = len(operator), np.float32 if is_float32 else np.float64
    if matrix is not None and is_float32:
        return StoredGram(operator, budget, matrix)
    # A stored matrix is paid for once, and any other way for each problem.
    if not operator.has_fast_matvec:
        if (X := _cheaper_features(operator, budget, n_problems)) is not None:
            return DenseFeatureGram(operator, budget, X)
        return _store_or_compute(operator, budget, dtype)
    gram = MatrixFreeGram(operator, budget, dtype)
    storing, solving = gram.storing_seconds, USUAL_PRODUCTS * gram.step_seconds
    if (features := operator.feature_matrices()) is not None:
        n_entries = sum(part.nnz for _, part in features)
        storing = size * (size * STORE_SECONDS + n_entries * PRODUCT_SECONDS)
        solving = n_entries * ENTRY_SECONDS
    if storing < max(n_problems * solving, NEGLIGIBLE_SECONDS) and size**2 <= _n_values(
        budget, dtype
    ):
        return StoredGram(operator, budget, operator.gram(dtype))
    return gram


def _cheaper_features(operator: KernelOperator, budget: float, n_problems: float) -> Matrix | None:
    """Return dense features, if they fit and their products cost less than the Gram matrix."""
    spare = operator.gram_seconds() / (n_problems * DENSE_PRODUCTS) - _model_seconds(len(operator))
    max_values = min(spare / DENSE_SECONDS, DENSE_FRACTION * budget / 8)
    return operator.dense_features(max_values / len(operator))


def _store_or_compute(operator: KernelOperator, budget: float, dtype: DTypeLike) -> Gram:
    if len(operator) ** 2 <= _n_values(budget, dtype) and len(operator) <= _limits(operator)[0]:
        return StoredGram(operator, budget, operator.gram(dtype))
    return (MatrixFreeGram if operator.has_fast_matvec else CachedGram)(operator, budget, dtype)


def _n_values(budget: float, dtype: DTypeLike) -> float:
    return max(budget / np.dtype(dtype).itemsize, MIN_BLOCK_ROWS**2)


def _suits_float32(diagonal: Floats) -> bool:
    return bool((np.abs(np.log(diagonal[diagonal > 0])) < np.log(FLOAT32_RANGE)).all())


def _limits(operator: KernelOperator) -> tuple[int, int]:
    if isinstance(operator, VectorOperator):
        return VECTOR_LIMITS
    return MATRIX_FREE_LIMITS if operator.has_fast_matvec else (len(operator), len(operator))
