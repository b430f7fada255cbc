"""What any of our text models says of some texts, from one pass over them."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats
from stringkernel.base import NoEvidenceWarning
from stringkernel.multiclass.decision import THRESHOLD
from stringkernel.svm.classifier import SupportVectorClassifier
from stringkernel.text.inputs import Text
from stringkernel.validation.label_sets import as_lists


class Answers(NamedTuple):
    """The matrices have a row for each text and a column for each class, if there are any."""

    labels: list[Any]  # the best classes, the lists of accepted labels, or numbers
    confidence: Floats  # each class's own probability or score, as ``confidence_name`` says
    scores: Floats  # by which the classes rank
    is_accepted: NDArray[np.bool_]
    margins: Floats  # how far each text is from getting another answer
    has_evidence: NDArray[np.bool_]

    @property
    def is_unsure(self) -> NDArray[np.bool_]:
        """Marks the texts that no class accepts."""
        return (self.is_accepted.sum(axis=1) == 0) & bool(self.is_accepted.shape[1])


def confidence_name(model: Any) -> str:
    """Return "probability" if the model offers one, or else "score"."""
    return "probability" if hasattr(model, "predict_proba") else "score"


def _lead(scores: Floats) -> Floats:
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return first - second


def _svm_answers(model: Any, texts: list[Text], threshold: float | None) -> Answers:
    (scores, has_evidence), rule = model._scores_and_evidence(texts), model._rule()
    is_accepted = rule.accepts(scores, threshold) & has_evidence[:, None]
    if hasattr(model, "predict_proba"):
        confidence = rule.accept_proba(scores) * has_evidence[:, None]
    else:
        confidence = rule.class_scores(scores)
    ranking = logits = rule.logits(scores)
    if model.multilabel_:
        labels, margins = as_lists(model.classes_, is_accepted), np.abs(logits).min(axis=1)
    else:
        labels, margins, ranking = rule.predict(scores), _lead(logits), rule.class_scores(scores)
    return Answers(labels.tolist(), confidence, ranking, is_accepted, margins, has_evidence)


def _class_confidence(model: Any, texts: list[Text]) -> Floats:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(texts)
    scores = model.decision_function(texts)
    return scores[:, None] * [-1, 1] if scores.ndim == 1 else scores


def answer(model: Any, texts: list[Any], threshold: float | None = None) -> Answers:
    """Return a model's answers. A class accepts a text from the probability ``threshold``."""
    if isinstance(model, SupportVectorClassifier):
        return _svm_answers(model, texts, threshold)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", NoEvidenceWarning)
        confidence, margins = np.empty((len(texts), 0)), np.zeros(len(texts))
        if texts and hasattr(model, "classes_"):
            confidence = _class_confidence(model, texts)
            labels, margins = model.classes_[confidence.argmax(axis=1)].tolist(), _lead(confidence)
        else:
            labels = model.predict(texts).tolist() if texts else []
    is_doubted = caught and hasattr(model, "has_evidence")
    has_evidence = model.has_evidence(texts) if is_doubted else np.ones(len(texts), bool)
    scores = confidence
    least: Any = confidence.max(axis=1, keepdims=True, initial=-np.inf)  # the best class
    if hasattr(model, "predict_proba"):
        least = THRESHOLD if threshold is None else threshold
        confidence = confidence * has_evidence[:, None]
    is_accepted = (confidence >= least) & has_evidence[:, None]
    return Answers(labels, confidence, scores, is_accepted, margins, has_evidence)
