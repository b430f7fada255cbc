"""The baseline that ``train`` and ``demo`` show beside an SVM's cross-validated scores."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from stringkernel._typing import Floats, Indices
from stringkernel.baselines.logistic import LogisticRegression
from stringkernel.baselines.tfidf import NGrams
from stringkernel.evaluation.metrics import FOLDS, class_scores
from stringkernel.linear.terms import Terms
from stringkernel.runtime.progress import progress
from stringkernel.solver.linear import SparseRows
from stringkernel.validation.training_set import validate

# Logistic regression's time and memory grow as the classes times a weighted sum of the matrix's
# entries, columns and rows. Past MAX_WORK it would take longer than the model beside it.
COLUMN_WORK, ROW_WORK, MAX_WORK = 5, 20, 4e6


def _logistic(X: Any, codes: Indices, weights: Floats, queries: Any) -> Indices:
    if len(set(codes)) == 1:
        return codes[:1]
    return LogisticRegression(tol=1e-4).fit(X, codes, weights).predict(queries)


def _linear_svm(X: Any, codes: Indices, weights: Floats, queries: Any) -> Indices:
    classes, codes = np.unique(codes, return_inverse=True)  # a fold may lack a rare class
    svm = Terms(len(classes), (1.0,), "squared_hinge", bias=1.0, tol=0.1, max_epochs=100)
    pieces = svm.train(SparseRows.from_csr(X), codes, weights, [True])
    rows = SparseRows.from_csr(queries)
    scores = np.hstack([rows.dot(piece.coefs[0]) + piece.intercepts[0] for piece in pieces])
    return classes[(scores * [-1, 1] if len(classes) == 2 else scores).argmax(axis=1)]


def scores_beside_baseline(
    model: Any, texts: list[str], labels: list[str], held_out: list[str]
) -> tuple[str, list[tuple[Any, ...]]]:
    """Return the baseline's name, and the SVM's ``class_scores``, each with the baseline's F1.

    The baseline is a linear model on TF-IDF, with the SVM's folds, cleaner and class weights. The
    folds share the idf, which is learnt without labels.
    """
    options = {"preprocess": model.preprocess, "class_weight": model.class_weight}
    data = validate(BaseEstimator(), texts, labels, **options)
    X = NGrams(preprocess=None).fit_transform(data.X)
    work = (len(data.classes) - 1) * (X.nnz + COLUMN_WORK * X.shape[1] + ROW_WORK * X.shape[0])
    name, predict = (
        ("logistic regression", _logistic) if work <= MAX_WORK else ("a linear SVM", _linear_svm)
    )
    predicted, folds = np.empty_like(data.codes), data.folds(FOLDS, model.random_state)
    with progress("baseline", len(folds)) as advance:
        for train, test in folds:
            predicted[test] = predict(X[train], data.codes[train], data.weights[train], X[test])
            advance(1)
    ours, theirs = (class_scores(labels, p) for p in (held_out, data.classes[predicted].tolist()))
    return name, [(*row, other[-1]) for row, other in zip(ours, theirs, strict=True)]
