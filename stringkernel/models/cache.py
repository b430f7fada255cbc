"""Rows of kernel values, computed in batches and kept while there is room."""

import numpy as np
from numpy.typing import DTypeLike

from stringkernel.kernels.basis import Basis, Floats, Indices, Matrix
from stringkernel.kernels.matrices import serial_blas

LEAST_BATCH = 32  # rows; fewer would waste the kernel's threads and vector lanes
WIDENED_VALUES = 1 << 18  # converted to float64 at a time


class RowCache:
    """Multiplies by a Gram matrix that is never held whole."""

    def __init__(self, basis: Basis, n_bytes: float, dtype: DTypeLike) -> None:
        room = int(n_bytes / (len(basis) * np.dtype(dtype).itemsize))
        self.basis = basis
        self.batch = min(max(LEAST_BATCH, room // 4), 1024)
        capacity = min(max(0, room - self.batch), len(basis))
        self.store = np.empty((capacity, len(basis)), dtype)
        self.held = np.full(capacity, -1)  # the row in each slot
        self.last_used = np.zeros(capacity, np.int64)
        self.calls = 0

    def multiply(self, rows: Indices, coef: Floats) -> Floats:
        """Return ``gram[:, rows] @ coef`` for distinct, ascending rows."""
        self.calls += 1
        out = np.zeros((coef.shape[1], len(self.basis)))
        slots = np.flatnonzero(np.isin(self.held, rows))
        self.last_used[slots] = self.calls
        _add_product(out, coef[np.searchsorted(rows, self.held[slots])], self.store, slots)

        # The solver sweeps the same rows again and again, so a row that this call used stays:
        # evicting it for another of the same sweep would leave nothing to find in the next.
        spare = np.argsort(self.last_used, kind="stable")[: len(self.held) - len(slots)]
        missing = np.flatnonzero(~np.isin(rows, self.held))
        for first in range(0, len(missing), self.batch):
            batch = missing[first : first + self.batch]
            values = self.basis.against(self.basis.subset(rows[batch]), self.store.dtype)
            _add_product(out, coef[batch], values, np.arange(len(batch)))
            slots = spare[first : first + len(batch)]
            self.store[slots] = values[: len(slots)]
            self.held[slots] = rows[batch[: len(slots)]]
            self.last_used[slots] = self.calls
        return out.T


def _add_product(out: Floats, coef: Floats, values: Matrix, rows: Indices) -> None:
    height = max(8, WIDENED_VALUES // values.shape[1])
    with serial_blas():
        for first in range(0, len(rows), height):
            band = slice(first, first + height)
            out += coef[band].T @ values[rows[band]].astype(np.float64, copy=False)
