"""The kernel values of one fit, which all its sub-problems share."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.operator import KernelOperator
from stringkernel.kernels.vector import PrecomputedOperator, VectorOperator
from stringkernel.runtime.checks import check_number
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.memory import UNCHECKED_BYTES, available_bytes
from stringkernel.runtime.threads import Task, run, stop_flag
from stringkernel.solver.coordinate_descent import Sweeper
from stringkernel.solver.row_cache import RowCache

Term: TypeAlias = tuple[Indices, Floats]  # rows, which may repeat, and a coefficient for each

MEMORY_SHARE = 0.5  # of what is available, when cache_size is None
SINGLE_RANGE = 1e15  # float32 serves if each k(x, x) is within this factor of 1
SINGLE_SPREAD = 1e-3  # and, where it is asked for, if the spread is this share of k(x, x)
LEAST_BLOCK = 64  # rows, whatever the budget
LEAST_BATCH, MOST_BATCH = 16, 1024  # rows computed at once
VALUE_SECONDS = 3e-10  # to read one stored value

# Where the whole Gram matrix is more work than a fit needs: the most rows for which it is stored
# all the same, and the most rows in a working set beyond that.
FOLDED_LIMITS = 20_000, 4096
VECTOR_LIMITS = 4096, 2048


def memory_budget(cache_size: Any, n_bytes_wanted: float) -> float:
    """Return how many bytes of kernel values ``cache_size``, in MB or None, allows."""
    asked = math.inf if cache_size is None else check_number("cache_size", cache_size, 0) * 2**20
    if min(asked, n_bytes_wanted) <= UNCHECKED_BYTES:
        return min(asked, UNCHECKED_BYTES)
    return min(asked, available_bytes() * (MEMORY_SHARE if cache_size is None else 0.9))


def _is_in_single_range(diagonal: Floats) -> bool:
    return bool((np.abs(np.log(diagonal[diagonal > 0])) < np.log(SINGLE_RANGE)).all())


def _limits(basis: KernelOperator) -> tuple[int, int]:
    if isinstance(basis, VectorOperator):
        return VECTOR_LIMITS
    return FOLDED_LIMITS if basis.has_fast_matvec else (len(basis), len(basis))


class KernelValues:
    """A basis's Gram matrix: stored whole if ``budget`` bytes allow, or else computed as needed.

    Attributes
    ----------
    matrix : ndarray or None
        The stored values. Row ``i`` of the basis is its row and column ``places[i]``.
    block_size : int
        With no matrix, the most rows whose own Gram matrix may be stored.
    step_size : int
        With no matrix, the rows of a working set that cannot hold every offender.
    """

    def __init__(
        self, basis: KernelOperator, budget: float, dtype: DTypeLike, matrix: Matrix | None = None
    ) -> None:
        self.basis, self.budget = basis, budget
        self.places = (
            basis.rows if isinstance(basis, PrecomputedOperator) else np.arange(len(basis))
        )
        self._compute_in(np.dtype(dtype), matrix)

    @classmethod
    def of(
        cls, basis: KernelOperator, cache_size: Any, gram: Matrix | None = None
    ) -> "KernelValues":
        """Choose the precision and the budget. ``gram`` may offer the values in float32."""
        diagonal = basis.diagonal()
        if not np.isfinite(diagonal).all():
            raise ValueError("the kernel values contain NaN or infinity")
        if isinstance(basis, PrecomputedOperator):
            return cls(basis, 0, np.float64, _with_contiguous_rows(basis.matrix))
        budget = memory_budget(cache_size, 8 * len(basis) ** 2)
        if _is_in_single_range(diagonal) and not isinstance(basis, VectorOperator):
            return cls(basis, budget, np.float32, gram)
        return cls(basis, budget, np.float64)

    def _compute_in(self, dtype: np.dtype[Any], matrix: Matrix | None = None) -> None:
        self.matrix, self.dtype = matrix, dtype
        self._cache: RowCache | None = None
        size, room = len(self.basis), max(self.budget / dtype.itemsize, LEAST_BLOCK**2)
        most_stored, most_in_step = _limits(self.basis)
        # A block saves more work than cached rows do, until it spans a quarter of the rows.
        kept = int(min(max(0, room / size - size / 16) / 2, size))
        kept = 0 if self.basis.has_fast_matvec else kept
        self._block_room = room - kept * size
        self.block_size = min(math.isqrt(int(self._block_room)), most_stored)
        self.step_size = min(self.block_size, max(LEAST_BLOCK, size // 4), most_in_step)
        if matrix is None and size**2 <= room and size <= most_stored:
            self.matrix = self.basis.gram(dtype)
        elif matrix is None and not self.basis.has_fast_matvec:
            batch = min(max(LEAST_BATCH, int(self._block_room / size)), MOST_BATCH)
            self._cache = RowCache(self.basis, kept, batch, dtype)

    @cached_property
    def sweeper(self) -> Sweeper | None:
        """The listed features, if the basis has them and float32 can hold them."""
        is_usable = self.basis.has_fast_matvec and _is_in_single_range(self.basis.diagonal())
        return Sweeper(self.basis) if is_usable else None

    def narrowed(self, rows: Indices) -> "KernelValues":
        """Return the values among some rows, within the part of the budget that is free."""
        budget = self._block_room * self.dtype.itemsize
        return KernelValues(self.basis.subset(rows), budget, self.dtype)

    def rounding_error(self, term: Term) -> float:
        """Estimate the error that the precision of the values leaves in a term's scores."""
        rows, coef = term
        with np.errstate(over="ignore"):
            size = np.linalg.norm(coef * self._norms[rows])
            return float(np.finfo(self.dtype).eps * self._norms.max() * size)

    @cached_property
    def _norms(self) -> Floats:
        return np.sqrt(np.abs(self.basis.diagonal()))

    def sharpen(self) -> None:
        """Work in float64 from now on."""
        self._compute_in(np.dtype(np.float64))

    def block(self, rows: Indices) -> Matrix:
        """Return the Gram matrix of some rows."""
        if self.matrix is None:
            return self.basis.subset(rows).gram(self.dtype)
        return self.matrix[np.ix_(self.places[rows], self.places[rows])]

    @cached_property
    def spread(self) -> float:
        """Half the mean squared distance between rows, from a sample: the kernel's own unit."""
        sample = self.block(np.arange(0, len(self.basis), -(-len(self.basis) // 32)))
        spread = float(sample.diagonal().mean(dtype=np.float64) - sample.mean(dtype=np.float64))
        if self.dtype == np.float32 and spread < SINGLE_SPREAD * sample.diagonal().mean():
            self.sharpen()
            return self.spread
        return spread if spread > 0 else float(self.basis.diagonal().max()) or 1.0

    def combine(self, terms: Sequence[Term], columns: Sequence[Indices]) -> list[Floats]:
        """Return ``coef @ gram[rows][:, columns]`` for each term and its own columns."""
        terms = [(rows[coef != 0], coef[coef != 0]) for rows, coef in terms]
        if self.matrix is not None or not terms:
            tasks = [
                Task(partial(self._read, term, some), len(term[0]) * len(some) * VALUE_SECONDS)
                for term, some in zip(terms, columns, strict=True)
            ]
            return run(tasks, "scores")
        used, coef = stack(terms)
        wanted = np.flatnonzero(np.bincount(np.concatenate(columns)))
        if not (len(used) and len(wanted)):
            return [np.zeros(len(some)) for some in columns]
        if self._cache is None:  # scoring every row costs less than copying most of them
            products = self.basis.subset(used).matvec(coef)(self.basis)
        else:
            products = np.empty((len(self.basis), len(terms)))
            products[wanted] = self._cache.multiply(used, coef, wanted)
        return [products[some, t] for t, some in enumerate(columns)]

    def _read(self, term: Term, columns: Indices) -> Floats:
        if not (len(term[0]) and len(columns)):
            return np.zeros(len(columns))
        reader = vector_module("solver._smo").Columns(self.matrix, self.places[columns])
        return reader.combine(self.places[term[0]], term[1], stop_flag())


def stack(terms: Sequence[Term]) -> tuple[Indices, Floats]:
    """Return the rows that have a coefficient in any term, and a column of them for each term."""
    size = 1 + max(rows.max(initial=0) for rows, _ in terms)
    coef = np.column_stack([np.bincount(rows, values, size) for rows, values in terms])
    used = np.flatnonzero(coef.any(axis=1))
    return used, coef[used].astype(np.float64, copy=False)


def _with_contiguous_rows(gram: Matrix) -> Matrix:
    """Return a symmetric matrix or its transpose; only one with gaps both ways is copied."""
    for view in (gram, gram.T):
        if view.strides[1] == view.itemsize and view.flags.aligned:
            return view
    return np.array(gram, order="C")
