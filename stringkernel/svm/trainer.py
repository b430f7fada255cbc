"""Solve a fit's problems with the user's settings, in a precision that their scores can bear."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from stringkernel.solver.gram import Gram
from stringkernel.solver.problem import DualVector, Problem, Solution
from stringkernel.solver.solve import solve

MAX_SCORE_ERROR = 1e-3  # float32 kernel values are recomputed if they may move a score by more
MIN_FLOAT32_VARIANCE = 1e-3  # of k(x, x); with less, float32 cannot tell the rows apart
VARIANCE_SAMPLE = 32  # rows


class BinarySVM(NamedTuple):
    """What is kept of a solution: its score is ``vector · k(rows, x) + intercept``."""

    vector: DualVector
    intercept: float
    n_iter: int

    @classmethod
    def of(cls, solution: Solution) -> "BinarySVM":
        """Read the solution of a problem with one group."""
        return cls(solution.vector, solution.biases[0], solution.n_iter)


def _largest_target(solution: Solution) -> float:
    return float(np.abs(solution.problem.linear).max()) or 1.0


@dataclass(eq=False)
class Trainer:
    """Holds the Gram matrix of a fit, and replaces it by one in float64 where that is needed."""

    gram: Gram
    tol: float
    max_iter: int
    verbose: bool
    _variance: float = 0.0

    def solve(
        self,
        problems: Sequence[Problem],
        tolerances: Sequence[float],
        warm: Sequence[Solution] = (),
        score_size: Callable[[Solution], float] = _largest_target,
    ) -> list[Solution]:
        """Solve as ``solver.solve`` does. Rounding is judged beside each ``score_size``."""
        solutions = solve(self.gram, problems, tolerances, self.max_iter, warm)
        error = max(self._rounding_error(s) / max(score_size(s), 1e-300) for s in solutions)
        if error > MAX_SCORE_ERROR and self.gram.dtype == np.float32:
            self.gram = self.gram.as_float64()
            return self.solve(problems, tolerances, (), score_size)
        for s in solutions if self.verbose else ():
            print(
                f"{len(s.coef):,} variables: {np.count_nonzero(s.coef):,} in the support after "
                f"{s.n_iter:,} iterations, KKT violation {s.violation:.2g}"
            )
        if late := next((s for s in solutions if s.is_cut_short), None):
            _warn(
                f"the solver stopped after {late.n_iter:,} iterations, with a KKT violation of "
                f"{late.violation:.2g} where tol is {self.tol:g}; raise max_iter or tol, lower C, "
                "or normalise the input"
            )
        elif error > 10 * MAX_SCORE_ERROR and problems[0].linear.any():
            _warn(
                "the scores are lost in rounding, even in float64; lower C or normalise the input"
            )
        return solutions

    def _rounding_error(self, solution: Solution) -> float:
        norms = np.sqrt(np.abs(self.gram.diagonal))
        with np.errstate(over="ignore"):
            size = np.linalg.norm(solution.coef * norms[solution.problem.rows])
            return float(np.finfo(self.gram.dtype).eps * norms.max() * size)

    def resolve_variance(self) -> float:
        """Return the rows' variance in feature space, in float64 from now on if it is tiny.

        It is the unit of scores in the problems that have no targets to set one.
        """
        n_rows = len(self.gram.diagonal)
        while not self._variance:
            sample = self.gram.block(np.arange(0, n_rows, -(-n_rows // VARIANCE_SAMPLE)))
            mean_square = float(sample.diagonal().mean(dtype=np.float64))
            variance = mean_square - float(sample.mean(dtype=np.float64))
            if self.gram.dtype == np.float32 and variance < MIN_FLOAT32_VARIANCE * mean_square:
                self.gram = self.gram.as_float64()
            else:
                self._variance = max(variance, 0) or float(self.gram.diagonal.max()) or 1.0
        return self._variance


def _warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
