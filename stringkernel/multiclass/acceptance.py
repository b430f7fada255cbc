"""Each class's own yes or no, for texts that may belong to none of the classes.

A class's probability among the others says nothing of topics that the training set lacks: their
texts score low for every class, yet one class still comes first. So each class also has a floor,
which its score must pass. docs/models.md describes the rule for users.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from stringkernel._typing import Floats, Indices
from stringkernel.multiclass.calibration import fit_sigmoids

# A floor is a quantile of the class's own held-out scores. Few examples suggest few of the topics
# that will come, so the quantile falls with the rows: 22% at 80, 3% at 1,000 and 0.6% at 10,000.
QUANTILE_FACTOR, QUANTILE_POWER, MAX_QUANTILE = 6.0, -0.75, 0.5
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
        by_class = np.split(own[np.argsort(codes)], np.bincount(codes).cumsum()[:-1])
        floors = np.full(len(classes), float(scores.min()))  # for a class that was not held out
        for k, some in enumerate(by_class):
            if len(some):
                floors[k] = min(np.quantile(some, quantile), MAX_FLOOR * some.mean())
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
