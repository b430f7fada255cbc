"""The solver's entry point."""

from collections.abc import Sequence
from functools import partial

from stringkernel.runtime.threads import Task, run
from stringkernel.solver.decomposition import SHARED_PROBLEMS, optimize
from stringkernel.solver.gram import Gram, MatrixFreeGram
from stringkernel.solver.problem import DualVector, Problem, Solution
from stringkernel.solver.quasi_newton import descend
from stringkernel.solver.smo import State

ITERATION_CAP = 10_000_000  # when max_iter is -1, plus 100 for each variable


def solve(
    gram: Gram,
    problems: Sequence[Problem],
    tolerances: Sequence[float],
    max_iter: int = -1,
    warm: Sequence[Solution] = (),
) -> list[Solution]:
    """Solve problems over one Gram matrix, in parallel, each to its own tolerance.

    ``warm`` may hold a solution to start from for each problem. It must have the same rows, and
    lie within the bounds. If it is of the very same problem, its iterations count too.
    """
    states = []
    for k, (problem, tolerance) in enumerate(zip(problems, tolerances, strict=True)):
        coef, products = (warm[k].coef, warm[k].products) if warm else (problem.start, 0)
        gradient = problem.linear - products - problem.diagonal_shift * coef
        limit = ITERATION_CAP + 100 * len(coef) if max_iter == -1 else max_iter
        n_iter = warm[k].n_iter if warm and warm[k].problem is problem else 0
        states.append(State(problem, coef.copy(), gradient, tolerance, limit, n_iter))
    if not warm:
        _subtract_products(gram, states, [DualVector(p.rows, p.start) for p in problems])

    if isinstance(gram, MatrixFreeGram) and (features := gram.features) is not None:
        unfinished = [state for state in states if state.is_unfinished()]
        tasks = [Task(partial(features.improve, state), features.seconds) for state in unfinished]
        _subtract_products(gram, unfinished, run(tasks, "solver"))
    elif isinstance(gram, MatrixFreeGram):
        descend(gram, states)
    optimize(gram, states)
    for state in states:
        state.check_bounded(gram.diagonal)
    return [state.solution() for state in states]


def _subtract_products(gram: Gram, states: Sequence[State], changes: Sequence[DualVector]) -> None:
    """Subtract K times its change from each state's gradient."""
    moved = [k for k, change in enumerate(changes) if change.coef.any()]
    for first in range(0, len(moved), SHARED_PROBLEMS):
        batch = moved[first : first + SHARED_PROBLEMS]
        products = gram.multiply([changes[k] for k in batch], [changes[k].rows for k in batch])
        for k, product in zip(batch, products, strict=True):
            states[k].gradient -= product
