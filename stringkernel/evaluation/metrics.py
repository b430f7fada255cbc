"""Predictions with their confidence, and scores for each class, for any of our text models."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringkernel.base import NoEvidenceWarning
from stringkernel.baselines.logistic import LogisticRegression
from stringkernel.runtime.progress import progress
from stringkernel.validation.rows import take
from stringkernel.validation.training_set import validate

FOLDS = 5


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


@dataclass(frozen=True, eq=False)
class Scores:
    """How predictions compare with the true labels. ``confusion[i, j]``: class i taken for j."""

    classes: list[str]
    confusion: NDArray[np.int64]

    @classmethod
    def of(cls, true: Sequence[str], predicted: Sequence[str]) -> "Scores":
        """Count the outcomes, over every class that is true or predicted somewhere."""
        classes = sorted({*true, *predicted})
        number = {label: k for k, label in enumerate(classes)}
        confusion = np.zeros((len(classes), len(classes)), np.int64)
        np.add.at(confusion, ([number[t] for t in true], [number[p] for p in predicted]), 1)
        return cls(classes, confusion)

    @property
    def accuracy(self) -> float:
        """The share of rows that were predicted right."""
        return float(self.confusion.trace() / self.confusion.sum())

    def table(self) -> list[tuple[str, int, float | None, float | None, float]]:
        """Return (class, rows, precision, recall, F1) for each class, the mean, and accuracy."""
        right, rows, claimed = (
            self.confusion.diagonal(),
            self.confusion.sum(1),
            self.confusion.sum(0),
        )
        shares = np.array([right, right, 2 * right]) / np.maximum(
            [claimed, rows, claimed + rows], 1
        )
        total = int(rows.sum())
        return [
            *zip(self.classes, rows.tolist(), *shares.tolist(), strict=True),
            ("(macro average)", total, *shares.mean(axis=1).tolist()),
            ("(accuracy)", total, None, None, self.accuracy),
        ]


def cross_validate_baseline(model: Any, texts: list[str], labels: list[str]) -> Scores:
    """Score logistic regression with the folds, cleaner and class weights of an SVM."""
    baseline = LogisticRegression(preprocess=model.preprocess, class_weight=model.class_weight)
    data = validate(baseline, texts, labels, preprocess=model.preprocess)
    codes, folds = data.codes, data.folds(FOLDS, model.random_state)
    predicted = np.empty_like(codes)
    with progress("baseline", len(folds)) as advance:
        for train, test in folds:
            if len(set(codes[train])) == 1:
                predicted[test] = codes[train[0]]
            else:
                baseline.fit(take(texts, train), codes[train])
                predicted[test] = predict_with_confidence(baseline, take(texts, test)).labels
            advance(1)
    return Scores.of(labels, data.classes[predicted].tolist())
