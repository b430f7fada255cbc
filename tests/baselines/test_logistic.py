import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn import linear_model
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer

from stringkernel import LogisticRegression, logistic, sigmoid
from stringkernel.baselines import tfidf as features
from tests.topics import TEST, TRAIN

GATE, AND = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]


def textbook(init, steps):
    model = LogisticRegression(
        "absolute", solver="gd", learning_rate=0.5, max_iter=steps, init=init
    )
    return model.fit(GATE, AND)


def vectors(n_classes):
    return make_classification(80, 6, n_informative=4, n_classes=n_classes, random_state=0)


@pytest.mark.parametrize(
    ("steps", "theta", "loss"),
    [(1000, [-13.22, 8.70, 8.70], 0.0367), (10_000, [-20.34, 13.45, 13.45], 0.00344)],
)
def test_textbook_and_gate(steps, theta, loss):
    model = textbook([0.5, 0.5, 0.5], steps)
    assert [*model.intercept_, *model.coef_[0]] == pytest.approx(theta, abs=0.01)
    assert model.loss_ == pytest.approx(loss, rel=2e-3)
    assert len(model.loss_curve_) == model.n_iter_ == steps


def test_textbook_stalls_from_a_bad_start():
    model = textbook([-1, -1, -1], 10_000)
    assert model.loss_ == pytest.approx(1.0002, abs=5e-5)
    assert model.predict(GATE).tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("solver", ["auto", "irls", "lbfgs", "gd"])
@pytest.mark.parametrize("init", [None, [-1, -1, -1], [30, -30, 5]])
def test_log_loss_learns_the_gate_from_any_start(solver, init):
    model = LogisticRegression(solver=solver, init=init, max_iter=5000).fit(GATE, AND)
    expected = linear_model.LogisticRegression(C=10, tol=1e-10).fit(GATE, AND)
    assert model.predict(GATE).tolist() == AND
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=2e-3)
    assert (np.diff(model.loss_curve_) <= 1e-12).all()


@pytest.mark.parametrize("solver", ["newton", "lbfgs"])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_equals_scikit_learn(solver, n_classes, form):
    X, y = vectors(n_classes)
    weights, options = np.arange(80) % 3, {"C": 2, "class_weight": {0: 3}, "tol": 1e-8}
    model = LogisticRegression(solver=solver, **options).fit(form(X), y, weights)
    expected = linear_model.LogisticRegression(solver="newton-cg", **options).fit(X, y, weights)
    np.testing.assert_allclose(model.predict_proba(form(X)), expected.predict_proba(X), atol=1e-5)


def test_units_and_origin_of_features_do_not_matter():
    X, y = vectors(3)
    moved = X * [1e6, 1, 1, 1e3, 1, 1] + 1.7e9
    expected = LogisticRegression(C=1e6).fit(X, y).predict_proba(X)
    model = LogisticRegression(C=1e6).fit(moved, y)
    np.testing.assert_allclose(model.predict_proba(moved), expected, atol=2e-3)


def test_absolute_loss_takes_each_class_against_the_rest():
    X, y = vectors(3)
    model = LogisticRegression("absolute", max_iter=20).fit(X, y)
    alone = LogisticRegression("absolute", max_iter=20).fit(X, y == 2)
    np.testing.assert_allclose(model.decision_function(X)[:, 2], alone.decision_function(X))
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_texts():
    model = LogisticRegression().fit(*TRAIN)
    words = TfidfVectorizer(sublinear_tf=True).fit(TRAIN[0])
    rival = linear_model.LogisticRegression(C=10).fit(words.transform(TRAIN[0]), TRAIN[1])
    assert model.score(*TEST) > rival.score(words.transform(TEST[0]), TEST[1]) - 0.04
    shouted = model.decision_function([text.upper() for text in TEST[0]])
    np.testing.assert_array_equal(shouted, model.decision_function(TEST[0]))
    np.testing.assert_array_equal(model.decision_function([""])[0], model.intercept_)
    assert model.predict_proba([]).shape == (0, 4)


def test_a_large_vocabulary_keeps_shared_features_only(monkeypatch):
    monkeypatch.setattr(features, "FEW_FEATURES", 3)
    ngrams = features.NGrams().fit(["a b c x", "a b c y"])
    assert set(ngrams.get_feature_names_out()) == {"a", "b", "c", "a b", "b c"}
    assert ngrams.transform(["a x unseen"]).data.tolist() == [1.0]


@pytest.mark.parametrize("form", [str, str.encode, list])
def test_sequences_without_words(form):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("ACGT"), 20)) + "GGGGGG" * (n % 2) for n in range(80)]
    texts, labels = list(map(form, texts)), np.arange(80) % 2
    assert LogisticRegression().fit(texts[:40], labels[:40]).score(texts[40:], labels[40:]) > 0.85


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "hinge"},
        {"solver": "sag"},
        {"solver": "lbfgs", "loss": "absolute"},
        {"C": 0},
        {"learning_rate": -1},
        {"learning_rate": 1e6, "solver": "gd"},
        {"max_iter": 0},
        {"init": [0, 0]},
        {"preprocess": "none"},
    ],
)
def test_bad_parameters(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        LogisticRegression(**options).fit(GATE, AND)


@pytest.mark.parametrize("solver", ["newton", "lbfgs", "gd"])
def test_warns_when_steps_run_out(solver):
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        LogisticRegression(solver=solver, max_iter=1).fit(GATE, AND)


@pytest.mark.filterwarnings("error")
def test_curves_do_not_overflow():
    assert sigmoid(np.log(3)) == pytest.approx(0.75)
    assert logistic([-1e308, 1, 1e308], 4, 10, 1).tolist() == [0, 2, 4]


@pytest.mark.parametrize(("texts", "labels"), [([], []), (["", " "], [0, 1])])
def test_nothing_to_learn_from(texts, labels):
    with pytest.raises(ValueError, match="to learn from"):
        LogisticRegression().fit(texts, labels)
