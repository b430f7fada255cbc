"""Bring a problem near its optimum from listed features alone, so that SMO has little left."""

from typing import Any

import numpy as np
from scipy.sparse import hstack
from sklearn.utils.extmath import row_norms

from stringkernel._typing import Floats
from stringkernel.runtime.threads import check_stop, stop_flag
from stringkernel.solver import _warm_start
from stringkernel.solver.problem import DualVector
from stringkernel.solver.smo import State

MAX_EPOCHS = 2000
MIN_FRACTION = 1e-6  # of the violation; the features are rounded to float32, so descent stops there
ENTRY_SECONDS = 4e-8  # that a problem usually takes for each entry of the features


class SharedFeatures:
    """The features that several rows have, as one float32 matrix.

    Most features occur in a single row and touch only the diagonal. Leaving them out keeps the
    weight vector small enough for the CPU's cache.
    """

    def __init__(self, matrices: list[tuple[float, Any]], diagonal: Floats) -> None:
        parts = []
        for factor, matrix in matrices:
            counts = np.zeros(matrix.shape[1], np.int32)
            np.add.at(counts, matrix.indices, np.int32(1))
            part = matrix[:, np.flatnonzero(counts > 1)].astype(np.float32, copy=False)
            part.data *= np.float32(factor**0.5)
            parts.append(part)
        shared = hstack(parts, format="csr")
        self.arrays = (
            shared.indptr.astype(np.int64),
            shared.indices.astype(np.int32, copy=False),
            shared.data,
            shared.shape[1],
            diagonal - row_norms(shared, squared=True),
            diagonal,
        )
        self.seconds = shared.nnz * ENTRY_SECONDS

    def improve(self, state: State) -> DualVector:
        """Move the variables by dual coordinate descent, and return their change.

        They stay feasible. The caller must subtract K times the change from the gradient.
        """
        problem, coef, before = state.problem, state.coef, state.coef.copy()
        tolerance = max(state.tolerance / 2, MIN_FRACTION * state.violation)
        variables = problem.rows, problem.linear, problem.lower, problem.upper
        start = problem.diagonal_shift, coef, problem.group_size, np.array(state.biases())
        limits = tolerance, MAX_EPOCHS, state.max_iter - state.n_iter, stop_flag()
        n_moves = _warm_start.descend(*self.arrays, *variables, *start, *limits)
        check_stop()
        for group in problem.groups:
            _restore_sum(
                coef[group], problem.lower[group], problem.upper[group], before[group].sum()
            )
        state.n_iter += n_moves // 2
        state.gradient -= problem.diagonal_shift * (coef - before)
        return DualVector(problem.rows, coef - before)


def _restore_sum(coef: Floats, lower: Floats, upper: Floats, total: float) -> None:
    """Share out what the sum lacks, among the free variables if they have the room."""
    if not (lack := total - coef.sum()):
        return
    room = np.clip((upper if lack > 0 else lower) - coef, -abs(lack), abs(lack))
    free_room = room * ((lower < coef) & (coef < upper))
    if abs(free_room.sum()) >= abs(lack):
        room = free_room
    if room.any():
        np.clip(coef + room * (lack / room.sum()), lower, upper, out=coef)
