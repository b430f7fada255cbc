"""Threaded operations on matrices of kernel values, shared by all kernels."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from stringkernel.runtime import _matrices
from stringkernel.runtime.threads import Task, check_stop, run, worker_context

TILE = 512  # rows and columns of one product
DEPTH = 8192  # features of one product, which bounds the wait after Ctrl-C
MIRROR_SECONDS = 1e-9  # for each value
PRODUCT_SECONDS = 5e-12  # for each multiply-add and each byte of the type, with 32-byte vectors
SCATTER_SECONDS = 7e-9  # for each value of a product
WIDE_BLAS = ("skylakex", "skx", "cooperlake", "sapphirerapids")  # kernels with 64-byte vectors


def mirror(out: NDArray[Any]) -> None:
    """Make ``out`` symmetric by adding each value off the diagonal to its mirror image."""
    n = len(out)
    tasks = [
        Task(
            partial(_matrices.mirror, out, first, min(first + TILE, n)),
            min(TILE, n) * (n - first) * MIRROR_SECONDS,
        )
        for first in range(0, n, TILE)
    ]
    run(tasks, "kernel")


class _SerialBlas:
    """Holds BLAS to one thread while any caller is inside, so our tiles alone set the order.

    With MKL, and with builds on OpenMP, a limit holds only for the thread that sets it. So each
    caller sets its own, and so does each thread that it starts.
    """

    def __init__(self) -> None:
        self.controller = ThreadpoolController().select(user_api="blas")
        self.per_thread = self.controller.select(internal_api="mkl", threading_layer="openmp")
        self.lock = threading.Lock()
        self.callers = 0
        self.is_wide = all(
            str(library.get("architecture")).lower() in WIDE_BLAS
            for library in self.controller.info()
        )

    def _let_go(self) -> None:
        """End a ``with`` block: until then, threadpoolctl lets no other thread set OpenBLAS."""
        with self.controller.limit():
            pass

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self.lock:
            own = self.per_thread.limit()  # which only notes the present limits
            if not self.callers:
                self.limit = self.controller.limit(limits=1)
                self._let_go()
            self.per_thread.limit(limits=1)
            self.callers += 1
        token = worker_context.set(self.hold)
        try:
            yield
        finally:
            worker_context.reset(token)
            with self.lock:
                own.restore_original_limits()
                self.callers -= 1
                if not self.callers:
                    self.limit.restore_original_limits()
                    self._let_go()


_serial_blas = cache(_SerialBlas)


def serial_blas() -> Any:
    """Return a context in which BLAS runs on the calling thread only."""
    return _serial_blas().hold()


def product_seconds(depth: float, itemsize: int) -> float:
    """Estimate what ``add_products`` spends on each value."""
    return depth * itemsize * PRODUCT_SECONDS / (1 + _serial_blas().is_wide) + SCATTER_SECONDS


def add_products(
    out: NDArray[Any],
    left: NDArray[Any],
    rows: NDArray[np.int64],
    right: NDArray[Any] | None = None,
    columns: NDArray[np.int64] | None = None,
) -> None:
    """Add ``left @ right.T`` to ``out[rows][:, columns]``; with no ``right``, each pair once."""
    is_symmetric = right is None or columns is None
    if right is None or columns is None:
        right, columns = left, rows
    depth = left.shape[1]

    def add_tile(down: slice, across: slice) -> None:
        is_diagonal = is_symmetric and down == across
        for first in range(0, depth, DEPTH):
            features = slice(first, first + DEPTH)
            tile = _matrices.product(left[down, features], right[across, features].T)
            _matrices.add_tile(out, rows[down], columns[across], tile, is_diagonal)
            check_stop()

    cost = product_seconds(depth, left.itemsize)
    tasks = [
        Task(
            partial(add_tile, slice(i, i + TILE), slice(j, j + TILE)),
            min(TILE, len(rows) - i) * min(TILE, len(columns) - j) * cost,
        )
        for i in range(0, len(rows), TILE)
        for j in range(i if is_symmetric else 0, len(columns), TILE)
    ]
    with serial_blas():
        run(tasks, "kernel")
