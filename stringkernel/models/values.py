"""The kernel values of one fit, which all its sub-problems share."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

from stringkernel.kernels.basis import Basis, Floats, Indices, Matrix
from stringkernel.models.cache import RowCache
from stringkernel.models.numeric import PrecomputedBasis, VectorBasis
from stringkernel.runtime.checks import check_number
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.memory import UNCHECKED_BYTES, available_bytes
from stringkernel.runtime.threads import Task, run, stop_flag

Term: TypeAlias = tuple[Indices, Floats]  # rows, which may repeat, and a coefficient for each

MEMORY_SHARE = 0.5  # of what is available, when cache_size is None
SINGLE_RANGE = 1e15  # float32 serves if each k(x, x) is within this factor of 1
SINGLE_ERROR = 1e-7  # the typical relative error of a value computed in float32
FOLDED_BLOCK = 2048  # rows of a working set when the basis folds cheaply
VALUE_SECONDS = 3e-10  # to read one stored value


def memory_budget(cache_size: Any, n_bytes_wanted: float) -> float:
    """Return how many bytes of kernel values ``cache_size``, in MB or None, allows."""
    asked = math.inf if cache_size is None else check_number("cache_size", cache_size, 0) * 2**20
    if min(asked, n_bytes_wanted) <= UNCHECKED_BYTES:
        return min(asked, UNCHECKED_BYTES)
    return min(asked, available_bytes() * (MEMORY_SHARE if cache_size is None else 0.9))


class KernelValues:
    """A basis's Gram matrix: stored whole if the budget allows, or else computed as needed.

    Attributes
    ----------
    matrix : ndarray or None
        The stored values. Row ``i`` of the basis is its row and column ``places[i]``.
    block_size : int
        With no matrix, the most rows that ``block`` should be asked for.
    """

    def __init__(self, basis: Basis, cache_size: Any = None, gram: Matrix | None = None) -> None:
        self.basis = basis
        self.diagonal = basis.diagonal()
        if not np.isfinite(self.diagonal).all():
            raise ValueError("the kernel values contain NaN or infinity")
        self.matrix: Matrix | None
        self.places = np.arange(len(basis))
        self.can_sharpen = False
        if isinstance(basis, PrecomputedBasis):
            memory_budget(cache_size, 0)
            self.matrix, self.places = _with_contiguous_rows(basis.matrix), basis.rows
            return
        self.budget = memory_budget(cache_size, 8 * len(basis) ** 2)
        sizes = np.log(self.diagonal[self.diagonal > 0])
        is_in_range = (np.abs(sizes) < np.log(SINGLE_RANGE)).all()
        if is_in_range and not isinstance(basis, VectorBasis):
            self._compute_in(np.dtype(np.float32), gram)
        else:
            self._compute_in(np.dtype(np.float64))

    def _compute_in(self, dtype: np.dtype[Any], gram: Matrix | None = None) -> None:
        self.matrix, self.dtype, self.can_sharpen = gram, dtype, dtype == np.float32
        self._cache: RowCache | None = None
        room = self.budget / dtype.itemsize
        self.block_size = max(64, math.isqrt(int(room / 2)))
        if gram is None and len(self.basis) ** 2 <= room:
            self.matrix = self.basis.gram(dtype)
        elif self.basis.folds_cheaply:
            self.block_size = min(self.block_size, FOLDED_BLOCK)
        elif gram is None:
            self.block_size = min(self.block_size, 8192)
            n_bytes = self.budget - self.block_size**2 * dtype.itemsize
            self._cache = RowCache(self.basis, n_bytes, dtype)

    def rounding_error(self, term: Term) -> float:
        """Estimate the error in a term's scores that ``sharpen`` would remove."""
        rows, coef = term
        if not self.can_sharpen:
            return 0.0
        return SINGLE_ERROR * math.sqrt(self.diagonal.max() * (coef**2 * self.diagonal[rows]).sum())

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
        return spread if spread > 0 else float(self.diagonal.max()) or 1.0

    def combine(self, terms: Sequence[Term], columns: Sequence[Indices]) -> list[Floats]:
        """Return ``coef @ gram[rows][:, columns]`` for each term and its own columns."""
        terms = [(rows[coef != 0], coef[coef != 0]) for rows, coef in terms]
        if self.matrix is not None:
            tasks = [
                Task(partial(self._read, term, some), len(term[0]) * len(some) * VALUE_SECONDS)
                for term, some in zip(terms, columns, strict=True)
            ]
            return run(tasks, "scores")
        used, coef = stack(terms)
        if not len(used):
            return [np.zeros(len(some)) for some in columns]
        if self._cache is None:
            products = self.basis.subset(used).fold(coef)(self.basis)
        else:
            products = self._cache.multiply(used, coef)
        return [products[some, t] for t, some in enumerate(columns)]

    def _read(self, term: Term, columns: Indices) -> Floats:
        if not (len(term[0]) and len(columns)):
            return np.zeros(len(columns))
        reader = vector_module("_smo").Columns(self.matrix, self.places[columns])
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
