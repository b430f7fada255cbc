"""Train many linear SVMs at once on the same sparse rows.

A problem is a column of signed costs, so classes, class pairs, folds and values of ``C`` are all
just more columns. The method is described in ``_linear.pyx``.
"""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix

from stringkernel.runtime.checks import check_choice, check_integer, check_number
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.threads import Task, even_ranges, run, stop_flag, thread_count

BATCH_WIDTH = 32  # problems that share a pass over the rows; more in one call are no faster each
MIN_THREAD_WIDTH = 4  # a narrower batch saves too little to be worth a thread of its own
SOLVE_SECONDS = 3e-8  # that a batch usually takes for each entry of the rows
DOT_SECONDS = 2e-10  # that a product takes for each entry and output


def _native() -> Any:
    return vector_module("solver._linear", "float32")


@dataclass(frozen=True, eq=False)
class SparseRows:
    """A matrix in CSR form, over contiguous arrays that are checked once and never copied.

    Row i has the entries from ``offsets[i]`` to ``offsets[i + 1]``. Its columns may come in any
    order, but none may come twice.
    """

    offsets: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float32]
    n_features: int
    squared_norms: NDArray[np.float32] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        offsets, columns = self.offsets, self.columns
        if not (
            len(offsets)
            and offsets[0] >= 0
            and (np.diff(offsets) >= 0).all()
            and offsets[-1] <= len(columns) == len(self.values)
        ):
            raise ValueError("offsets must ascend within columns and values of the same length")
        _check_indices("columns", columns, self.n_features)
        object.__setattr__(self, "squared_norms", _native().squared_norms(self))
        if not np.isfinite(self.squared_norms).all():
            raise ValueError("values, and each row's sum of squares, must be finite in float32")

    @classmethod
    def from_csr(cls, matrix: Any) -> "SparseRows":
        """Wrap a SciPy CSR matrix, converting only the arrays that have another type."""
        return cls(
            np.ascontiguousarray(matrix.indptr, np.int64),
            np.ascontiguousarray(matrix.indices, np.int32),
            np.ascontiguousarray(matrix.data, np.float32),
            matrix.shape[1],
        )

    def as_matrix(self) -> csr_matrix:
        """Return a SciPy matrix over the same entries."""
        return csr_matrix((self.values, self.columns, self.offsets), (self.n_rows, self.n_features))

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    def dot(self, coef: NDArray[Any], rows: ArrayLike | None = None) -> NDArray[np.float32]:
        """Return ``X[rows] @ coef`` for some row numbers, or for all rows."""
        if coef.ndim != 2 or len(coef) != self.n_features:
            raise ValueError(f"coef must have shape ({self.n_features}, outputs); got {coef.shape}")
        if coef.dtype != np.float32 or coef.strides[1] != coef.itemsize:
            coef = np.ascontiguousarray(coef, np.float32)
        numbers = np.arange(self.n_rows) if rows is None else np.asarray(rows)
        _check_indices("rows", numbers, self.n_rows)
        numbers = np.ascontiguousarray(numbers, np.int64)
        products = np.zeros((len(numbers), coef.shape[1]), np.float32)

        def multiply(places: range) -> None:
            part = slice(places.start, places.stop)
            _native().multiply(products[part], self, numbers[part], coef)

        if coef.size:
            sizes = self.offsets[numbers + 1] - self.offsets[numbers]
            parts = even_ranges(sizes * (DOT_SECONDS * coef.shape[1]))
            run([Task(partial(multiply, places), seconds) for places, seconds in parts], "scoring")
        return products


def _check_indices(name: str, indices: NDArray[Any], size: int) -> None:
    if indices.size and not (
        indices.dtype.kind in "iu" and indices.min() >= 0 and indices.max() < size
    ):
        raise ValueError(f"{name} must be integers from 0 to {size - 1}")


class LinearSolution(NamedTuple):
    """Trained SVMs, one in each column. Their scores are ``X.dot(coef) + intercept``."""

    coef: NDArray[np.float32]  # (features, problems)
    intercept: NDArray[np.float32]
    dual_coef: NDArray[np.float32]  # (rows, problems): y·α, so that coef = Xᵀ dual_coef
    n_epochs: NDArray[np.int64]
    converged: NDArray[np.bool_]


def solve_linear(
    X: SparseRows,
    signed_costs: ArrayLike,
    *,
    loss: Literal["hinge", "squared_hinge"] = "squared_hinge",
    bias: float = 1.0,
    tol: float = 0.05,
    max_epochs: int = 1000,
) -> LinearSolution:
    """Minimise ½‖w‖² + Σ C_i loss(y_i w·x_i) for each problem, as LIBLINEAR does.

    A problem's solution depends neither on the other problems nor on the number of threads. A
    caller with many problems can therefore save memory by passing ``BATCH_WIDTH`` at a time.

    Parameters
    ----------
    X : SparseRows
    signed_costs : array of shape (rows, problems)
        y_i C_i, where y_i is 1 or -1. A 0 leaves the row out of that problem.
    loss : {"hinge", "squared_hinge"}
    bias : float
        The value of a constant feature, whose weight is regularised too; 0 means no intercept.
    tol : float
        A problem has converged when an epoch over all its rows meets no projected gradient larger
        than this. LIBLINEAR's tolerance bounds their range, so its 0.1 is about 0.05 here.
    max_epochs : int
        The limit for each problem. Epochs over the rows that shrinking leaves count too.

    Examples
    --------
    The points 1 and -1 each lose (1 - w)², so w = 0.8 minimises ½w² + 2(1 - w)².

    >>> from scipy.sparse import csr_array
    >>> X = SparseRows.from_csr(csr_array([[1.0], [-1.0]]))
    >>> solve_linear(X, [[1], [-1]], bias=0, tol=1e-5).coef.round(3)
    array([[0.8]], dtype=float32)
    """
    costs = np.asarray(signed_costs, np.float32)
    if costs.ndim != 2 or len(costs) != X.n_rows or not costs.shape[1]:
        raise ValueError(f"signed_costs must have shape ({X.n_rows}, problems); got {costs.shape}")
    if not np.isfinite(costs).all():
        raise ValueError("signed_costs must be finite in float32")
    solve = partial(
        _native().solve,
        is_squared=check_choice("loss", loss, ("hinge", "squared_hinge")) == "squared_hinge",
        bias=check_number("bias", bias, 0, include_low=True),
        tol=check_number("tol", tol, 0),
        max_epochs=check_integer("max_epochs", max_epochs, 1),
    )

    def solve_batch(batch: slice) -> LinearSolution:
        return LinearSolution(*solve(X, costs[:, batch], stop=stop_flag()))

    n_problems = costs.shape[1]
    seconds = SOLVE_SECONDS * (len(X.values) + X.n_rows)
    batches = _batches(X, n_problems)
    if len(batches) == 1:
        return run([Task(partial(solve_batch, batches[0]), seconds)], "training")[0]

    solution = LinearSolution(
        coef=np.empty((X.n_features, n_problems), np.float32),
        intercept=np.empty(n_problems, np.float32),
        dual_coef=np.empty((X.n_rows, n_problems), np.float32),
        n_epochs=np.empty(n_problems, np.int64),
        converged=np.empty(n_problems, np.bool_),
    )

    def fill(batch: slice) -> None:
        whole: Any
        for whole, part in zip(solution, solve_batch(batch), strict=True):
            whole[..., batch] = part

    run([Task(partial(fill, batch), seconds) for batch in batches], "training")
    return solution


def _batches(X: SparseRows, n_problems: int) -> list[slice]:
    """Share the problems out among the threads, or refuse them if they cannot fit."""
    n_threads = thread_count()
    width = min(max(math.ceil(n_problems / n_threads), MIN_THREAD_WIDTH), BATCH_WIDTH, n_problems)
    batches = [slice(first, first + width) for first in range(0, n_problems, width)]
    n_lanes = min(n_threads, len(batches)) << (width - 1).bit_length()
    n_floats = n_lanes * (X.n_features + 2 * X.n_rows)
    if len(batches) > 1:
        n_floats += n_problems * (X.n_features + X.n_rows)
    check_fits(
        4 * n_floats,
        f"Training {n_problems:,} SVMs on {X.n_rows:,} rows of {X.n_features:,} features",
        "Use fewer features or fewer threads",
    )
    return batches
