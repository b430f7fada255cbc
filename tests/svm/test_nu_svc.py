import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import svm

from stringkernel import NuSVC, SubsequenceKernel
from tests.samples import CountingKernel, gram, texts, vectors

TIGHT = {"kernel": "precomputed", "tol": 1e-8}


def scores(model, K, y, weights=None):
    return model.fit(K, y, weights).decision_function(K)


def test_the_nus_of_a_single_nu_give_libsvms_model():
    K, y = gram()
    nus = {c: 0.4 * len(y) / (2 * (y == c).sum()) for c in (0, 1)}
    wanted = scores(svm.NuSVC(nu=0.4, **TIGHT), K, y)
    assert_allclose(scores(NuSVC(nus, **TIGHT), K, y), wanted, atol=1e-4)


@pytest.mark.parametrize("nus", [{0: 0.3, 1: 0.7}, {0: 0.6, 1: 0.25}])
def test_dual_nu_keeps_its_bounds_and_equals_an_svm_with_class_costs(nus):
    K, y = gram()
    model = NuSVC(nus, **TIGHT).fit(K, y)
    alpha, labels = abs(model.dual_coef_[0]), y[model.support_]
    costs = {c: alpha[labels == c].sum() / (nus[c] * (y == c).sum()) for c in nus}
    for c, nu in nus.items():
        at_bound = np.isclose(alpha[labels == c], costs[c]).sum()
        assert 0 < at_bound <= nu * (y == c).sum() <= model.n_support_[c]
    wanted = scores(svm.SVC(class_weight=costs, **TIGHT), K, y)
    assert_allclose(model.decision_function(K), wanted, atol=1e-4)


def test_a_side_of_several_classes_takes_their_weighted_mean():
    K, y = gram(n_classes=3)
    nus = np.array([0.3, 0.5, 0.8])
    found = scores(NuSVC(dict(enumerate(nus)), **TIGHT), K, y)
    for c in range(3):
        alone = NuSVC({False: nus[y[y != c]].mean(), True: nus[c]}, **TIGHT)
        assert_allclose(found[:, c], scores(alone, K, y == c), atol=1e-5)


def test_one_against_one_is_libsvms():
    K, y = gram(n_classes=3)
    wanted = scores(svm.NuSVC(nu=0.4, **TIGHT), K, y)
    assert_allclose(scores(NuSVC(0.4, multiclass="ovo", **TIGHT), K, y), wanted, atol=1e-4)


def test_an_infeasible_nu_is_refused_before_any_kernel_work():
    X, y = texts(30)[0], [0] * 28 + [1] * 2
    CountingKernel.work.clear()
    with pytest.raises(ValueError, match=r"0\.133.*per class"):
        NuSVC(0.5, CountingKernel()).fit(X, y)
    assert not CountingKernel.work
    for nu in ("balanced", 2 * 2 / 30, {0: 1, 1: 1}):
        assert np.isfinite(scores(NuSVC(nu, SubsequenceKernel(2), probability=True), X, y)).all()


def test_class_weight_changes_the_scores_or_is_refused():
    K, y = gram()
    weighted = scores(NuSVC(0.4, class_weight={1: 3}, **TIGHT), K, y)
    assert_allclose(weighted, scores(NuSVC(0.4, **TIGHT), K, y, 1 + 2 * y), atol=1e-6)
    assert abs(weighted - scores(NuSVC(0.4, **TIGHT), K, y)).max() > 0.1
    with pytest.raises(ValueError, match="class_weight needs a single number"):
        NuSVC(class_weight={1: 3}, **TIGHT).fit(K, y)


def test_no_margin_names_the_conflicting_rows():
    X, y = ["aaaa", "abab", "bbbb", "abab", "cccc", "dddd"], [0, 0, 1, 1, 0, 1]
    with pytest.raises(ValueError, match=r"no margin.*conflicting labels in rows 1, 3$"):
        NuSVC(0.2, SubsequenceKernel(2)).fit(X, y)
    assert NuSVC(1.0, SubsequenceKernel(2)).fit(X, y).predict(["cccc", "dddd"]).tolist() == [0, 1]


def test_the_default_nu_rises_until_there_is_a_margin():
    X, y = vectors(200)
    with pytest.raises(ValueError, match="no margin"):
        NuSVC({0: 0.2, 1: 0.2}, "linear").fit(X, y)
    with pytest.warns(UserWarning, match="rose to"):
        model = NuSVC(kernel="linear").fit(X, y)
    wanted = scores(NuSVC(dict(enumerate(model.nu_[0])), "linear"), X, y)
    assert_allclose(model.decision_function(X), wanted)
    assert model.score(X, y) > 0.75


def test_a_narrow_margin_is_solved_as_finely_as_it_needs():
    K, y = gram(200)
    found = scores(NuSVC(0.05, "precomputed"), K, y)
    assert_allclose(found, scores(NuSVC(0.05, **TIGHT), K, y), atol=0.05)


@pytest.mark.parametrize("nu", [0, 1.5, "auto", None, {0: 0.5}, {0: 0.5, 1: 0}])
def test_bad_nu(nu):
    with pytest.raises(ValueError, match="nu"):
        NuSVC(nu, "precomputed").fit(*gram(20))
