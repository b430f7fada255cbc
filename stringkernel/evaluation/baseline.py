"""The baseline that ``train`` and ``demo`` show beside an SVM's cross-validated scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, is_regressor
from sklearn.linear_model import Ridge

from stringkernel._typing import Indices
from stringkernel.baselines.logistic import LogisticRegression
from stringkernel.baselines.tfidf import NGrams
from stringkernel.evaluation.metrics import FOLDS, target_scores
from stringkernel.linear.terms import Terms
from stringkernel.runtime.progress import progress
from stringkernel.solver.linear import SparseRows
from stringkernel.validation.label_sets import as_lists
from stringkernel.validation.training_set import TrainingSet, validate

# Logistic regression's time and memory grow as the classes times a weighted sum of the matrix's
# entries, columns and rows. Past MAX_WORK it would take longer than the model beside it.
COLUMN_WORK, ROW_WORK, MAX_WORK = 5, 20, 4e6


def _logistic(data: TrainingSet, train: Indices, X: Any, queries: Any) -> NDArray[Any]:
    if len(set(labels := data.y[train])) == 1:
        return labels[:1].repeat(queries.shape[0])
    return LogisticRegression(tol=1e-4).fit(X, labels, data.weights[train]).predict(queries)


def _linear_svm(data: TrainingSet, train: Indices, X: Any, queries: Any) -> NDArray[Any]:
    classes, codes = np.unique(data.y[train], return_inverse=True)  # a fold may lack a rare class
    signs = data.label_sets.signs[classes] if data.label_sets else None
    n_classes = len(classes if signs is None else data.classes)
    svm = Terms(n_classes, (1.0,), "squared_hinge", 1.0, tol=0.1, max_epochs=100, signs=signs)
    pieces = svm.train(SparseRows.from_csr(X), codes, data.weights[train], [True])
    rows = SparseRows.from_csr(queries)
    scores = np.hstack([rows.dot(piece.coefs[0]) + piece.intercepts[0] for piece in pieces])
    if data.label_sets:
        return as_lists(data.classes, scores > 0)
    return classes[(scores * [-1, 1] if len(classes) == 2 else scores).argmax(axis=1)]


def _ridge(data: TrainingSet, train: Indices, X: Any, queries: Any) -> NDArray[Any]:
    return Ridge().fit(X, data.y[train]).predict(queries)


def scores_beside_baseline(
    model: Any,
    texts: list[str],
    y: list[Any],
    held_out: list[Any],
    groups: Any = None,
    n_folds: int = FOLDS,
) -> tuple[str, list[tuple[Any, ...]]]:
    """Return the baseline's name, and the SVM's ``target_scores``, each with the baseline's last.

    The baseline is a linear model on TF-IDF, with the SVM's folds, cleaner and class weights. The
    folds share the idf, which is learnt without labels.
    """
    options: Any = {"target": "numbers"}
    if not is_regressor(model):
        options = {"target": "labels or sets", "class_weight": model.class_weight}
    data = validate(
        BaseEstimator(), texts, y, preprocess=model.preprocess, groups=groups, **options
    )
    X = NGrams(preprocess=None).fit_transform(data.X)
    work = (len(data.classes) - 1) * (X.nnz + COLUMN_WORK * X.shape[1] + ROW_WORK * X.shape[0])
    if is_regressor(model):
        name, predict = "ridge regression", _ridge
    elif work <= MAX_WORK and not data.label_sets:
        name, predict = "logistic regression", _logistic
    else:
        name, predict = "a linear SVM", _linear_svm
    predicted = np.empty(len(data), object)
    folds = data.folds(n_folds, getattr(model, "random_state", 0))
    with progress("baseline", len(folds)) as advance:
        for train, test in folds:
            predicted[test] = predict(data, train, X[train], X[test])
            advance(1)
    ours, theirs = (target_scores(y, each) for each in (held_out, predicted.tolist()))
    return name, [(*row, other[-1]) for row, other in zip(ours, theirs, strict=True)]
