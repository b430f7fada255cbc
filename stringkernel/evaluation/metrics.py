"""Scores of predictions: for each class, for each threshold of one class, and for numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from stringkernel._typing import Floats

FOLDS = 5
CLASS_COLUMNS = ("class", "rows", "precision", "recall", "f1")
THRESHOLD_COLUMNS = ("threshold", "accepted", "precision", "recall", "f1")
NUMBER_COLUMNS = ("measure", "rows", "value")
THRESHOLDS = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])


def _rates(n_right: Any, n_predicted: Any, n_true: Any) -> Floats:
    """Return precision, recall and F1, each 0 where it is undefined."""
    totals = np.broadcast_arrays(n_predicted, n_true, (n_predicted + n_true) / 2)
    return n_right / np.maximum(totals, 0.5)


def class_scores(true: list[Any], predicted: list[Any]) -> list[tuple[Any, ...]]:
    """Return (class, rows, precision, recall, F1) for each class, their mean, and the accuracy.

    Rows may have lists of labels. The accuracy is then the share that are wholly right.
    """
    are_lists = isinstance(true[0], list | set)
    rows = true + predicted if are_lists else [(label,) for label in true + predicted]
    binarizer = MultiLabelBinarizer(sparse_output=True)
    marks = binarizer.fit_transform(rows)
    truth, guess = marks[: len(true)], marks[len(true) :]
    counts = [np.ravel(each.sum(axis=0)) for each in (truth.multiply(guess), guess, truth)]
    rates, n_wrong = _rates(*counts), np.count_nonzero((truth != guess).getnnz(axis=1))
    micro = "(micro average)", len(true), *_rates(*map(np.sum, counts)).tolist()
    return [
        *zip(binarizer.classes_.tolist(), counts[-1].tolist(), *rates.tolist(), strict=True),
        ("(macro average)", len(true), *(rates.sum(axis=1) / max(rates.shape[1], 1)).tolist()),
        *[micro] * are_lists,
        ("(accuracy)", len(true), None, None, 1 - n_wrong / len(true)),
    ]


def threshold_scores(
    is_member: NDArray[np.bool_], proba: Floats, thresholds: Floats = THRESHOLDS
) -> list[tuple[Any, ...]]:
    """Return (threshold, accepted, precision, recall, F1) for one class's own probabilities."""
    n_right, n_accepted = (
        len(some) - np.searchsorted(np.sort(some), thresholds) for some in (proba[is_member], proba)
    )
    rates = _rates(n_right, n_accepted, np.count_nonzero(is_member))
    return list(zip(thresholds.tolist(), n_accepted.tolist(), *rates.tolist(), strict=True))


def auc_note(is_member: list[bool], scores: Floats) -> str:
    """Say how well one class's scores rank its rows above the others."""
    return f"the area under the ROC curve (AUC) is {metrics.roc_auc_score(is_member, scores):.4f}"


def number_scores(true: list[float], predicted: list[float]) -> list[tuple[Any, ...]]:
    """Return (measure, rows, value) for the usual measures of a regression."""
    measures = {
        "R²": metrics.r2_score,
        "mean absolute error": metrics.mean_absolute_error,
        "root mean squared error": metrics.root_mean_squared_error,
    }
    return [
        (name, len(true), float(measure(true, predicted)))
        for name, measure in measures.items()
        if len(true) > 1 or name != "R²"
    ]


def target_scores(true: list[Any], predicted: list[Any]) -> list[tuple[Any, ...]]:
    """Return `number_scores` for floats, and otherwise `class_scores`."""
    return (number_scores if isinstance(true[0], float) else class_scores)(true, predicted)
