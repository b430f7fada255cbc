import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

from stringkernel import SVC, SVR, NuSVC, OneClassSVM, SpectrumKernel, SubsequenceKernel, base
from stringkernel.base import NoEvidenceWarning
from tests.samples import CountingKernel, gram, texts, vectors
from tests.topics import TEST, TRAIN

TIGHT = {"kernel": "precomputed", "tol": 1e-8}


def test_one_against_the_rest_is_scikit_learns():
    K, y = gram(n_classes=4)
    wanted = OneVsRestClassifier(svm.SVC(**TIGHT)).fit(K, y).decision_function(K)
    assert_allclose(SVC(**TIGHT).fit(K, y).decision_function(K), wanted, atol=1e-4)


@pytest.mark.parametrize("shape", ["ovr", "ovo"])
def test_one_against_one_is_scikit_learns(shape):
    K, y = gram(n_classes=5)
    options = {"decision_function_shape": shape, "class_weight": "balanced", **TIGHT}
    ours, theirs = SVC(multiclass="ovo", **options).fit(K, y), svm.SVC(**options).fit(K, y)
    assert_allclose(ours.decision_function(K), theirs.decision_function(K), atol=1e-4)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert_allclose(ours.class_weight_, theirs.class_weight_)


@pytest.mark.parametrize("multiclass", ["ovr", "ovo", "end"])
def test_each_strategy_learns_real_sentences(multiclass):
    assert SVC(multiclass=multiclass).fit(*TRAIN).score(*TEST) > 0.6


def test_many_machines_score_from_kernel_values():
    X, y = texts(80)[0], np.arange(80) % 16
    kernel, options = SpectrumKernel(2), {"multiclass": "ovo", "decision_function_shape": "ovo"}
    wanted = SVC(**options, **TIGHT).fit(kernel(X), y).decision_function(kernel(X))
    found = SVC(kernel, tol=1e-8, **options).fit(X, y).decision_function(X)
    assert_allclose(found, wanted, atol=1e-4)


def test_texts_give_the_model_of_their_gram_matrix():
    (X, y), K = texts(n_classes=3), gram(n_classes=3)[0]
    found = SVC(SubsequenceKernel((2, 3)), tol=1e-8).fit(X, y).decision_function(X)
    assert_allclose(found, SVC(**TIGHT).fit(K, y).decision_function(K), atol=1e-4)


def test_rows_of_weight_zero_are_gone():
    X, y = ["zzzz", "qqqq", "aaaa", "aaab", "bbbb", "bbba"], [0, 1, 0, 0, 1, 1]
    model = SVC(SubsequenceKernel(2), C=10).fit(X, y, [0, 0, 1, 1, 1, 1])
    assert model.predict(X[2:]).tolist() == [0, 0, 1, 1]
    assert [X[row] for row in model.support_] == model.support_vectors_


def test_a_class_of_weight_zero_is_gone():
    K, y = gram(n_classes=3)
    kept = np.flatnonzero(y != 1)
    model = SVC(class_weight={1: 0}, **TIGHT).fit(K, y)
    alone = SVC(**TIGHT).fit(K[np.ix_(kept, kept)], y[kept])
    assert model.classes_.tolist() == [0, 2]
    assert_allclose(model.decision_function(K), alone.decision_function(K[:, kept]), atol=1e-6)


def test_prediction_meets_only_the_support_texts():
    X = [letter * 12 + "cdefgh"[: k % 7] + "x" * (k // 7) for k in range(50) for letter in "ab"]
    model = SVC(CountingKernel(), C=10).fit(X, [0, 1] * 50)
    CountingKernel.work.clear()
    model.predict(["aaab"])
    assert CountingKernel.work["pairs"] == len(model.support_) < 50
    assert CountingKernel.work["encoded"] == 1
    stored = pickle.dumps(model)
    assert {text for text in X if bytes([len(text)]) + text.encode() in stored} == set(
        model.support_vectors_
    )


def test_queries_are_scored_in_batches(monkeypatch):
    X, y = texts()
    model = SVC(CountingKernel()).fit(X, y)
    whole = model.decision_function(X)
    monkeypatch.setattr(base, "QUERY_SYMBOLS", 100)
    CountingKernel.work.clear()
    with pytest.warns(NoEvidenceWarning, match="row 120:"):
        assert_allclose(model.decision_function([*X, ""])[:-1], whole)
    assert CountingKernel.work["largest"] <= 8 * 10 * len(model.support_)


def test_short_queries_have_no_evidence():
    model = SVC(SubsequenceKernel(3)).fit(*texts())
    queries = ["", "abcd", "ab", " \u200b "]
    with pytest.warns(NoEvidenceWarning, match="rows 0, 2, 3"):
        assert model.decision_function(queries)[0] == model.intercept_[0]
    assert model.has_evidence(queries).tolist() == [False, True, False, False]
    assert model.predict([]).shape == (0,)
    with pytest.raises(ValueError, match="every training text is empty or too short"):
        SVC(SubsequenceKernel(3)).fit(["ab", ""], [0, 1])


@pytest.mark.parametrize("C", [1, 1e9])
def test_the_same_text_under_two_labels(C):
    model = SVC(SubsequenceKernel(2), C).fit(["abab", "abab", "cccc", "dddd"], [0, 1, 0, 1])
    assert model.predict(["cccc", "dddd"]).tolist() == [0, 1]


def test_nu_bounds_the_share_of_training_rows_that_are_novelties():
    X = texts()[0]
    model = OneClassSVM(SubsequenceKernel(2), nu=0.3).fit(X)
    assert 0 < (model.predict(X) == -1).mean() <= 0.3 <= len(model.support_) / len(X)


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
def test_a_regression_without_support_vectors_is_constant():
    X = texts(10)[0]
    assert_allclose(SVR().fit(X, np.full(10, 3.0)).predict(X), 3)


@pytest.mark.parametrize("model", [SVC(**TIGHT), NuSVC(multiclass="ovo", **TIGHT)])
def test_cross_validated_predictions_equal_separate_fits(model):
    K, y = gram(n_classes=3)
    folds = KFold(4, shuffle=True, random_state=0)
    assert_array_equal(
        model.fit_cross_validated(K, y, cv=folds), cross_val_predict(model, K, y, cv=folds)
    )


def test_cross_validation_covers_rows_of_weight_zero_and_classes_of_one_row():
    X, y = vectors()
    y[-1] = 7
    model = SVC()
    labels = model.fit_cross_validated(X, y, np.arange(120) >= 10)
    assert_array_equal(labels[:10], model.predict(X[:10]))
    assert labels[-1] != 7
    with pytest.raises(ValueError, match="exactly once"):
        model.fit_cross_validated(X, y, cv=[(np.arange(60), np.arange(60, 120))])
