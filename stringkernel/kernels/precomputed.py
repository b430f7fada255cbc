"""Kernel values that the user computed elsewhere."""

from dataclasses import dataclass, replace

import numpy as np

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.vector import BlockOperator


@dataclass(frozen=True, eq=False)
class PrecomputedKernel:
    """The kernel among some ``rows`` of the training matrix."""

    rows: Indices

    def prepare(self, matrix: Matrix, *, fit: bool = False) -> "PrecomputedOperator":
        """Wrap the training matrix. One that is not symmetric would never let the solver settle."""
        sample = matrix[:: 1 + len(matrix) // 32, :: 1 + len(matrix) // 32]
        if fit and np.abs(sample - sample.T).max() > 1e-3 * np.abs(sample).max():
            raise ValueError(
                "a precomputed kernel must be symmetric: rows and columns in one order"
            )
        return PrecomputedOperator(matrix, self.rows, is_training=fit)


@dataclass(frozen=True, eq=False)
class PrecomputedOperator(BlockOperator):
    """Some ``rows`` of a matrix that has a column for each training row. It is never copied.

    Only training rows are ever columns, and their numbers say which. A fitted model needs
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

    def with_contiguous_rows(self) -> Matrix:
        """Return the symmetric matrix or its transpose; only one with gaps both ways is copied."""
        for view in (self.matrix, self.matrix.T):
            if view.strides[1] == view.itemsize and view.flags.aligned:
                return view
        return np.array(self.matrix, order="C")
