"""A fit, with what the folds said of each row while it was held out."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_regressor

from stringkernel._typing import Floats, Indices


class HeldOut(NamedTuple):
    """Each field has an entry for each row, in the order given."""

    predicted: list[Any]
    scores: Floats  # a column for each binary SVM
    folds: Indices

    @classmethod
    def fit(cls, model: Any, texts: list[str], y: Any, groups: Any, cv: int) -> "HeldOut":
        """Fit a support vector classifier or regressor, as ``fit_cross_validated`` does."""
        data, folds, found = model._fit(texts, y, None, groups, cv)
        if is_regressor(model):
            predicted, scores = found, found[:, None]
        else:
            predicted = np.concatenate(list(map(model._decide, found)))
            scores = np.concatenate(found)
        numbers = np.repeat(np.arange(len(folds)), [len(test) for _, test in folds])
        order = np.argsort(np.concatenate([test for _, test in folds]))
        predicted = model._in_place(texts, data, folds, predicted)
        return cls(predicted.tolist(), scores[order], numbers[order])
