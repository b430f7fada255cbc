"""The linear, polynomial and RBF kernels on numeric vectors."""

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
from stringkernel.runtime.checks import check_choice, check_integer, check_number
from stringkernel.runtime.threads import Task, run

VECTOR_KERNELS = ("linear", "poly", "rbf")
BAND_VALUES = 1 << 19  # computed at a time, within the CPU's cache
VALUE_SECONDS = 5e-9


class BlockOperator(KernelOperator):
    """An operator whose values come whole, a band of rows at a time."""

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


@dataclass(frozen=True)
class VectorKernel:
    """One of ``VECTOR_KERNELS``, with scikit-learn's parameters."""

    name: str
    gamma: float
    degree: int
    coef0: float

    @classmethod
    def of(cls, name: str, gamma: Any, degree: Any, coef0: Any, vectors: Any) -> "VectorKernel":
        """Check the parameters, and turn "scale" or "auto" into the gamma for these vectors."""
        if isinstance(gamma, str):
            is_scaled = check_choice("gamma", gamma, ("scale", "auto")) == "scale"
            variance = _variance(vectors) if is_scaled else 1.0
            gamma = 1 / (vectors.shape[1] * variance) if variance > 0 else 1.0
        gamma = check_number("gamma", gamma, 0, include_low=True)
        return cls(
            name, gamma, check_integer("degree", degree, 0), check_number("coef0", coef0, -np.inf)
        )

    def prepare(self, vectors: Any, *, fit: bool = False) -> "VectorOperator":
        """Wrap a float64 array or CSR matrix."""
        return VectorOperator(vectors, self)


@dataclass(frozen=True, eq=False)
class VectorOperator(BlockOperator):
    """Vectors under a kernel."""

    vectors: Any
    kernel: VectorKernel

    def __len__(self) -> int:
        return self.vectors.shape[0]

    def encode(self, X: Any) -> "VectorOperator":
        return replace(self, vectors=X)

    def subset(self, rows: Indices) -> "VectorOperator":
        return self.encode(self.vectors[rows])

    def diagonal(self) -> Floats:
        if self.kernel.name == "rbf":
            return np.ones(len(self))
        squares = row_norms(self.vectors, squared=True)
        if self.kernel.name == "linear":
            return squares
        return (self.kernel.gamma * squares + self.kernel.coef0) ** self.kernel.degree

    def _block(self, rows: "VectorOperator", band: slice) -> Matrix:
        left, right = rows.vectors[band], self.vectors
        with config_context(assume_finite=True, skip_parameter_validation=True):
            if self.kernel.name == "linear":
                return linear_kernel(left, right)
            if self.kernel.name == "poly":
                return polynomial_kernel(
                    left, right, self.kernel.degree, self.kernel.gamma, self.kernel.coef0
                )
            if not issparse(left) and not issparse(right):
                # Distances come from inner products, which cancel far from the origin.
                left, right = left - right[0], right - right[0]
            return rbf_kernel(left, right, self.kernel.gamma)


def _variance(vectors: Any) -> float:
    """Return the variance of all the entries of a dense or sparse matrix."""
    if issparse(vectors):
        return float(vectors.multiply(vectors).mean() - vectors.mean() ** 2)
    return float(vectors.var())
