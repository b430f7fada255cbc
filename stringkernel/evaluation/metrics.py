"""Predictions with their confidence, and scores for each class, for any of our text models."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from stringkernel.base import NoEvidenceWarning

FOLDS = 5
MANY_CLASSES_WARNING = "The number of unique classes is greater than 50%"  # from scikit-learn


class Predictions(NamedTuple):
    """A label for each text. ``confidence`` is what ``confidence_name`` says, or all None."""

    labels: list[Any]
    confidence: list[float | None]
    has_evidence: list[bool]


def confidence_name(model: Any) -> str:
    """Return "probability" if the model offers one, or else "score"."""
    return "probability" if hasattr(model, "predict_proba") else "score"


def predict_with_confidence(model: Any, texts: list[str]) -> Predictions:
    """Predict with one pass over the kernel values."""
    if not texts:
        return Predictions([], [], [])
    confidence: list[Any] = [None] * len(texts)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", NoEvidenceWarning)
        scores = None
        if hasattr(model, "predict_proba"):
            scores = model.predict_proba(texts)
        elif hasattr(model, "classes_") and hasattr(model, "decision_function"):
            is_paired = getattr(model, "decision_function_shape", None) == "ovo"
            scores = None if is_paired else model.decision_function(texts)
        if scores is None:
            labels = model.predict(texts)
        else:
            scores = scores[:, None] * [-1, 1] if scores.ndim == 1 else scores
            labels, confidence = model.classes_[scores.argmax(axis=1)], scores.max(axis=1).tolist()
    has_evidence = [True] * len(texts)
    if caught and hasattr(model, "has_evidence"):
        has_evidence = model.has_evidence(texts).tolist()
    return Predictions(labels.tolist(), confidence, has_evidence)


def class_scores(true: list[str], predicted: list[str]) -> list[tuple[Any, ...]]:
    """Return (class, rows, precision, recall, F1) for each class, their mean, and the accuracy."""
    codes = {label: k for k, label in enumerate(sorted({*true, *predicted}))}
    pair = [[codes[label] for label in labels] for labels in (true, predicted)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", MANY_CLASSES_WARNING)
        *scores, sizes = precision_recall_fscore_support(*pair, zero_division=0)
        accuracy = float(accuracy_score(*pair))
    return [
        *zip(codes, map(int, sizes), *np.array(scores).tolist(), strict=True),
        ("(macro average)", len(true), *np.mean(scores, axis=1).tolist()),
        ("(accuracy)", len(true), None, None, accuracy),
    ]
