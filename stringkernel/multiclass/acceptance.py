"""Each class's own yes or no, for texts that may belong to none of the classes.

A class's probability among the others says nothing of topics that the training set lacks: their
texts score low for every class, yet one class still comes first. So each class also has a floor,
which its score must pass. docs/models.md describes the rule for users.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri, softmax

from stringkernel._typing import Floats, Indices
from stringkernel.multiclass.calibration import fit_sigmoids

# A floor is a quantile of a normal curve over the class's own held-out scores. Few examples show
# few of the topics that will come, so it falls with the rows: 26% at 80, and 4% at 1,000.
QUANTILE_FACTOR, QUANTILE_POWER, MAX_QUANTILE = 7.0, -0.75, 0.5
MAX_FLOOR = 0.7  # of the class's mean score, where its examples are all alike
FLOOR_WIDTH = 0.07  # of the mean score
MAX_LOG_ODDS = 15.0


@dataclass(frozen=True, eq=False)
class Acceptance:
    """Gives a class ``expit(slope · log odds + offset) · expit((score − floor) / width)``."""

    slopes: Floats
    offsets: Floats
    floors: Floats
    width: float

    @classmethod
    def fit(cls, logits: Floats, codes: Indices, weights: Floats, n_rows: int) -> "Acceptance":
        """Fit to the held-out logits of some of a training set's ``n_rows`` rows."""
        classes = np.arange(logits.shape[1])
        slopes, offsets = fit_sigmoids(_log_odds(logits), codes[:, None] == classes, weights)
        own = (scores := _centred(logits))[np.arange(len(codes)), codes]
        quantile = min(QUANTILE_FACTOR * n_rows**QUANTILE_POWER, MAX_QUANTILE)
        masses = np.bincount(codes, weights, len(classes))
        shares = weights / masses[codes]
        means = np.bincount(codes, shares * own, len(classes))
        deviations = np.bincount(codes, shares * (own - means[codes]) ** 2, len(classes)) ** 0.5
        floors = np.minimum(means + ndtri(quantile) * deviations, MAX_FLOOR * means)
        floors[masses == 0] = scores.min()  # none of the class's rows was held out
        return cls(slopes, offsets, floors, FLOOR_WIDTH * abs(float(own.mean())) or 1.0)

    def __call__(self, logits: Floats) -> Floats:
        among_classes = expit(self.slopes * _log_odds(logits) + self.offsets)
        return among_classes * expit((_centred(logits) - self.floors) / self.width)


def _centred(logits: Floats) -> Floats:
    return logits - logits.mean(axis=1, keepdims=True)


def _log_odds(logits: Floats) -> Floats:
    """Return each class's log odds against all the others."""
    proba, least = softmax(logits.astype(np.float64), axis=1), np.exp(-MAX_LOG_ODDS)
    return np.log((proba + least) / (1 - proba + least))
