import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_predict, cross_val_score

import stringkernel as sk
from stringkernel.selection.folds import join_groups
from stringkernel.validation.training_set import validate
from tests.topics import topic_texts

pytestmark = pytest.mark.filterwarnings("error")

# Each group writes on a topic of its own, and its label is a coin's.
TEXTS, GROUPS = topic_texts(range(40), 6)
LABELS = np.repeat(np.random.default_rng(0).permutation(40) % 2, 6)
KERNEL = sk.SpectrumKernel(1, unit="word")


@pytest.mark.parametrize("model", [sk.SVC(), sk.TunedSVC(KERNEL), sk.NuSVC(kernel=KERNEL)], ids=str)
def test_groups_keep_a_score_honest(model):
    assert np.mean(model.fit_cross_validated(TEXTS, LABELS) == LABELS) > 0.9
    assert np.mean(model.fit_cross_validated(TEXTS, LABELS, groups=GROUPS) == LABELS) < 0.65


def test_groups_keep_the_default_models_probabilities_honest():
    strangers = topic_texts(range(40), 2, seed=1)[0]
    model = sk.SVC(probability=True)
    assert model.fit(TEXTS, LABELS).predict_proba(strangers).max(axis=1).mean() > 0.85
    model.fit(TEXTS, LABELS, groups=GROUPS)
    assert model.predict_proba(strangers).max(axis=1).mean() < 0.7


def test_compare_takes_groups():
    result = sk.compare(TEXTS, LABELS, groups=GROUPS, models=["centroid"], verbose=False)
    assert result["centroid"]["accuracy"] < 0.65


def test_a_splitter_gets_the_groups():
    cv, model = GroupKFold(4), sk.SVC(KERNEL, C=1)
    groups = np.repeat(np.arange(40), 6)
    tuned = sk.TunedSVC(KERNEL, C=[1], cv=cv).fit(TEXTS, LABELS, groups=groups)
    wanted = cross_val_score(model, TEXTS, LABELS, groups=groups, cv=cv).mean()
    assert tuned.best_score_ == pytest.approx(wanted, abs=0.01)


def test_regression_is_cross_validated_as_scikit_learn_does():
    model, y = sk.SVR(KERNEL, C=1, tol=1e-6), np.random.default_rng(0).normal(size=len(TEXTS))
    folds = list(GroupKFold(3).split(TEXTS, y, GROUPS))
    wanted = cross_val_predict(model, TEXTS, y, cv=folds)
    assert_allclose(model.fit_cross_validated(TEXTS, y, cv=folds), wanted, atol=1e-4)
    assert_allclose(model.predict(TEXTS), clone(model).fit(TEXTS, y).predict(TEXTS), atol=1e-4)


def test_copies_join_their_groups_and_a_blank_group_is_a_row_alone():
    texts, groups = list("abbcdefg"), [1, 1, "x", "x", None, None, np.nan, ""]
    found = validate(sk.SVC(), texts, [0, 1] * 4, groups=groups).groups
    assert len(set(found[:4])) == 1
    assert len(set(found)) == 5


def test_joined_groups_are_the_connected_ones():
    for seed in range(20):
        first, second = np.random.default_rng(seed).integers(25, size=(2, 30))
        linked = (first == first[:, None]) | (second == second[:, None])
        joined = join_groups(first, second)
        reached = np.linalg.matrix_power(linked.astype(float), 30) > 0
        assert ((joined == joined[:, None]) == reached).all()


@pytest.mark.parametrize(
    ("groups", "message"),
    [(["one"] * 240, "in one group"), (GROUPS[1:], "inconsistent"), ("site", "one group for each")],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        sk.SVC().fit_cross_validated(TEXTS, LABELS, groups=groups)


@pytest.mark.parametrize("model", [sk.SVC(), sk.TunedSVC(KERNEL), sk.NuSVC(kernel=KERNEL)], ids=str)
def test_routed_groups_need_no_request(model):
    given = {"X": TEXTS, "y": LABELS, "cv": GroupKFold(2), "params": {"groups": GROUPS}}
    wanted = cross_val_score(model, groups=GROUPS, **given)
    with config_context(enable_metadata_routing=True):
        assert_allclose(cross_val_score(model, **given), wanted)
