"""Folds, and the temperatures that turn scores from them into probabilities."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.utils import check_random_state

from stringkernel._typing import Floats, Indices
from stringkernel.multiclass.strategies import Strategy
from stringkernel.runtime.checks import check_integer
from stringkernel.text.normal_forms import nfc

Fold: TypeAlias = tuple[Indices, Indices]  # the rows to train on, and the rows held out


def number_copies(rows: Any, n_rows: int) -> Indices:
    """Return a number for each row, which equal cleaned texts share. Vectors never share one."""
    if not isinstance(rows, list):
        return np.arange(n_rows)
    numbers: dict[Any, int] = {}
    keys = (nfc(row) if isinstance(row, str) else tuple(row) for row in rows)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def make_folds(
    cv: Any, codes: Indices, groups: Indices, given_rows: Indices, random_state: Any
) -> list[Fold]:
    """Return folds of the rows of non-zero weight, which stood at ``given_rows`` in the input.

    A number of folds keeps each of ``groups`` together. Other folds are taken as they are given.
    """
    if isinstance(cv, Integral | float | str) or cv is None:
        return _deal(check_integer("cv", cv, 2), codes, groups, random_state)
    is_splitter = hasattr(cv, "split")
    folds = [
        list(map(_row_numbers, f)) for f in (cv.split(codes[:, None], codes) if is_splitter else cv)
    ]
    # A splitter that reaches past the rows that it was shown has its own list of the input's.
    if not is_splitter or any(rows.max(initial=0) >= len(codes) for fold in folds for rows in fold):
        folds = [[np.flatnonzero(np.isin(given_rows, rows)) for rows in fold] for fold in folds]
    folds = [fold for fold in folds if len(fold[1])]
    if not folds or not all(len(train) for train, _ in folds):
        raise ValueError("cv must give one or more folds, each with training and test rows")
    return [(np.sort(train), test) for train, test in folds]


def _row_numbers(rows: Any) -> Indices:
    rows = np.asarray(rows)
    if rows.dtype != bool and rows.min(initial=0) < 0:
        raise ValueError(f"cv must count rows from 0, or mark them in a mask; got {rows.min()}")
    return np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)


def _deal(n_folds: int, codes: Indices, groups: Indices, random_state: Any) -> list[Fold]:
    """Deal each class's groups out in turn, largest first, so a class of one row is no error."""
    groups = groups if groups.any() else np.arange(len(codes))  # one group cannot be held out
    firsts, sizes = np.unique(groups, return_index=True, return_counts=True)[1:]
    n_folds = min(n_folds, len(sizes))
    shuffled = check_random_state(random_state).permutation(len(sizes))
    order = shuffled[np.lexsort((-sizes[shuffled], codes[firsts][shuffled]))]
    dealt = (np.argsort(order) % n_folds)[groups]
    return [(np.flatnonzero(dealt != k), np.flatnonzero(dealt == k)) for k in range(n_folds)]


def fit_temperature(scores: Floats, codes: Indices, weights: Floats) -> float:
    """Return the T above 0 that gives ``softmax(scores / T)`` the least log loss.

    As in Platt's method, the targets are softened by one imagined row of each class, so a few
    rows that happen to be separable do not give certainty.
    """
    n_rows, n_classes = scores.shape
    targets = np.full(scores.shape, 1 / (n_rows + n_classes))
    targets[np.arange(n_rows), codes] += n_rows / (n_rows + n_classes)
    targets *= weights[:, None] / weights.sum()
    unit = float(np.ptp(scores, axis=1).mean()) or 1.0

    def loss(log_ratio: float) -> float:
        return -(targets * log_softmax(scores / (unit * np.exp(log_ratio)), axis=1)).sum()

    return unit * float(np.exp(minimize_scalar(loss, bounds=(-7, 7), method="bounded").x))


def calibrate(strategy: Strategy, scores: Floats, codes: Indices, weights: Floats) -> Floats:
    """Return one temperature from out-of-fold machine scores, or one for each nested dichotomy."""
    if strategy.name != "end":
        return np.array([fit_temperature(strategy.logits(scores, np.ones(1)), codes, weights)])
    temperatures = np.ones(scores.shape[1])
    for m, split in enumerate(strategy.forest.splits):
        sides = strategy.forest.branches(split, codes)
        if (inside := sides >= 0).any():
            halves = scores[inside, m, None] * [-0.5, 0.5]
            temperatures[m] = fit_temperature(halves, sides[inside], weights[inside])
    return temperatures


def probabilities(strategy: Strategy, scores: Floats, temperatures: Floats) -> Floats:
    """Return each class's probability from machine scores. The top score stays on top."""
    logits = strategy.logits(scores, temperatures)
    shares = softmax(logits / (1 if strategy.name == "end" else temperatures), axis=1)
    # Another class can lead by rounding, or when duels go round in a circle: they trade places.
    winners, leaders = strategy.class_scores(scores, temperatures).argmax(1), shares.argmax(1)
    rows = np.flatnonzero(leaders != winners)
    winner, leader = (rows, winners[rows]), (rows, leaders[rows])
    shares[winner], shares[leader] = np.nextafter(shares[leader], 1), shares[winner]
    return shares
