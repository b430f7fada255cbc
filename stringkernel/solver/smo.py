"""Drive the native SMO loop over stored kernel values, or over blocks computed as needed."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.progress import progress
from stringkernel.runtime.threads import Task, check_stop, run, stop_flag
from stringkernel.solver.coordinate_descent import Sweeper
from stringkernel.solver.gram import KernelValues, Term
from stringkernel.solver.problem import Problem

ITERATION_CAP = 10_000_000  # when max_iter is -1, plus 100 for each variable
SCORE_ERROR = 1e-3  # float32 kernel values are recomputed if they may move a score by more
NARROWEST_MARGIN = 1e-5  # in the kernel's own unit; a ν-SVM with less has none
FIRST_NU_TOL = 1e-3  # a ν-SVM stops here first, to learn its margin
SINGLE_STIFFNESS = 1e4  # bound × k(x, x), or the range of k(x, x), above which steps need float64
TOGETHER = 16  # problems that share each batch of computed rows
SHRUNK_SHARE = 0.6  # of the rows; once no more than these offend, the rest are set aside
BLOCK_SHARE = 0.3  # a block is solved to this share of the whole problem's gap
SWEEP_SHARE = 1e-6  # of the gap; sweeps round the features to float32, so they stop there
PAIR_SECONDS = 5e-10  # for each pair of variables


@dataclass(eq=False)
class Descent:
    """A problem's variables on their way to the optimum."""

    problem: Problem
    coef: Floats
    gradient: Floats
    tolerance: float
    max_iter: int
    n_iter: int = 0
    gap: float = math.inf
    is_stalled: bool = False  # rounding allows no further step

    def __post_init__(self) -> None:
        self._measure = self._variables("float64")

    def _variables(self, precision: str) -> Any:
        problem, module = self.problem, vector_module("solver._smo", precision)
        return module.Variables(
            problem.lower, problem.upper, self.coef, self.gradient, problem.split
        )

    @property
    def term(self) -> Term:
        """The rows and their coefficients."""
        return self.problem.rows, self.coef

    def is_open(self) -> bool:
        """Measure the gap, and say whether more steps are wanted and allowed."""
        self.gap = self._measure.find_gap()
        if math.isnan(self.gap):
            raise ValueError("the kernel values contain NaN or infinity, or overflow with this C")
        return self.gap > self.tolerance and self.n_iter < self.max_iter and not self.is_stalled

    def levels(self) -> list[float]:
        """Return each group's common gradient: its free variables' mean, or its gap's middle."""
        lower, upper = self.problem.lower, self.problem.upper
        slack = 1e-12 * np.minimum(upper - lower, np.abs(self.coef).max())
        can_rise, can_fall = self.coef < upper - slack, self.coef > lower + slack
        levels = []
        for group in self.problem.groups:
            gradient, rises, falls = self.gradient[group], can_rise[group], can_fall[group]
            if not len(ends := gradient[rises & falls]):
                ends = np.concatenate([np.sort(gradient[rises])[-1:], np.sort(gradient[falls])[:1]])
            levels.append(float(ends.mean()) if len(ends) else 0.0)
        return levels

    def margin(self) -> float:
        """Return what a ν-SVM's scores are divided by; for other problems, 1."""
        if len(self.problem.groups) == 1:
            return 1.0
        negative, positive = self.levels()
        return (negative - positive) / 2

    def descend(self, matrix: Matrix, places: Indices) -> None:
        """Finish on stored values. Variable ``k`` has the row and column ``places[k]``."""
        diagonal = matrix.diagonal()[places].astype(np.float64)
        top = diagonal.max()
        width = (self.problem.upper - self.problem.lower).max()
        is_stiff = top * width > SINGLE_STIFFNESS or top > SINGLE_STIFFNESS * diagonal.min(
            where=diagonal > 0, initial=math.inf
        )
        for precision in ("float32", "float64")[int(is_stiff) :]:
            solver = vector_module("solver._smo", precision).Solver(
                self._variables(precision), matrix, places, diagonal, stop_flag()
            )
            solver.run(self.tolerance, self.max_iter - self.n_iter)
            check_stop()
            self.n_iter += solver.iterations
            if not self.is_open():
                return
        self.is_stalled = True

    def offenders(self, most: int | None = None) -> Indices:
        """Return the variables that could be in a pair that gains, or the ``most`` worst."""
        return self._measure.working_set(most or len(self.coef))

    def part(self, chosen: Indices, rows: Indices, share: float) -> "Descent":
        """Return the problem of the chosen variables, over the values among ``rows``.

        It is solved once its gap is that share of this one's, or within the tolerance.
        """
        whole, coef = self.problem, self.coef[chosen]
        problem = Problem(
            rows=np.searchsorted(rows, whole.rows[chosen]),
            target=whole.target[chosen],
            lower=whole.lower[chosen],
            upper=whole.upper[chosen],
            start=coef.copy(),
            split=int(np.searchsorted(chosen, whole.split)),
        )
        tolerance = max(self.tolerance, share * self.gap)
        return Descent(problem, coef, self.gradient[chosen], tolerance, self.max_iter - self.n_iter)

    def absorb(self, chosen: Indices, part: "Descent") -> Term:
        """Take over a solved part, and return the change that the other gradients still lack."""
        self.coef[chosen], self.gradient[chosen] = part.coef, part.gradient
        self.n_iter += part.n_iter
        self.is_stalled = part.is_stalled or not part.n_iter
        return self.problem.rows[chosen], part.coef - part.problem.start


def _sweep(values: KernelValues, sweeper: Sweeper, descents: Sequence[Descent]) -> None:
    """Start from coordinate descent on the features. SMO then checks its result and finishes."""
    befores = [descent.coef.copy() for descent in descents]

    def sweep(descent: Descent) -> None:
        tolerance = max(descent.tolerance / 2, SWEEP_SHARE * descent.gap)
        allowed = descent.max_iter - descent.n_iter
        moves = sweeper.improve(descent.problem, descent.coef, descent.levels(), tolerance, allowed)
        descent.n_iter += moves // 2

    run([Task(partial(sweep, descent), sweeper.seconds) for descent in descents], "solver")
    for first in range(0, len(descents), TOGETHER):
        some = slice(first, first + TOGETHER)
        pairs = zip(descents[some], befores[some], strict=True)
        changes = [(descent.problem.rows, descent.coef - before) for descent, before in pairs]
        _subtract(values, descents[some], changes, [...] * len(changes))


def _finish(values: KernelValues, descents: Sequence[Descent]) -> None:
    descents = [descent for descent in descents if descent.is_open()]
    if (matrix := values.matrix) is not None:
        tasks = [
            Task(
                partial(descent.descend, matrix, values.places[descent.problem.rows]),
                len(descent.coef) ** 2 * PAIR_SECONDS,
            )
            for descent in descents
        ]
        run(tasks, "solver")
        return
    with progress("solver", sum(map(_decades_left, descents))) as advance:
        for first in range(0, len(descents), TOGETHER):
            together = descents[first : first + TOGETHER]
            while together:
                before = sum(map(_decades_left, together))
                _round(values, together)
                together = [descent for descent in together if descent.is_open()]
                advance(before - sum(map(_decades_left, together)))


def _decades_left(descent: Descent) -> float:
    return math.log10(descent.gap / descent.tolerance)


def _round(values: KernelValues, descents: Sequence[Descent]) -> None:
    """Solve a part of each problem, then update the other gradients from one batch of rows."""
    is_offending = np.zeros(len(values.basis), bool)
    for descent in descents:
        is_offending[descent.problem.rows[descent.offenders()]] = True
    if is_offending.mean() <= SHRUNK_SHARE:
        # Shrink: the offenders are a smaller problem of the same kind, with values of their own.
        choices = [np.flatnonzero(is_offending[descent.problem.rows]) for descent in descents]
        changes = _solve_parts(values, descents, choices, 0)
    else:
        choices, changes = [], []
        for descent in descents:
            fits = len(offenders := descent.offenders()) <= values.block_size
            choices.append(offenders if fits else descent.offenders(values.step_size))
            changes += _solve_parts(values, [descent], choices[-1:], 0 if fits else BLOCK_SHARE)
    others = [
        np.delete(np.arange(len(descent.coef)), chosen)
        for descent, chosen in zip(descents, choices, strict=True)
    ]
    _subtract(values, descents, changes, others)


def _solve_parts(
    values: KernelValues, descents: Sequence[Descent], choices: Sequence[Indices], share: float
) -> list[Term]:
    pairs = list(zip(descents, choices, strict=True))
    rows = np.unique(np.concatenate([descent.problem.rows[chosen] for descent, chosen in pairs]))
    parts = [descent.part(chosen, rows, share) for descent, chosen in pairs]
    _finish(values.narrowed(rows), parts)
    return list(map(Descent.absorb, descents, choices, parts))


def _subtract(
    values: KernelValues, descents: Sequence[Descent], changes: Sequence[Term], where: Sequence[Any]
) -> None:
    """Bring the gradients of the variables ``where`` up to date with changed coefficients."""
    columns = [descent.problem.rows[some] for descent, some in zip(descents, where, strict=True)]
    for descent, some, product in zip(
        descents, where, values.combine(changes, columns), strict=True
    ):
        descent.gradient[some] -= product


def solve(
    values: KernelValues,
    problems: Sequence[Problem],
    tol: float,
    max_iter: int,
    warm: Sequence[Descent] | None = None,
) -> list[Descent]:
    """Solve problems over the same kernel values, in parallel.

    ``warm`` holds the solutions of the same problems with narrower bounds, to go on from.
    """
    descents = []
    starts = [(d.coef, d.gradient) for d in warm or ()] or [(p.start, p.target) for p in problems]
    for problem, (coef, gradient) in zip(problems, starts, strict=True):
        cap = ITERATION_CAP + 100 * len(coef) if max_iter == -1 else max_iter
        tolerance = tol if len(problem.groups) == 1 else max(tol, FIRST_NU_TOL) * values.spread
        descents.append(Descent(problem, coef.copy(), gradient.copy(), tolerance, cap))
    if not warm and (moved := [descent for descent in descents if descent.coef.any()]):
        _subtract(values, moved, [descent.term for descent in moved], [...] * len(moved))

    unfinished = descents
    while unfinished:
        if values.matrix is None and values.sweeper is not None:
            _sweep(values, values.sweeper, [descent for descent in unfinished if descent.is_open()])
        _finish(values, unfinished)
        if values.dtype == np.float32 and max(_blur(values, d) for d in unfinished) > SCORE_ERROR:
            values.sharpen()
            return solve(values, problems, tol, max_iter)
        unfinished = [descent for descent in unfinished if _tighten(values, descent, tol)]

    _warn_if_unsure(values, descents, tol)
    return descents


def _warn_if_unsure(values: KernelValues, descents: Sequence[Descent], tol: float) -> None:
    if late := [d for d in descents if d.gap > d.tolerance and d.n_iter >= d.max_iter]:
        message = (
            f"the solver stopped after {late[0].n_iter:,} iterations, with a gap of "
            f"{late[0].gap:.2g} where tol is {tol:g}; raise max_iter or tol, lower C, or "
            "normalise the input"
        )
    elif any(len(d.problem.groups) == 1 and _blur(values, d) > 10 * SCORE_ERROR for d in descents):
        message = "the scores are lost in rounding, even in float64; lower C or normalise the input"
    else:
        return
    warnings.warn(message, ConvergenceWarning, stacklevel=3)


def _blur(values: KernelValues, descent: Descent) -> float:
    """Return how far rounding may have moved the scores, as a share of their natural size."""
    if len(descent.problem.groups) == 2:
        size = max(descent.margin(), descent.gap)
    else:
        size = float(np.abs(descent.problem.target).max()) or values.spread
    return values.rounding_error(descent.term) / max(size, 1e-300)


def _tighten(values: KernelValues, descent: Descent, tol: float) -> bool:
    """A ν-SVM's scores are divided by its margin, so a narrow one needs a smaller gap."""
    if len(descent.problem.groups) == 1 or descent.gap > descent.tolerance:
        return False
    margin, narrowest = descent.margin(), NARROWEST_MARGIN * values.spread
    wanted = tol * min(10 * margin, values.spread) if margin > narrowest else narrowest / 10
    if descent.gap <= wanted:
        return False
    descent.tolerance = max(0.9 * wanted, descent.gap / 100)
    return True
