"""The linear solver alone, beside scikit-learn (LIBLINEAR): one thread, the same TF-IDF rows."""

from functools import lru_cache

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from bench.corpora import data_folder, generate, load
from stringkernel.runtime.threads import thread_limit
from stringkernel.solver.linear import BATCH_WIDTH, SparseRows, solve_linear

WORDS = {"ngram_range": (1, 2)}
CHARACTERS = {"analyzer": "char", "ngram_range": (1, 5)}

# The features of each corpus, and the rows, mean characters and classes of its generated stand-in.
CORPORA = {
    "vntc10_full": (WORDS, (33_759, 2236, 10)),
    "banking77": (WORDS, (10_003, 60, 77)),
    "surnames": (CHARACTERS, (11_887, 7, 18)),
    "vsfc_sentiment": (CHARACTERS, (11_426, 59, 3)),
    "mr": (CHARACTERS, (7108, 115, 2)),
    "generated1000": (WORDS, (20_000, 150, 1000)),
}
LIBLINEAR_TOL = 0.1  # its own default, which is much faster than scikit-learn's and as accurate


@lru_cache(maxsize=1)
def features(corpus):
    """Return the rows and labels to train on, then those of the fifth that is held out."""
    options, shape = CORPORA[corpus]
    is_real = data_folder() and not corpus.startswith("generated")
    texts, labels = load(corpus) if is_real else generate(*shape)
    X = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **options).fit_transform(texts)
    y = np.unique(labels, return_inverse=True)[1]
    is_held_out = np.arange(len(y)) % 5 == 0
    return X[~is_held_out], y[~is_held_out], X[is_held_out], y[is_held_out]


def signs(y, classes):
    return np.where(y[:, None] == classes, np.float32(1), np.float32(-1))


def train(matrix, y, classes, loss):
    """Yield the solutions of one class against the rest, a batch of classes at a time."""
    X = SparseRows.from_csr(matrix)
    for first in range(0, len(classes), BATCH_WIDTH):
        with thread_limit(1):
            solution = solve_linear(X, signs(y, classes[first : first + BATCH_WIDTH]), loss=loss)
        yield solution


def assess(machines, X, y, classes, loss, held_out):
    """Return the sum of the machines' objectives, and their classes for the held-out rows."""
    penalty, scores, held_out_scores = 0, [], []
    for coef, intercept in machines:
        penalty += (np.square(coef).sum(dtype=float) + np.square(intercept).sum()) / 2
        scores.append(X @ coef + intercept)
        held_out_scores.append(held_out @ coef + intercept)
    slack = np.maximum(1 - signs(y, classes) * np.hstack(scores), 0)
    objective = penalty + np.sum(slack if loss == "hinge" else slack**2, dtype=float)
    found = np.hstack(held_out_scores)
    return objective, found.argmax(axis=1) if len(classes) > 1 else found[:, 0] > 0


@pytest.mark.parametrize("loss", ["squared_hinge", "hinge"])
@pytest.mark.parametrize(
    ("corpus", "n_classes"),
    [("vntc10_full", 2), *((corpus, shape[2]) for corpus, (_, shape) in CORPORA.items())],
)
def test_one_against_the_rest(race, report, corpus, n_classes, loss):
    X, y, held_out, truth = features(corpus)
    y, truth, doubles = y % n_classes, truth % n_classes, X.astype(np.float64)
    classes = np.arange(n_classes) if n_classes > 2 else np.array([1])
    rival = LinearSVC(loss=loss, tol=LIBLINEAR_TOL, dual=True, random_state=0).fit(doubles, y)

    def assessed(machines):
        objective, found = assess(machines, X, y, classes, loss, held_out)
        return objective, np.mean(found == truth)

    ours = assessed((each.coef, each.intercept) for each in train(X, y, classes, loss))
    theirs = assessed([(rival.coef_.T, rival.intercept_)])
    report("objective ÷ LIBLINEAR's", ours[0] / theirs[0], at_most=1.01)
    report("accuracy lost", theirs[1] - ours[1], at_most=0.005)
    race(
        lambda: [each.converged for each in train(X, y, classes, loss)],
        lambda: rival.fit(doubles, y),
        "LIBLINEAR",
        at_least=5 if n_classes >= 10 else 1,
        rival_rounds=1 if X.nnz * n_classes > 1e8 else 3,
    )


@pytest.mark.parametrize("n_outputs", [1, 10, BATCH_WIDTH])
def test_scores(race, n_outputs):
    matrix = features("vsfc_sentiment")[0]
    X, rows = SparseRows.from_csr(matrix), np.arange(0, matrix.shape[0], 3)
    coef = np.random.default_rng(0).random((X.n_features, n_outputs), np.float32)
    np.testing.assert_allclose(X.dot(coef, rows), matrix[rows] @ coef, rtol=1e-4)
    with thread_limit(1):
        race(lambda: X.dot(coef, rows), lambda: matrix[rows] @ coef, "SciPy", rounds=20)
