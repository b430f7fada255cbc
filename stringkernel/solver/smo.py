"""The state of one problem while it is solved, and sequential minimal optimisation on it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.threads import check_stop, stop_flag
from stringkernel.solver.problem import DualVector, Problem, Solution

FLOAT32_STIFFNESS = 1e4  # bound × k(x, x), or the range of k(x, x), above which steps need float64
INDEFINITE_FRACTION = 1e-4  # of k(x, x); rounding cannot explain a more negative curvature


@dataclass(eq=False)
class State:
    """A problem's variables and their gradient, on the way to the optimum."""

    problem: Problem
    coef: Floats
    gradient: Floats
    tolerance: float
    max_iter: int
    n_iter: int = 0
    violation: float = math.inf
    is_stalled: bool = False  # rounding allows no further step

    def __post_init__(self) -> None:
        self._kkt = self._variables("float64")

    def _variables(self, precision: str) -> Any:
        problem = self.problem
        return vector_module("solver._smo", precision).Variables(
            *(problem.lower, problem.upper, problem.diagonal_shift),
            *(self.coef, self.gradient, problem.group_size),
        )

    def is_unfinished(self) -> bool:
        """Measure the KKT violation, and say whether more steps are wanted and allowed."""
        self.violation = self._kkt.max_violation()
        if math.isnan(self.violation):
            raise ValueError("the kernel values contain NaN or infinity, or overflow with this C")
        is_allowed = self.n_iter < self.max_iter and not self.is_stalled
        return self.violation > self.tolerance and is_allowed

    def check_bounded(self, diagonal: Floats) -> None:
        """Raise ValueError if the coefficients could grow for ever, at an ever greater gain."""
        problem = self.problem
        if np.isinf(problem.upper - problem.lower).all() and (size := np.abs(self.coef).max()):
            ray = self.coef / size
            curvature = ray @ ((problem.linear - self.gradient) / size)
            if curvature < -INDEFINITE_FRACTION * (ray**2 @ np.abs(diagonal[problem.rows])):
                raise ValueError(
                    "the kernel is indefinite, so the squared hinge has no optimum with this C; "
                    "lower C, or use loss='hinge'"
                )

    def decades_left(self) -> float:
        """Return by how many powers of ten the violation, as last measured, must still fall."""
        return math.log10(max(self.violation, self.tolerance)) - math.log10(self.tolerance)

    def kkt_violators(self, max_size: int | None = None) -> Indices:
        """Return the variables that could be in a violating pair, or the worst of them."""
        return self._kkt.working_set(max_size or len(self.coef))

    def biases(self) -> list[float]:
        """Return each group's mean gradient of free variables, or else the middle of its range."""
        lower, upper = self.problem.lower, self.problem.upper
        slack = 1e-12 * np.minimum(upper - lower, np.abs(self.coef).max())
        can_rise, can_fall = self.coef < upper - slack, self.coef > lower + slack
        biases = []
        for group in self.problem.groups:
            gradient, rises, falls = self.gradient[group], can_rise[group], can_fall[group]
            if not len(ends := gradient[rises & falls]):
                ends = np.concatenate([np.sort(gradient[rises])[-1:], np.sort(gradient[falls])[:1]])
            biases.append(float(ends.mean()) if len(ends) else 0.0)
        return biases

    def run_smo(self, matrix: Matrix, places: Indices) -> None:
        """Finish on stored values. Variable ``k`` has the row and column ``places[k]``."""
        problem = self.problem
        diagonal = matrix.diagonal()[places] + problem.diagonal_shift
        with np.errstate(
            divide="ignore", over="ignore"
        ):  # a shift limits a variable as a bound does
            width = np.minimum(problem.upper - problem.lower, 1 / problem.diagonal_shift).max()
        top, bottom = diagonal.max(), diagonal.min(where=diagonal > 0, initial=math.inf)
        is_stiff = top * width > FLOAT32_STIFFNESS or top > FLOAT32_STIFFNESS * bottom
        for precision in ("float32", "float64")[int(is_stiff) :]:
            solver = vector_module("solver._smo", precision).Solver(
                self._variables(precision), matrix, places, diagonal, stop_flag()
            )
            solver.run(self.tolerance, self.max_iter - self.n_iter)
            check_stop()
            self.n_iter += solver.iterations
            if not self.is_unfinished():
                return
        self.is_stalled = True

    def subproblem(self, chosen: Indices, rows: Indices, tolerance: float) -> "State":
        """Return the problem of the chosen variables, over the Gram matrix of ``rows``."""
        whole, coef = self.problem, self.coef[chosen]
        problem = Problem(
            rows=np.searchsorted(rows, whole.rows[chosen]),
            linear=whole.linear[chosen],
            lower=whole.lower[chosen],
            upper=whole.upper[chosen],
            diagonal_shift=whole.diagonal_shift[chosen],
            start=coef.copy(),
            group_size=int(np.searchsorted(chosen, whole.group_size)),
        )
        return State(problem, coef, self.gradient[chosen], tolerance, self.max_iter - self.n_iter)

    def absorb(self, chosen: Indices, part: "State") -> DualVector:
        """Take over a solved subproblem, and return the change that other gradients still lack."""
        self.coef[chosen], self.gradient[chosen] = part.coef, part.gradient
        self.n_iter += part.n_iter
        self.is_stalled = part.is_stalled or not part.n_iter
        return DualVector(self.problem.rows[chosen], part.coef - part.problem.start)

    def solution(self) -> Solution:
        """Return the result. The state must not be used afterwards."""
        problem = self.problem
        return Solution(
            problem,
            self.coef,
            problem.linear - problem.diagonal_shift * self.coef - self.gradient,
            self.biases(),
            self.violation,
            self.tolerance,
            self.n_iter,
            is_cut_short=self.violation > self.tolerance and self.n_iter >= self.max_iter,
        )
