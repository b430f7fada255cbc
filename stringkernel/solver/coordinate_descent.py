"""Bring a problem near its optimum from listed features alone, so that SMO has little left."""

import numpy as np
from scipy.sparse import hstack
from sklearn.utils.extmath import row_norms

from stringkernel._typing import Floats
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.threads import check_stop, stop_flag
from stringkernel.solver import _warm_start
from stringkernel.solver.problem import Problem

MAX_SWEEPS = 2000
USUAL_SECONDS = 5e-8  # that a problem takes for each entry of the features


class Sweeper:
    """The features of a basis that folds cheaply, as one float32 matrix.

    Most features occur in a single text and touch only the diagonal. Leaving them out keeps the
    weight vector small enough for the CPU's cache.
    """

    def __init__(self, basis: KernelOperator) -> None:
        parts = []
        for factor, matrix in basis.feature_matrices() or []:
            counts = np.zeros(matrix.shape[1], np.int32)
            np.add.at(counts, matrix.indices, np.int32(1))
            part = matrix[:, np.flatnonzero(counts > 1)].astype(np.float32, copy=False)
            part.data *= np.float32(factor**0.5)
            parts.append(part)
        shared = hstack(parts, format="csr")
        self.diagonal = basis.diagonal()
        self.arrays = (
            shared.indptr.astype(np.int64),
            shared.indices.astype(np.int32, copy=False),
            shared.data,
            shared.shape[1],
            self.diagonal - row_norms(shared, squared=True),
            self.diagonal,
        )
        self.seconds = shared.nnz * USUAL_SECONDS

    def improve(
        self, problem: Problem, coef: Floats, levels: list[float], tolerance: float, max_moves: int
    ) -> int:
        """Move ``coef``, which is feasible before and after, and return the number of moves.

        ``levels`` estimates each group's common gradient.
        """
        totals = [coef[group].sum() for group in problem.groups]
        moves = _warm_start.sweep(
            *self.arrays,
            *(problem.rows, problem.target, problem.lower, problem.upper, coef, problem.split),
            *(np.array(levels), tolerance, MAX_SWEEPS, max_moves, stop_flag()),
        )
        check_stop()
        for group, total in zip(problem.groups, totals, strict=True):
            _restore_sum(coef[group], problem.lower[group], problem.upper[group], total)
        return moves


def _restore_sum(coef: Floats, lower: Floats, upper: Floats, total: float) -> None:
    """Share out what the sum lacks, among the free variables if they have the room."""
    if not (lack := total - coef.sum()):
        return
    room = (upper if lack > 0 else lower) - coef
    free_room = room * ((lower < coef) & (coef < upper))
    if abs(free_room.sum()) >= abs(lack):
        room = free_room
    if room.any():
        np.clip(coef + room * (lack / room.sum()), lower, upper, out=coef)
