import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict

from stringkernel import SVC, Kernel, SpectrumKernel, SubsequenceKernel, TunedSVC
from stringkernel.kernels.subsequence.exact import ExactOperator
from tests.samples import CountingKernel, texts, vectors
from tests.topics import TEST, TRAIN

FOLDS = StratifiedKFold(3)


@pytest.mark.parametrize(
    ("kernel", "decays", "cache_size"),
    [
        (SubsequenceKernel(), [0.3, 0.9], None),
        (SubsequenceKernel(), [0.5], 0.02),
        (SubsequenceKernel(normalize="total"), [1e-30, 0.5], None),
        (SubsequenceKernel(normalize=False, max_gap=1), [0.6], None),
    ],
    ids=["mean", "past memory", "total", "raw"],
)
def test_the_search_equals_a_grid_of_separate_fits(kernel, decays, cache_size):
    X, y = texts(90)
    costs, lengths = [3, 0.5], [1, 3, range(1, 4)]
    shared = {"cv": FOLDS, "scoring": "roc_auc"}
    options = {"length": lengths, "decay": decays, "cache_size": cache_size, "tol": 1e-7}
    ours = TunedSVC(kernel, costs, **options, **shared).fit(X, y)
    grid = {"C": costs, "kernel__decay": decays, "kernel__length": lengths}
    theirs = GridSearchCV(SVC(kernel, tol=1e-7), grid, **shared).fit(X, y)
    for key in ("mean_test_score", "std_test_score", "split2_test_score", "rank_test_score"):
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=1e-6)
    assert list(ours.best_params_.values()) == list(theirs.best_params_.values())
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)


def test_folds_costs_and_probabilities_share_one_gram():
    CountingKernel.work.clear()
    model = TunedSVC(CountingKernel(), probability=True, scoring="neg_log_loss").fit(*texts(100, 3))
    assert len(model.cv_results_["params"]) == 5
    assert CountingKernel.work["pairs"] == 100 * 101 // 2


def test_lengths_share_one_pass(monkeypatch):
    monkeypatch.setattr(ExactOperator, "gram", None)  # only grams_by_length is left
    model = TunedSVC(SubsequenceKernel(50), [1], length=[2, 3, (2, 4)]).fit(*texts())
    assert model.kernel_.length == model.best_params_["length"]


def test_the_automatic_kernel_can_be_tuned():
    model = TunedSVC(length=[2, range(1, 5)], C=[1, 10], cv=3).fit(*TRAIN)
    assert len(np.unique(model.cv_results_["mean_test_score"])) > 1
    assert model.score(*TEST) > 0.6
    assert model.explain(TEST[0][0]).has_evidence


def test_the_decay_that_finds_the_gaps_wins():
    """Both classes have the same pairs of neighbours: only "a.b" against "b.a" differs."""
    X = [f"{a}{gap}{b}" for gap in ("-", "--", "---") for a, b in ("ab", "ba")]
    X = [f"{'-' * k}-{text}-" + "-" for k in range(4) for text in X]
    y = [text.index("a") < text.index("b") for text in X]
    model = TunedSVC(SubsequenceKernel(2), [100], decay=[1e-9, 0.9], cv=3).fit(X, y)
    assert model.best_params_["decay"] == model.kernel_.decay == 0.9
    assert model.cv_results_["mean_test_score"][0] < 0.7 < model.best_score_


def test_cross_validated_predictions_are_the_best_settings():
    X, y = vectors(n_classes=3)
    model = TunedSVC(gamma=0.2, cv=FOLDS, tol=1e-7, class_weight="balanced")
    labels = model.fit_cross_validated(X, y)
    weights = dict(enumerate(model.class_weight_))
    best = SVC(C=model.best_params_["C"], gamma=0.2, tol=1e-7, class_weight=weights)
    assert_array_equal(labels, cross_val_predict(best, X, y, cv=FOLDS))
    assert model.best_score_ == pytest.approx((labels == y).mean())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C": []}, "at least one"),
        ({"C": [1, -1]}, "C must be"),
        ({"decay": [0.5, 2]}, "decay must be"),
        ({"length": [2, 0]}, "length must be"),
        ({"cv": 1}, "cv must be"),
        ({"scoring": "best"}, "scoring"),
        ({"scoring": "neg_log_loss"}, "probability=True"),
        ({"kernel": SubsequenceKernel(3, max_gap=0), "decay": [0.3, 0.7]}, "no effect"),
        ({"kernel": SubsequenceKernel(1) + SpectrumKernel(2), "decay": [0.3]}, "no effect"),
        ({"kernel": SubsequenceKernel(3, max_gap=1, counts="binary"), "decay": [1]}, "no effect"),
        ({"kernel": SpectrumKernel(2), "decay": [0.5]}, "no decay"),
        ({"kernel": SpectrumKernel(2, length_weights=[2]), "length": [2]}, "length_weights"),
    ],
    ids=str,
)
def test_bad_grids(options, message):
    with pytest.raises(ValueError, match=message):
        TunedSVC(**options).fit(*texts(30))


def test_a_warm_start_is_right_when_the_cost_is_on_the_diagonal():
    X, y = vectors(n_classes=3)
    options, costs = {"loss": "squared_hinge", "gamma": 0.2, "tol": 1e-7}, [0.03, 1, 30]
    shared = {"cv": FOLDS, "scoring": "f1_macro"}
    ours = TunedSVC(C=costs, **options, **shared).fit(X, y)
    theirs = GridSearchCV(SVC(**options), {"C": costs}, **shared).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


class Memorising(Kernel):
    """Writes each text that it was fitted on as its label, and any other as a constant."""

    uses_labels = True

    def fit(self, X, y=None, sample_weight=None):
        self.labels_ = dict(zip(X, map(str, y), strict=True))
        return self

    def prepare(self, texts, *, fit=False):
        return SpectrumKernel(1).prepare([self.labels_.get(text, "?") for text in texts])


def test_a_kernel_that_learns_from_labels_never_sees_those_of_a_held_out_fold():
    X, y = texts(60)[0], np.arange(60) % 2
    assert (SVC(Memorising()).fit_cross_validated(X, y) == y).mean() == 0.5
    assert TunedSVC(Memorising(), [1, 10]).fit(X, y).best_score_ == 0.5
