"""Drive the native SMO loop over stored kernel values, or over blocks computed as needed."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from stringkernel.kernels.basis import Floats, Indices, Matrix
from stringkernel.models.problems import Problem
from stringkernel.models.values import KernelValues, Term
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.progress import progress
from stringkernel.runtime.threads import Task, check_stop, run, stop_flag

ITERATION_CAP = 10_000_000  # when max_iter is -1, plus 100 for each variable
SCORE_ERROR = 1e-3  # float32 kernel values are recomputed if they may move a score by more
NARROWEST_MARGIN = 1e-6  # in the kernel's own unit; a ν-SVM with less has none
SINGLE_STIFFNESS = 1e4  # bound × k(x, x), or the range of k(x, x), above which steps need float64
TOGETHER = 16  # problems that share each batch of computed rows
BLOCK_SHARE = 0.03  # a block is solved to this share of the whole problem's gap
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
        problem, module = self.problem, vector_module("_smo", precision)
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
            solver = vector_module("_smo", precision).Solver(
                self._variables(precision), matrix, places, diagonal, stop_flag()
            )
            solver.run(self.tolerance, self.max_iter - self.n_iter)
            check_stop()
            self.n_iter += solver.iterations
            if not self.is_open():
                return
        self.is_stalled = True

    def step(self, values: KernelValues) -> Term:
        """Solve for a working set on its own Gram matrix, and return the change."""
        whole = self.problem
        is_small = len(whole.rows) <= values.block_size
        chosen = np.arange(len(whole.rows))
        if not is_small:
            chosen = self._measure.working_set(values.block_size)
        rows, before = whole.rows[chosen], self.coef[chosen]
        split = int(np.searchsorted(chosen, whole.split))
        arrays = whole.target[chosen], whole.lower[chosen], whole.upper[chosen]
        part = Descent(
            Problem(rows, *arrays, before, split),
            before.copy(),
            self.gradient[chosen],
            max(0.5 * self.tolerance, 0 if is_small else BLOCK_SHARE * self.gap),
            self.max_iter - self.n_iter,
        )
        distinct, places = np.unique(rows, return_inverse=True)
        _run([partial(part.descend, values.block(distinct), places)], [part])
        self.n_iter += part.n_iter
        self.coef[chosen] = part.coef
        self.is_stalled = part.is_stalled or not part.n_iter
        if is_small:
            self.gradient[:] = part.gradient
            return rows[:0], before[:0]
        return rows, part.coef - before


def _run(works: Sequence[Any], descents: Sequence[Descent]) -> None:
    costs = [len(descent.coef) ** 2 * PAIR_SECONDS for descent in descents]
    run(list(map(Task, works, costs)), "solver")


def _finish(values: KernelValues, descents: Sequence[Descent]) -> None:
    descents = [descent for descent in descents if descent.is_open()]
    if (matrix := values.matrix) is not None:
        works = [partial(d.descend, matrix, values.places[d.problem.rows]) for d in descents]
        _run(works, descents)
        return
    with progress("solver", len(descents)) as advance:
        for first in range(0, len(descents), TOGETHER):
            _finish_together(values, descents[first : first + TOGETHER], advance)


def _finish_together(values: KernelValues, descents: Sequence[Descent], advance: Any) -> None:
    """Take a step of each problem in turn, so that one batch of rows updates them all."""
    while descents:
        gaps = [descent.gap for descent in descents]
        _subtract(values, descents, [descent.step(values) for descent in descents])
        still_open = [descent for descent in descents if descent.is_open()]
        for descent, gap in zip(descents, gaps, strict=True):
            decades = math.log(gap / max(descent.gap, descent.tolerance))
            advance(decades / max(1, -math.log(descent.tolerance / 2)))
        descents = still_open


def _subtract(values: KernelValues, descents: Sequence[Descent], changes: Sequence[Term]) -> None:
    products = values.combine(changes, [descent.problem.rows for descent in descents])
    for descent, product in zip(descents, products, strict=True):
        descent.gradient -= product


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
    for k, problem in enumerate(problems):
        coef, gradient = (
            (warm[k].coef, warm[k].gradient) if warm else (problem.start, problem.target)
        )
        cap = ITERATION_CAP + 100 * len(coef) if max_iter == -1 else max_iter
        unit = values.spread if len(problem.groups) == 2 else 1.0
        descents.append(Descent(problem, coef.copy(), gradient.copy(), tol * unit, cap))
    if not warm and (moved := [descent for descent in descents if descent.coef.any()]):
        _subtract(values, moved, [descent.term for descent in moved])

    unfinished = descents
    while unfinished:
        _finish(values, unfinished)
        if any(_is_blurred(values, descent) for descent in unfinished):
            values.sharpen()
            return solve(values, problems, tol, max_iter)
        unfinished = [descent for descent in unfinished if _tighten(values, descent, tol)]

    if late := [d for d in descents if d.gap > d.tolerance and d.n_iter >= d.max_iter]:
        warnings.warn(
            f"the solver stopped after {late[0].n_iter:,} iterations, with a gap of "
            f"{late[0].gap:.2g} where tol is {tol:g}; raise max_iter or tol, lower C, or "
            "normalise the input",
            ConvergenceWarning,
            stacklevel=2,
        )
    return descents


def _is_blurred(values: KernelValues, descent: Descent) -> bool:
    error = values.rounding_error(descent.term)
    return error > 0 and error > SCORE_ERROR * max(descent.margin(), descent.gap)


def _tighten(values: KernelValues, descent: Descent, tol: float) -> bool:
    """A ν-SVM's scores are divided by its margin, so a narrow one needs a smaller gap."""
    if len(descent.problem.groups) == 1 or descent.gap > descent.tolerance:
        return False
    wanted = max(10 * tol * descent.margin(), min(tol, NARROWEST_MARGIN / 10) * values.spread)
    if descent.gap <= wanted:
        return False
    descent.tolerance = max(0.9 * wanted, descent.gap / 100)
    return True
