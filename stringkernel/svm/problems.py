"""Each kind of support vector machine, written as the one problem that the solver knows."""

import numpy as np

from stringkernel._typing import Floats, Indices
from stringkernel.solver.problem import Problem


def _problem(
    rows: Indices,
    linear: Floats,
    lower: Floats,
    upper: Floats,
    *,
    diagonal_shift: Floats | None = None,
    start: Floats | None = None,
    group_size: int | None = None,
) -> Problem:
    zeros = np.zeros(len(rows))
    shift, start = (zeros if given is None else given for given in (diagonal_shift, start))
    return Problem(rows, linear, lower, upper, shift, start, group_size or len(rows))


def hinge(rows: Indices, signs: Floats, costs: Floats) -> Problem:
    """The C-SVM: a row's cost bounds its coefficient."""
    return _problem(rows, signs, np.minimum(signs * costs, 0), np.maximum(signs * costs, 0))


def squared_hinge(rows: Indices, signs: Floats, costs: Floats) -> Problem:
    """The same with squared errors: a row's cost shifts the diagonal, and bounds nothing."""
    lower, upper = np.minimum(signs * np.inf, 0), np.maximum(signs * np.inf, 0)
    return _problem(rows, signs, lower, upper, diagonal_shift=0.5 / costs)


LOSSES = {"hinge": hinge, "squared_hinge": squared_hinge}


def regression(rows: Indices, targets: Floats, costs: Floats, epsilon: float) -> Problem:
    """ε-regression. Each row has one variable that pulls up and one that pulls down."""
    zeros = np.zeros(len(targets))
    return _problem(
        np.tile(rows, 2),
        np.concatenate([targets - epsilon, targets + epsilon]),
        np.concatenate([zeros, -costs]),
        np.concatenate([costs, zeros]),
    )


def one_class(weights: Floats, nu: float) -> Problem:
    """The one-class SVM, on LIBSVM's scale."""
    zeros = np.zeros(len(weights))
    return _problem(np.arange(len(weights)), zeros, zeros, weights, start=_fill(weights, nu))


def nu_classification(
    negatives: Indices, positives: Indices, weights: Floats, nu_negative: float, nu_positive: float
) -> Problem:
    """The dual-ν SVM of Chew, Bogner and Lim. With the ν's of a single ν it has LIBSVM's scale."""
    down, up = weights[negatives], weights[positives]
    mean_weight = (down.sum() + up.sum()) / (len(down) + len(up))
    totals = nu_negative * down.sum(), nu_positive * up.sum()
    total = 2 / (1 / totals[0] + 1 / totals[1]) / mean_weight
    down, up = down * (total / totals[0]), up * (total / totals[1])
    return _problem(
        np.concatenate([negatives, positives]),
        np.zeros(len(down) + len(up)),
        np.concatenate([-down, np.zeros(len(up))]),
        np.concatenate([np.zeros(len(down)), up]),
        start=np.concatenate([-_fill(down, nu_negative), _fill(up, nu_positive)]),
        group_size=len(down),
    )


def _fill(bounds: Floats, fraction: float) -> Floats:
    """Return values that add up to a fraction of the bounds' sum, filling the first ones."""
    if fraction >= 1:
        return bounds.copy()
    return np.clip(fraction * bounds.sum() - (np.cumsum(bounds) - bounds), 0, bounds)
