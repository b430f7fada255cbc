"""Bases for input that is not text: numeric vectors, and kernel values computed elsewhere."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import config_context
from sklearn.metrics.pairwise import linear_kernel, polynomial_kernel, rbf_kernel
from sklearn.utils.extmath import row_norms

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.blas import serial_blas
from stringkernel.runtime.threads import Task, run

VECTOR_KERNELS = ("linear", "poly", "rbf")
BAND_VALUES = 1 << 19  # computed at a time, within the CPU's cache
VALUE_SECONDS = 5e-9


class _BlockOperator(KernelOperator):
    """A basis whose values come whole, a band of rows at a time."""

    def _block(self, rows: Any, band: slice) -> Matrix:
        raise NotImplementedError

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        def add(band: slice) -> None:
            block = self._block(self if rows is None else rows, band)
            if not np.isfinite(block).all():
                raise ValueError("the kernel values contain NaN or infinity")
            block = np.triu(block, band.start) if rows is None else block
            out[band] += block if weight == 1 else weight * block

        height = max(16, BAND_VALUES // max(1, len(self)))
        bands = [slice(top, top + height) for top in range(0, len(out) if out.size else 0, height)]
        with serial_blas():
            run([Task(partial(add, b), out[b].size * VALUE_SECONDS) for b in bands], "kernel")


@dataclass(frozen=True, eq=False)
class VectorOperator(_BlockOperator):
    """Rows of a float64 array or CSR matrix, under one of ``VECTOR_KERNELS``."""

    vectors: Any
    kernel: str
    gamma: float
    degree: int
    coef0: float

    def __len__(self) -> int:
        return self.vectors.shape[0]

    def encode(self, X: Any) -> "VectorOperator":
        return replace(self, vectors=X)

    def subset(self, rows: Indices) -> "VectorOperator":
        return self.encode(self.vectors[rows])

    def diagonal(self) -> Floats:
        if self.kernel == "rbf":
            return np.ones(len(self))
        squares = row_norms(self.vectors, squared=True)
        if self.kernel == "linear":
            return squares
        return (self.gamma * squares + self.coef0) ** self.degree

    def _block(self, rows: "VectorOperator", band: slice) -> Matrix:
        left, right = rows.vectors[band], self.vectors
        with config_context(assume_finite=True, skip_parameter_validation=True):
            if self.kernel == "linear":
                return linear_kernel(left, right)
            if self.kernel == "poly":
                return polynomial_kernel(left, right, self.degree, self.gamma, self.coef0)
            if not issparse(left) and not issparse(right):
                # Distances come from inner products, which cancel far from the origin.
                left, right = left - right[0], right - right[0]
            return rbf_kernel(left, right, self.gamma)


def variance(vectors: Any) -> float:
    """Return the variance of all the entries of a dense or sparse matrix."""
    if issparse(vectors):
        return float(vectors.multiply(vectors).mean() - vectors.mean() ** 2)
    return float(vectors.var())


@dataclass(frozen=True, eq=False)
class PrecomputedOperator(_BlockOperator):
    """Some ``rows`` of a matrix that has a column for each training row. It is never copied.

    Only training rows are met, and their numbers are also their columns. A fitted model needs
    nothing but those numbers, so it keeps no matrix.
    """

    matrix: Matrix
    rows: Indices
    is_training: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def encode(self, X: Matrix) -> "PrecomputedOperator":
        return PrecomputedOperator(X, np.arange(len(X)))

    def subset(self, rows: Indices) -> "PrecomputedOperator":
        return replace(self, rows=self.rows[rows])

    def detach(self) -> "PrecomputedOperator":
        return PrecomputedOperator(np.empty((0, 0)), self.rows)

    def diagonal(self) -> Floats:
        """Return k(x, x) for training rows. The matrix lacks it for others, which get 1."""
        if not self.is_training:
            return np.ones(len(self))
        return self.matrix[self.rows, self.rows].astype(np.float64)

    def _block(self, rows: "PrecomputedOperator", band: slice) -> Matrix:
        return rows.matrix[np.ix_(rows.rows[band], self.rows)]
