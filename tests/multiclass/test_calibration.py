import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss

from stringkernel import SVC, NuSVC
from stringkernel.multiclass.calibration import fit_temperature
from stringkernel.multiclass.strategies import choose_strategy
from stringkernel.selection.folds import make_folds
from tests.samples import CountingKernel, texts, vectors

STRATEGIES = pytest.mark.parametrize("multiclass", ["ovr", "ovo", "end"])


def test_a_known_temperature_is_recovered():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 3))
    codes = (softmax(scores / 0.4, axis=1).cumsum(axis=1) < rng.random((20_000, 1))).sum(axis=1)
    assert fit_temperature(scores, codes, np.ones(20_000)) == pytest.approx(0.4, rel=0.03)


def test_folds_share_each_class_evenly():
    codes = np.repeat([0, 1, 2], [23, 10, 1])
    folds = make_folds(5, codes, np.arange(34), np.arange(34), 0)
    counts = np.array([np.bincount(codes[test], minlength=3) for _, test in folds])
    assert counts.sum(axis=0).tolist() == [23, 10, 1]
    assert np.ptp(counts, axis=0).tolist() == [1, 0, 1]
    assert all(sorted([*train, *test]) == list(range(34)) for train, test in folds)


@STRATEGIES
@pytest.mark.parametrize("n_classes", [2, 3])
def test_probabilities_agree_with_predict_and_rival_scikit_learns(multiclass, n_classes):
    (X, y), (queries, truth) = vectors(400, n_classes), vectors(1500, n_classes, seed=1)
    model = SVC(multiclass=multiclass, probability=True).fit(X, y)
    shares = model.predict_proba(queries)
    assert_allclose(shares.sum(axis=1), 1)
    assert_array_equal(shares.argmax(axis=1), model.predict(queries))
    assert_array_equal(shares.argmax(axis=1), SVC(multiclass=multiclass).fit(X, y).predict(queries))
    rival = CalibratedClassifierCV(svm.SVC(), ensemble=False).fit(X, y)
    assert log_loss(truth, shares) < 1.05 * log_loss(truth, rival.predict_proba(queries))


def test_a_score_too_small_to_move_a_probability_still_wins():
    shares = choose_strategy("ovr", 2, 0).probabilities(np.array([[1e-20], [0]]), np.ones(1))
    assert shares.argmax(axis=1).tolist() == [1, 0]


def test_probabilities_follow_the_votes_when_they_form_a_cycle():
    strategy, scores = choose_strategy("ovo", 5, 0), np.random.default_rng(0).normal(size=(500, 10))
    shares = strategy.probabilities(scores, np.ones(1))
    assert_array_equal(shares.argmax(axis=1), strategy.class_scores(scores, None).argmax(axis=1))
    assert_allclose(shares.sum(axis=1), 1)


@STRATEGIES
@pytest.mark.parametrize("kind", [SVC, NuSVC])
@pytest.mark.parametrize("y", [[0, 1], [0, 1, 2], [0] * 20 + [1] * 2 + [2]])
def test_very_rare_classes(kind, multiclass, y):
    X = texts(len(y))[0]
    shares = kind(multiclass=multiclass, probability=True).fit(X, y).predict_proba(X)
    assert (shares > 0).all()
    assert_allclose(shares.sum(axis=1), 1)


@STRATEGIES
def test_no_kernel_value_is_computed_twice(multiclass):
    CountingKernel.work.clear()
    NuSVC(0.3, CountingKernel(), multiclass=multiclass, probability=True).fit(*texts(100, 3))
    assert CountingKernel.work["pairs"] == 100 * 101 // 2


def test_probabilities_must_be_asked_for_before_the_fit():
    X, y = vectors()
    model = SVC().fit(X, y)
    assert not hasattr(model, "predict_proba")
    with pytest.raises(ValueError, match="fit it again"):
        model.set_params(probability=True).predict_proba(X)
