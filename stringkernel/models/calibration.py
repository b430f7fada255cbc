"""Folds, and the temperatures that turn scores from them into probabilities."""

from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.utils import check_random_state

from stringkernel.kernels.basis import Floats, Indices
from stringkernel.models.strategies import Strategy
from stringkernel.runtime.checks import check_integer

Fold: TypeAlias = tuple[Indices, Indices]  # the rows to train on, and the rows held out


def make_folds(cv: Any, codes: Indices, given_rows: Indices, random_state: Any) -> list[Fold]:
    """Return folds of the rows of non-zero weight, which stood at ``given_rows`` in the input.

    A number of folds deals each class's rows out in turn, so that a class of one row is no error.
    """
    if isinstance(cv, Integral | float | str) or cv is None:
        n_folds = min(check_integer("cv", cv, 2), len(codes))
        shuffled = check_random_state(random_state).permutation(len(codes))
        dealt = np.argsort(shuffled[np.argsort(codes[shuffled], kind="stable")]) % n_folds
        return [(np.flatnonzero(dealt != k), np.flatnonzero(dealt == k)) for k in range(n_folds)]
    if hasattr(cv, "split"):
        folds = list(cv.split(codes[:, None], codes))
    else:
        folds = [[np.flatnonzero(np.isin(given_rows, rows)) for rows in fold] for fold in cv]
    if not folds or not all(len(train) and len(test) for train, test in folds):
        raise ValueError("cv must give one or more folds, each with training and test rows")
    return [(np.sort(train).astype(np.int64), test.astype(np.int64)) for train, test in folds]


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
