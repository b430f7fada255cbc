"""Solve a problem from products with K alone, by a projected quasi-Newton method.

Each step maximises a model of the objective (``curvature.py``) within the bounds and the groups'
sums, so any number of variables can reach or leave a bound at once. One product then updates the
gradient, and teaches the model one more direction of K.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from stringkernel._typing import Floats
from stringkernel.runtime.blas import serial_blas
from stringkernel.runtime.progress import progress
from stringkernel.runtime.threads import Task, check_stop, run
from stringkernel.solver.curvature import CurvatureModel
from stringkernel.solver.gram import USUAL_PRODUCTS, MatrixFreeGram
from stringkernel.solver.problem import DualVector
from stringkernel.solver.smo import State

MAX_OVERSHOOT = 1.7  # below 2, a step past the optimum on its line still gains
MIN_VIOLATION = 1e-14  # of the greatest term of a gradient


def descend(gram: MatrixFreeGram, states: Sequence[State]) -> None:
    """Bring each state within its tolerance, or so far that SMO should finish it."""
    states = [state for state in states if state.is_unfinished()]
    seconds = USUAL_PRODUCTS * gram.step_seconds
    with progress("solver", sum(s.decades_left() for s in states)) as advance, serial_blas():
        run([Task(partial(_descend, gram, state, advance), seconds) for state in states], "solver")


def _descend(gram: MatrixFreeGram, state: State, advance: Callable[[float], object]) -> None:
    rows, n_steps = state.problem.rows, 0
    method = QuasiNewton(state, gram.multiplier(rows), gram.diagonal[rows])

    def should_step() -> bool:
        """SMO takes over once the products have cost as much as its kernel values would."""
        before, is_unfinished = state.decades_left(), state.is_unfinished()
        advance(before - state.decades_left())
        share = len(state.kkt_violators()) / len(gram.diagonal)
        is_cheaper = n_steps * gram.step_seconds < share**2 * gram.storing_seconds
        return is_unfinished and is_cheaper and not method.is_at_rounding()

    while should_step():
        coef, gradient = state.coef.copy(), state.gradient.copy()
        while should_step():
            method.step()
            n_steps += 1
            state.check_bounded(gram.diagonal)
            check_stop()
        # The steps' products were rounded, so one in float64 has the last word on the gradient.
        change = state.coef - coef
        (product,) = gram.multiply([DualVector(rows, change)], [rows])
        state.gradient[:] = gradient - product - state.problem.diagonal_shift * change
    state.is_stalled |= method.is_at_rounding()


class QuasiNewton:
    """Improves ``state`` in place. ``multiply`` and ``diagonal`` give K for its variables.

    The model sees variables that are scaled so that K + D has ones on its diagonal.
    """

    def __init__(
        self, state: State, multiply: Callable[[Floats], Floats], diagonal: Floats
    ) -> None:
        self.state, groups, shift = state, state.problem.groups, state.problem.diagonal_shift
        self.diagonal = np.abs(diagonal + shift)
        # A text without features has no curvature, and borrows the least that another has.
        least = self.diagonal.min(where=self.diagonal > 0, initial=self.diagonal.max() or 1)
        scale = self.scale = np.sqrt(np.maximum(self.diagonal, least))
        normals = np.zeros((len(groups), len(scale)))
        for normal, group in zip(normals, groups, strict=True):
            normal[group] = 1 / scale[group]
        self.model = CurvatureModel(
            lambda d: (multiply(d / scale) + shift * d / scale) / scale, normals, groups
        )

    def is_at_rounding(self) -> bool:
        """Say whether the violation is as small as float64 can make it."""
        return self.state.violation < MIN_VIOLATION * np.abs(self.state.coef * self.diagonal).max()

    def step(self) -> None:
        """Take one step, or mark the state as stalled if rounding allows none."""
        state, problem, scale = self.state, self.state.problem, self.scale
        gradient = state.gradient.copy()
        for group, bias in zip(problem.groups, state.biases(), strict=True):
            gradient[group] -= bias  # which changes no step, but spares it a cancellation
        gradient /= scale
        lower, upper = (problem.lower - state.coef) * scale, (problem.upper - state.coef) * scale
        step = self.model.propose(gradient, lower, upper)
        if not (slope := gradient @ step) > 0:
            state.is_stalled = True
            return
        product = self.model.learn(step)
        # A whole step is better than the best one, because it leaves variables on their bounds.
        if (curvature := step @ product) > MAX_OVERSHOOT * slope:
            step, product = step * (slope / curvature), product * (slope / curvature)
        np.clip(state.coef + step / scale, problem.lower, problem.upper, out=state.coef)
        np.copyto(state.coef, problem.lower, where=step == lower)
        np.copyto(state.coef, problem.upper, where=step == upper)
        state.gradient -= product * scale
        state.n_iter += 1
