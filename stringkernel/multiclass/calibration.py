"""Fit the curves that turn held-out scores into probabilities."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax

from stringkernel._typing import Floats, Indices

MAX_NEWTON_STEPS, NEWTON_TOL = 30, 1e-2
MIN_SLOPE = 0.1  # a higher score never means a lower probability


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


def fit_sigmoids(
    log_odds: Floats, is_member: NDArray[np.bool_], weights: Floats
) -> tuple[Floats, Floats]:
    """Return the slope and offset of Platt's sigmoid for each column, by Newton's method.

    A ridge pulls them towards 1 and 0, which leave the log odds as they are.
    """
    n_members = is_member.sum(axis=0)
    targets = np.where(is_member, 1 - 1 / (n_members + 2), 1 / (len(weights) - n_members + 2))
    weights, squares = weights / weights.mean(), np.square(log_odds)
    slopes, offsets = np.ones(len(n_members)), np.zeros(len(n_members))
    for _ in range(MAX_NEWTON_STEPS):
        proba = expit(slopes * log_odds + offsets)
        errors, spreads = proba - targets, proba * (1 - proba)
        by_slope, by_offset = weights @ (errors * log_odds) + slopes - 1, weights @ errors + offsets
        a, b, c = (
            weights @ (spreads * squares) + 1,
            weights @ (spreads * log_odds),
            weights @ spreads + 1,
        )
        # The slope falls by at most half, since a full step can overshoot where rows are separable.
        step = (c * by_slope - b * by_offset) / (a * c - b * b)
        step = np.clip(step, -0.5, np.minimum(slopes / 2, slopes - MIN_SLOPE))
        shift = np.clip((by_offset - b * step) / c, -1, 1)
        slopes, offsets = slopes - step, offsets - shift
        if max(np.abs(step).max(), np.abs(shift).max()) < NEWTON_TOL:
            break
    return slopes, offsets
