import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import PredefinedSplit

import stringkernel as sk
from stringkernel.evaluation.baseline import scores_beside_baseline
from tests.oracles import random_texts
from tests.samples import texts

NOISE = random_texts(np.random.default_rng(0), 100, 40, "abcdefghijklmnop   ", shortest=30)
COPIES = NOISE + [text.upper() for text in NOISE] + [f" {text} " for text in NOISE]
CHANCE = np.tile(np.random.default_rng(1).choice(["x", "y"], 100), 3)
CALIBRATED = sk.SVC(sk.SpectrumKernel(4), probability=True)


@pytest.mark.parametrize(
    "accuracy",
    [
        lambda X, y: np.mean(sk.SVC().fit_cross_validated(X, y) == y),
        lambda X, y: sk.TunedSVC().fit(X, y).best_score_,
        lambda X, y: sk.compare(X, y, models="SVM", verbose=False)["SVM"]["accuracy"],
        lambda X, y: scores_beside_baseline(sk.SVC(), X, y.tolist(), y.tolist())[1][-1][-1],
        lambda X, y: np.mean(CALIBRATED.fit(X, y).predict_proba(X).max(axis=1)),
    ],
    ids=["cross-validated", "tuned", "compare", "baseline", "probabilities"],
)
def test_copies_of_texts_with_random_labels_score_no_better_than_chance(accuracy):
    assert accuracy(COPIES, CHANCE) < 0.7


def test_texts_that_are_all_equal_can_still_be_calibrated():
    model = sk.SVC(probability=True).fit(["same"] * 4, [0, 1, 0, 1])
    assert_allclose(model.predict_proba(["same"]), 0.5, atol=0.1)


MASK = np.arange(60) % 3 > 0


@pytest.mark.parametrize(
    "cv", [[(MASK, ~MASK)], [(MASK.tolist(), np.flatnonzero(~MASK))], PredefinedSplit(MASK - 1)]
)
@pytest.mark.parametrize("n_idle", [0, 2])
def test_given_folds_score_as_separate_fits_do(cv, n_idle):
    (X, y), weights = texts(60), (np.arange(60) >= n_idle).astype(float)
    kernel = sk.SubsequenceKernel(2)
    ours = sk.TunedSVC(kernel, [1, 5], cv=cv).fit(X, y, weights)
    train, test = next(iter(cv.split() if hasattr(cv, "split") else cv))
    train, test = (np.setdiff1d(np.arange(60)[rows], range(n_idle)) for rows in (train, test))
    wanted = [
        sk.SVC(kernel, C).fit(np.array(X)[train], y[train]).score(np.array(X)[test], y[test])
        for C in (1, 5)
    ]
    assert_allclose(ours.cv_results_["mean_test_score"], wanted)
