"""The temperature that turns scores into probabilities."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from stringkernel._typing import Floats, Indices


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
