"""Solve on a Gram matrix of any size, through subproblems whose own matrices can be stored."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from stringkernel._typing import Indices
from stringkernel.runtime.progress import progress
from stringkernel.runtime.threads import Task, run
from stringkernel.solver.gram import ComputedGram, Gram, StoredGram
from stringkernel.solver.problem import DualVector
from stringkernel.solver.smo import State

SHARED_PROBLEMS = 16  # that share each batch of computed rows
SHRINK_FRACTION = 0.6  # of the rows; once no more than these are violators, the rest are set aside
BLOCK_FRACTION = 0.3  # a working set is solved to this fraction of the whole problem's violation
PAIR_SECONDS = 5e-10  # for each pair of variables
BRIEF_SECONDS = 0.02  # a lone problem that takes less is not worth a thread


def optimize(gram: Gram, states: Sequence[State]) -> None:
    """Bring each state within its tolerance, or to its limit on iterations."""
    states = [state for state in states if state.is_unfinished()]
    if isinstance(gram, StoredGram):
        works = [partial(s.run_smo, gram.matrix, gram.places[s.problem.rows]) for s in states]
        seconds = [len(state.coef) ** 2 * PAIR_SECONDS for state in states]
        if len(works) == 1 and seconds[0] < BRIEF_SECONDS:
            works[0]()  # which looks at Ctrl-C itself, and finds this core's cache warm
        else:
            run(list(map(Task, works, seconds)), "solver")
        return
    assert isinstance(gram, ComputedGram)
    with progress("solver", _decades_left(states)) as advance:
        for first in range(0, len(states), SHARED_PROBLEMS):
            batch = states[first : first + SHARED_PROBLEMS]
            while batch:
                before = _decades_left(batch)
                _step(gram, batch)
                batch = [state for state in batch if state.is_unfinished()]
                advance(before - _decades_left(batch))


def _decades_left(states: Sequence[State]) -> float:
    return sum(state.decades_left() for state in states)


def _step(gram: ComputedGram, states: Sequence[State]) -> None:
    """Solve a part of each problem, then update the other gradients from one batch of rows."""
    is_violator = np.zeros(len(gram.diagonal), bool)
    for state in states:
        is_violator[state.problem.rows[state.kkt_violators()]] = True
    if is_violator.mean() <= SHRINK_FRACTION:
        # Shrink: the violators are a smaller problem of the same kind, with a Gram of their own.
        choices = [np.flatnonzero(is_violator[state.problem.rows]) for state in states]
        changes = _solve_subproblems(gram, states, choices, 0)
    else:
        choices, changes = [], []
        for state in states:
            fits = len(violators := state.kkt_violators()) <= gram.max_block_rows
            choices.append(violators if fits else state.kkt_violators(gram.working_set_rows))
            changes += _solve_subproblems(
                gram, [state], choices[-1:], 0 if fits else BLOCK_FRACTION
            )
    others = [np.delete(np.arange(len(s.coef)), c) for s, c in zip(states, choices, strict=True)]
    columns = [state.problem.rows[some] for state, some in zip(states, others, strict=True)]
    for state, some, product in zip(states, others, gram.multiply(changes, columns), strict=True):
        state.gradient[some] -= product


def _solve_subproblems(
    gram: ComputedGram, states: Sequence[State], choices: Sequence[Indices], fraction: float
) -> list[DualVector]:
    pairs = list(zip(states, choices, strict=True))
    rows = np.unique(np.concatenate([state.problem.rows[chosen] for state, chosen in pairs]))
    parts = [s.subproblem(c, rows, max(s.tolerance, fraction * s.violation)) for s, c in pairs]
    optimize(gram.restrict(rows), parts)
    return list(map(State.absorb, states, choices, parts))
