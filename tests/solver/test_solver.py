import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning

from stringkernel import SVC, SVR, NuSVC, OneClassSVM, RBFKernel, SubsequenceKernel
from tests.samples import gram, texts, vectors

TIGHT = {"kernel": "precomputed", "tol": 1e-8}


def coefficients(model, n_rows):
    coef = np.zeros(n_rows)
    coef[model.support_] = model.dual_coef_[0]
    return coef


@pytest.mark.parametrize("C", [0.1, 1, 100])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_objective_and_scores_are_libsvms(isa, C, dtype):
    K, y = gram(400)
    K = K.astype(dtype)
    ours, theirs = SVC(C=C, **TIGHT).fit(K, y), svm.SVC(C=C, **TIGHT).fit(K, y)
    a, b = coefficients(ours, 400), coefficients(theirs, 400)
    assert_allclose(abs(a).sum() - a @ K @ a / 2, abs(b).sum() - b @ K @ b / 2, rtol=1e-6)
    assert_allclose(ours.decision_function(K), theirs.decision_function(K), atol=1e-4)


@pytest.mark.parametrize("n_rows", [2, 3, 7, 8, 9, 15, 16, 17, 33, 64, 65, 127, 128, 129, 300])
def test_the_optimality_conditions_hold_around_every_lane_boundary(isa, n_rows):
    K, y = gram(n_rows, seed=n_rows)
    y[:2] = 0, 1
    weights = np.random.default_rng(0).uniform(0.2, 3, n_rows)
    model = SVC(C=2, **TIGHT).fit(K, y, weights)
    signs, coef = 2 * y - 1, coefficients(model, n_rows)
    alpha, margins = signs * coef, signs * model.decision_function(K)
    assert abs(coef.sum()) < 1e-10
    assert ((alpha >= 0) & (alpha <= 2 * weights)).all()
    assert (margins[alpha < 2 * weights] > 1 - 1e-8).all()
    assert (margins[alpha > 0] < 1 + 1e-8).all()


@pytest.mark.parametrize("C", [0.1, 100])
def test_the_squared_hinge_is_a_hard_margin_on_a_shifted_diagonal(isa, C):
    K, y = gram(300)
    weights = np.random.default_rng(0).uniform(0.2, 3, 300)
    wanted = svm.SVC(C=1e9, **TIGHT).fit(K + np.diag(0.5 / (C * weights)), y).decision_function(K)
    found = SVC(C=C, loss="squared_hinge", **TIGHT).fit(K, y, weights).decision_function(K)
    assert_allclose(found, wanted, atol=1e-4)


@pytest.mark.parametrize("kernel", ["precomputed", "linear", "poly", "rbf"])
@pytest.mark.parametrize(
    ("ours", "theirs", "options"),
    [
        (SVC, svm.SVC, {"C": 3, "class_weight": {0: 0.5, 1: 2}}),
        (NuSVC, svm.NuSVC, {"nu": 0.75}),
        (SVR, svm.SVR, {"C": 2, "epsilon": 0.2}),
        (OneClassSVM, svm.OneClassSVM, {"nu": 0.3}),
    ],
)
def test_every_machine_scores_as_scikit_learn_does(kernel, ours, theirs, options):
    X, y = gram() if kernel == "precomputed" else vectors()
    X = X if kernel == "precomputed" else X + 0.5  # a linear one-class SVM must not hold the origin
    options = {**options, "kernel": kernel, "coef0": 0.5, "tol": 1e-8}
    method = "predict" if ours is SVR else "decision_function"
    found, wanted = (getattr(kind(**options).fit(X, y), method)(X) for kind in (ours, theirs))
    assert_allclose(found, wanted, atol=1e-3)


@pytest.mark.parametrize("cache_size", [None, 0.1])
def test_results_do_not_depend_on_threads(cache_size):
    X, y = texts(400, 3)
    one, three = (
        SVC(SubsequenceKernel(3), probability=True, cache_size=cache_size, n_jobs=n).fit(X, y)
        for n in (1, 3)
    )
    assert_array_equal(one.dual_coef_, three.dual_coef_)
    assert_array_equal(one.temperature_, three.temperature_)


@pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, OneClassSVM])
def test_the_iteration_cap_warns_and_leaves_a_usable_model(kind):
    X, y = vectors()
    with pytest.warns(ConvergenceWarning, match="after 3 iterations"):
        model = kind(max_iter=3).fit(X, y)
    assert model.n_iter_ == 3
    assert np.isfinite(model.predict(X)).all()


def test_a_tolerance_below_rounding_ends():
    K, y = gram()
    exact, tight = SVC("precomputed", tol=1e-300).fit(K, y), SVC(**TIGHT).fit(K, y)
    assert exact.n_iter_ < 100_000
    assert_allclose(exact.decision_function(K), tight.decision_function(K), atol=1e-6)


@pytest.mark.parametrize("scale", [1e-200, 1e-40, 1e40, 1e200])
def test_the_scale_of_the_kernel_does_not_matter(scale):
    K, y = gram()
    for plain, scaled in [
        (SVC(C=5, **TIGHT), SVC(C=5 / scale, **TIGHT)),
        (NuSVC(**TIGHT), NuSVC(**TIGHT)),
    ]:
        found = scaled.fit(K * scale, y).decision_function(K * scale)
        assert_allclose(found, plain.fit(K, y).decision_function(K), atol=1e-5)
    inside = OneClassSVM("precomputed").fit(K * scale, None).decision_function(K * scale) / scale
    assert_allclose(inside, OneClassSVM(**TIGHT).fit(K).decision_function(K), atol=1e-2)


@pytest.mark.parametrize(
    ("kernel", "C"),
    [
        (SubsequenceKernel(3, decay=1e-10, normalize=False), 1e60),
        (RBFKernel(SubsequenceKernel(2), gamma=1e-7), 1e7),
    ],
    ids=["range", "precision"],
)
def test_values_that_float32_cannot_hold(kernel, C):
    X, y = texts()
    K = kernel(X)
    centred = (K - K.mean()) * C  # the same problem, in numbers that suit LIBSVM
    wanted = svm.SVC(**TIGHT).fit(centred, y).decision_function(centred)
    assert_allclose(SVC(kernel, C, tol=1e-6).fit(X, y).decision_function(X), wanted, atol=1e-3)


@pytest.mark.parametrize("kind", [NuSVC, OneClassSVM])
def test_a_kernel_that_is_constant_in_float32(kind):
    X, y = texts()
    kernel = RBFKernel(SubsequenceKernel(2), gamma=1e-9)
    wanted = kind(nu=0.5, **TIGHT).fit(kernel(X), y).decision_function(kernel(X))
    found = kind(nu=0.5, kernel=kernel).fit(X, y).decision_function(X)
    assert_allclose(found, wanted, atol=0.01 * abs(wanted).max())


@pytest.mark.parametrize(("kernel", "offset"), [("linear", 1e4), ("rbf", 1e9)])
def test_vectors_far_from_the_origin(kernel, offset):
    X, y = vectors()
    near = SVC(kernel, tol=1e-6).fit(X, y).decision_function(X)
    far = SVC(kernel, tol=1e-6).fit(X + offset, y).decision_function(X + offset)
    assert_allclose(far, near, atol=1e-3)


def test_a_cost_beyond_float64_warns():
    X, y = texts(40)
    with pytest.warns(ConvergenceWarning, match="lost in rounding"):
        SVC(SubsequenceKernel(2), 1e20).fit([*X, X[0]], [*y, 1 - y[0]])


def test_an_indefinite_matrix_ends():
    noise = np.random.default_rng(0).normal(size=(60, 60))
    K = noise + noise.T
    assert np.isfinite(SVC("precomputed").fit(K, np.arange(60) % 2).decision_function(K)).all()


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
@pytest.mark.parametrize("size", [(300, 2), (1000, 3)], ids=["calling thread", "workers"])
def test_ctrl_c_stops_an_endless_fit(size):
    X, y = vectors(*size)
    K = X @ X.T
    timer = threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        SVC("precomputed", 1e12, max_iter=10**9).fit(K, y)
    timer.join()
    assert SVC("precomputed").fit(K, y).score(K, y) > 0.65
