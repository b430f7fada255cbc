"""Rows of kernel values, computed in batches and kept while there is room."""

import numpy as np
from numpy.typing import DTypeLike

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.blas import serial_blas

WIDENED_VALUES = 1 << 16  # converted to float64 at a time


class RowCache:
    """Multiplies by a Gram matrix that is never held whole.

    It keeps up to ``capacity`` rows, and computes ``batch`` rows at a time.
    """

    def __init__(
        self, operator: KernelOperator, capacity: int, batch: int, dtype: DTypeLike
    ) -> None:
        self.operator, self.batch = operator, batch
        self.store = np.empty((capacity, len(operator)), dtype)
        self.held = np.full(capacity, -1)  # the row in each slot
        self.last_used = np.zeros(capacity, np.int64)
        self.calls = 0

    def multiply(self, rows: Indices, coef: Floats, columns: Indices) -> Floats:
        """Return ``gram[columns][:, rows] @ coef`` for distinct, ascending rows."""
        self.calls += 1
        self._admit(rows)
        slots = np.flatnonzero(np.isin(self.held, rows))
        self.last_used[slots] = self.calls
        out = _product(coef[np.searchsorted(rows, self.held[slots])], self.store, slots)[:, columns]
        if len(missing := np.flatnonzero(~np.isin(rows, self.held))):
            wanted = self.operator.subset(columns)
            for batch in self._batches(missing):
                values = wanted.against(self.operator.subset(rows[batch]), self.store.dtype)
                out += _product(coef[batch], values, np.arange(len(batch)))
                del values  # before the next batch is allocated
        return out.T

    def _admit(self, rows: Indices) -> None:
        """Compute rows into the least recently used slots, but never evict one of ``rows``.

        The solver passes over the same rows again and again, so evicting one for another of the
        same pass would leave nothing to find in the next.
        """
        spare = np.flatnonzero(~np.isin(self.held, rows))
        spare = spare[np.argsort(self.last_used[spare], kind="stable")]
        new = rows[~np.isin(rows, self.held)][: len(spare)]
        for batch in self._batches(np.arange(len(new))):
            slots = spare[batch]
            self.store[slots] = self.operator.against(
                self.operator.subset(new[batch]), self.store.dtype
            )
            self.held[slots] = new[batch]

    def _batches(self, items: Indices) -> list[Indices]:
        return np.array_split(items, -(-len(items) // self.batch)) if len(items) else []


def _product(coef: Floats, values: Matrix, rows: Indices) -> Floats:
    out = np.zeros((coef.shape[1], values.shape[1]))
    height = max(8, WIDENED_VALUES // values.shape[1])
    with serial_blas():
        for first in range(0, len(rows), height):
            band = slice(first, first + height)
            out += coef[band].T @ values[rows[band]].astype(np.float64, copy=False)
    return out
