"""Each kind of support vector machine, written as the one problem that the solver knows."""

from dataclasses import dataclass

import numpy as np

from stringkernel._typing import Floats, Indices


@dataclass(frozen=True, eq=False)
class Problem:
    """Maximise ``target·β − ½ βᵀKβ`` between the bounds, keeping each group's sum as at ``start``.

    Variable ``k`` stands for training row ``rows[k]``. Variables from ``split`` on are a second
    group, which only ν-classification has.
    """

    rows: Indices
    target: Floats
    lower: Floats
    upper: Floats
    start: Floats
    split: int

    @property
    def groups(self) -> list[slice]:
        """The ranges of variables whose sums are fixed."""
        if self.split == len(self.rows):
            return [slice(None)]
        return [slice(self.split), slice(self.split, None)]


def classification(rows: Indices, is_positive: np.ndarray, costs: Floats) -> Problem:
    """The C-SVM, with a cost for each row."""
    signs = np.where(is_positive, 1.0, -1.0)
    upper = costs * is_positive
    return Problem(rows, signs, upper - costs, upper, np.zeros(len(rows)), len(rows))


def regression(targets: Floats, costs: Floats, epsilon: float) -> Problem:
    """ε-regression. Each row has one variable that pulls up and one that pulls down."""
    rows, zeros = np.tile(np.arange(len(targets)), 2), np.zeros(len(targets))
    return Problem(
        rows,
        np.concatenate([targets - epsilon, targets + epsilon]),
        np.concatenate([zeros, -costs]),
        np.concatenate([costs, zeros]),
        np.zeros(len(rows)),
        len(rows),
    )


def one_class(weights: Floats, nu: float) -> Problem:
    """The one-class SVM, on LIBSVM's scale."""
    size, zeros = len(weights), np.zeros(len(weights))
    return Problem(np.arange(size), zeros, zeros, weights, _fill(weights, nu), size)


def nu_classification(
    negatives: Indices, positives: Indices, weights: Floats, nu_negative: float, nu_positive: float
) -> Problem:
    """The dual-ν SVM of Chew, Bogner and Lim. With the ν's of a single ν it has LIBSVM's scale."""
    down, up = weights[negatives], weights[positives]
    mean_weight = (down.sum() + up.sum()) / (len(down) + len(up))
    totals = nu_negative * down.sum(), nu_positive * up.sum()
    total = 2 / (1 / totals[0] + 1 / totals[1]) / mean_weight
    down, up = down * (total / totals[0]), up * (total / totals[1])
    return Problem(
        np.concatenate([negatives, positives]),
        np.zeros(len(down) + len(up)),
        np.concatenate([-down, np.zeros(len(up))]),
        np.concatenate([np.zeros(len(down)), up]),
        np.concatenate([-_fill(down, nu_negative), _fill(up, nu_positive)]),
        len(down),
    )


def _fill(bounds: Floats, share: float) -> Floats:
    """Return values that add up to a share of the bounds' sum, filling the first ones."""
    if share >= 1:
        return bounds.copy()
    return np.clip(share * bounds.sum() - (np.cumsum(bounds) - bounds), 0, bounds)
