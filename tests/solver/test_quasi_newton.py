from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from stringkernel import (
    SVC,
    SVR,
    GappedKmerKernel,
    NuSVC,
    OneClassSVM,
    SpectrumKernel,
    SubsequenceKernel,
    TunedSVC,
)
from stringkernel.solver import gram as grams
from stringkernel.solver.solve import solve
from stringkernel.svm import problems

N_ROWS = 400
KERNEL = GappedKmerKernel(7, 5, 2)


class Products:
    """A matrix that counts its products, and rounds them as an operator would."""

    has_fast_matvec = True

    def __init__(self, K, gram_seconds=1e9):
        self.K, self.seconds, self.count = K, gram_seconds, 0

    def __len__(self):
        return len(self.K)

    def diagonal(self):
        return self.K.diagonal().copy()

    def multiply(self, rows, coef, columns, dtype):
        self.count += 1
        return (self.K[:, rows].astype(dtype) @ coef.astype(dtype))[columns].astype(float)

    def feature_matrices(self):
        return None

    def matvec_seconds(self):
        return 1.0

    def gram_seconds(self):
        return self.seconds

    def subset(self, rows):
        assert self.seconds < 1e9, "kernel values were computed"
        return Products(self.K[np.ix_(rows, rows)], self.seconds)

    def gram(self, dtype):
        return self.K.astype(dtype, order="C")


@cache
def matrix(kind):
    """Return a Gram matrix and signs."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, 40 if kind == "low rank" else 600))
    X = X / np.arange(1, 1 + X.shape[1]) ** 0.5 + 0.1
    signs = np.sign(X[:, :20].sum(axis=1) - 2 + rng.normal(size=N_ROWS))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    if kind == "duplicates":
        X[:60] = X[60:120]
    if kind == "empty rows":
        X[:20] = 0
    if kind == "unnormalised":
        X *= 10 ** rng.uniform(-0.5, 1.5, (N_ROWS, 1))
    return X @ X.T, signs


def pose(name, signs, C=1.0):
    rng, rows = np.random.default_rng(1), np.arange(len(signs))
    weights, fold = rng.uniform(0.3, 2, len(signs)), rng.permutation(rows)[: 3 * len(rows) // 4]
    return {
        "hinge": problems.hinge(rows, signs, C * weights),
        "fold": problems.hinge(fold, signs[fold], C * weights[fold]),
        "squared hinge": problems.squared_hinge(rows, signs, C * weights),
        "nu": problems.nu_classification(rows[signs < 0], rows[signs > 0], weights, 0.7, 0.8),
        "regression": problems.regression(rows, signs + weights, C * weights, 0.2),
        "one class": problems.one_class(weights, 0.3),
    }[name]


POSED = ["hinge", "fold", "squared hinge", "nu", "regression", "one class"]


def by_products(K, posed, tolerance, warm=(), dtype=np.float32, **options):
    gram = grams.MatrixFreeGram(operator := Products(K, **options), 1e9, dtype)
    return solve(gram, posed, [tolerance] * len(posed), -1, warm), operator.count


def assert_optimal(K, solution, tolerance):
    problem, coef = solution.problem, solution.coef
    products = K[np.ix_(problem.rows, problem.rows)] @ coef
    assert_allclose(solution.products, products, atol=tolerance / 10)
    gradient = problem.linear - products - problem.diagonal_shift * coef
    assert ((problem.lower <= coef) & (coef <= problem.upper)).all()
    for group in problem.groups:
        assert_allclose(coef[group].sum(), problem.start[group].sum(), atol=1e-9)
        top = gradient[group][(coef < problem.upper)[group]].max()
        assert top - gradient[group][(coef > problem.lower)[group]].min() < 1.1 * tolerance


@pytest.mark.parametrize("name", POSED)
@pytest.mark.parametrize("kind", ["plain", "low rank", "duplicates", "empty rows", "unnormalised"])
def test_float32_products_reach_the_float64_optimum_of_smo(kind, name):
    K, signs = matrix(kind)
    problem = pose(name, signs)
    (found,), _ = by_products(K, [problem], 1e-8)
    (wanted,) = solve(grams.StoredGram(Products(K), 0, K), [problem], [1e-8])
    assert_optimal(K, found, 1e-8)
    assert_allclose(found.products, wanted.products, atol=1e-4)


@pytest.mark.parametrize("C", [1e-4, 0.1, 1, 100])
@pytest.mark.parametrize("name", POSED)
def test_few_products_are_needed(name, C):
    K, signs = matrix("plain")
    (solution,), count = by_products(K, [pose(name, signs, C)], 1e-3)
    assert_optimal(K, solution, 1e-3)
    assert count <= (60 if C <= 1 else 90)


def test_many_steep_directions_do_not_keep_variables_off_their_bounds():
    rng = np.random.default_rng(0)
    topics = rng.integers(60, size=1500)  # more than the model holds
    K = 0.7 * (topics == topics[:, None]) * np.outer(*[rng.uniform(0.5, 1, 1500)] * 2)
    np.fill_diagonal(K, 1)
    signs = np.sign(topics % 2 - 0.5 + 0.3 * rng.normal(size=1500))
    (solution,), count = by_products(K, [pose("hinge", signs)], 1e-3)
    assert_optimal(K, solution, 1e-3)
    assert count <= 60


def test_several_problems_are_solved_as_if_alone_and_a_warm_start_saves_products():
    K, signs = matrix("plain")
    posed = [pose(name, signs) for name in POSED]
    rough, _ = by_products(K, posed, 1e-3)
    assert_allclose(rough[3].coef, by_products(K, posed[3:4], 1e-3)[0][0].coef, atol=1e-9)
    warm, count = by_products(K, posed, 1e-6, rough)
    assert count < 0.8 * by_products(K, posed, 1e-6)[1]
    for solution in warm:
        assert_optimal(K, solution, 1e-6)


@pytest.mark.parametrize("name", POSED)
@pytest.mark.parametrize("noise", [2e-4, 0.03], ids=["slightly", "badly"])
def test_an_indefinite_matrix_ends_at_a_kkt_point(noise, name):
    K, signs = matrix("low rank")
    upper = np.triu(np.random.default_rng(0).normal(size=K.shape), 1)
    K = K + noise * (upper + upper.T)
    assert np.linalg.eigvalsh(K)[0] < -30 * noise
    (solution,), count = by_products(K, [pose(name, signs, 0.2)], 1e-4)
    assert_optimal(K, solution, 1e-4)
    assert count < 1000


def test_an_unbounded_problem_is_an_error_on_either_route():
    K, signs = matrix("plain")
    K = K - 0.5 * np.eye(N_ROWS)
    with pytest.raises(ValueError, match="kernel is indefinite"):
        by_products(K, [pose("squared hinge", signs, 100)], 1e-3)
    with pytest.raises(ValueError, match="kernel is indefinite"):
        SVC("precomputed", 100, loss="squared_hinge").fit(K, signs)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_the_kernel_does_not_matter(scale):
    K, signs = matrix("plain")
    (plain,), _ = by_products(K, [pose("hinge", signs)], 1e-8)
    (scaled,), _ = by_products(K * scale, [pose("hinge", signs, 1 / scale)], 1e-8, dtype=float)
    assert_allclose(scaled.products, plain.products, atol=1e-6)


def test_a_tolerance_below_rounding_ends():
    K, signs = matrix("plain")
    (solution,), count = by_products(K, [pose("hinge", signs)], 1e-300)
    assert_optimal(K, solution, 1e-11)
    assert count < 300


def test_smo_takes_over_once_the_products_have_cost_as_much():
    K, signs = matrix("low rank")
    problem = pose("hinge", signs, 1000)
    (solution,), count = by_products(K, [problem], 1e-3, dtype=float, gram_seconds=30)
    assert_optimal(K, solution, 1e-3)
    assert count < 40 < by_products(K, [problem], 1e-3, dtype=float)[1] / 3


def sequences(n_rows=N_ROWS, n_classes=2):
    """Return random DNA, most of which holds its class's motif. One is too short for a window."""
    rng = np.random.default_rng(0)
    y, motifs = rng.integers(n_classes, size=n_rows), ["GATAAGGC", "TTGACGTC", "CCACCAGG"]
    X = ["".join(rng.choice(list("ACGT"), rng.integers(30, 60))) for _ in y]
    X = [x[:9] + motifs[c] * (rng.random() < 0.7) + x[9:] for x, c in zip(X, y, strict=True)]
    return ["ACG", *X[1:]], y


@pytest.fixture
def no_kernel_values(monkeypatch):
    monkeypatch.setattr(grams, "NEGLIGIBLE_SECONDS", 0)
    monkeypatch.setattr(type(KERNEL.prepare(["ACGT"])), "gram_seconds", lambda _: 1e9)
    monkeypatch.setattr(grams.ComputedGram, "restrict", None)
    monkeypatch.setattr(grams.StoredGram, "__init__", None)


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
@pytest.mark.usefixtures("no_kernel_values")
@pytest.mark.parametrize(
    "kernel",
    [KERNEL, GappedKmerKernel(7, 5, 2, weighting="counts", normalize=False), 0.5 * KERNEL + KERNEL],
    ids=["plain", "unnormalised", "sum"],
)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SVC", {"C": 3, "class_weight": {0: 0.5, 1: 2}}),
        ("NuSVC", {"nu": 0.5}),
        ("SVR", {"C": 2, "epsilon": 0.2}),
        ("OneClassSVM", {"nu": 0.3}),
    ],
)
def test_every_machine_scores_dna_as_scikit_learn_does(kernel, name, options):
    (X, y), ours = sequences(), {k.__name__: k for k in (SVC, NuSVC, SVR, OneClassSVM)}[name]
    K = kernel(X)
    wanted = scores(getattr(svm, name)(kernel="precomputed", tol=1e-8, **options).fit(K, y), K)
    found = scores(ours(kernel=kernel, tol=1e-7, **options).fit(X, y), X)
    assert_allclose(found, wanted, atol=1e-4 * abs(wanted).max())


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
@pytest.mark.parametrize(
    "model",
    [
        SVC(KERNEL, 1, loss="squared_hinge", probability=True),
        SVC(KERNEL, 1, multiclass="ovo"),
        SVC(GappedKmerKernel(7, 4, 2, weighting="full"), 0.1),
        TunedSVC(KERNEL, [0.03, 1, 3], cv=3),
    ],
    ids=["folds", "pairs of classes", "full", "warm starts"],
)
def test_classes_and_folds_match_a_stored_matrix_on_any_threads(model, monkeypatch, request):
    (X, y), model = sequences(300, 3), clone(model).set_params(tol=1e-6)
    monkeypatch.setattr(grams, "NEGLIGIBLE_SECONDS", 1e9)
    wanted = model.fit(X, y).decision_function(X)
    request.getfixturevalue("no_kernel_values")
    one, three = (clone(model).set_params(n_jobs=n).fit(X, y) for n in (1, 3))
    assert_array_equal(one.dual_coef_, three.dual_coef_)
    assert_allclose(one.decision_function(X), wanted, atol=1e-4)


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
def test_a_sum_with_a_kernel_that_gives_no_estimates():
    (X, y), kernel = sequences(), KERNEL + SpectrumKernel(4)
    stored, free = (SVC(kernel, 1, tol=1e-6, cache_size=size).fit(X, y) for size in (None, 0.1))
    assert_allclose(free.decision_function(X), stored.decision_function(X), atol=1e-4)


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
@pytest.mark.usefixtures("no_kernel_values")
def test_the_iteration_cap_counts_steps():
    with pytest.warns(ConvergenceWarning, match="after 3 iterations"):
        model = SVC(KERNEL, 1, max_iter=3).fit(*sequences())
    assert model.score(*sequences()) > 0.7


def test_a_matrix_is_stored_only_if_that_costs_less_than_the_products():
    X = sequences(3000)[0]
    many, few = (GappedKmerKernel().prepare(some) for some in (X, X[:50]))
    assert isinstance(grams.choose_gram(few, None), grams.StoredGram)
    assert isinstance(grams.choose_gram(many, None), grams.MatrixFreeGram)
    assert isinstance(grams.choose_gram(many, None, n_problems=1000), grams.StoredGram)
    assert isinstance(grams.choose_gram(many, 1, n_problems=1000), grams.MatrixFreeGram)


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
@pytest.mark.parametrize(
    "options",
    [{}, {"normalize": False, "decay": 0.3}, {"normalize": "total"}, {"idf": "symbol"}],
    ids=str,
)
def test_dense_features_give_the_subsequence_kernels_own_svm(options, monkeypatch, request):
    (X, y), kernel = sequences(), SubsequenceKernel((2, 4), **options)
    K = clone(kernel).fit(X)(X)
    wanted = svm.SVC(kernel="precomputed", tol=1e-8).fit(K, y).decision_function(K)
    monkeypatch.setattr(type(kernel.prepare(X, fit=True)), "gram_seconds", lambda _: 1e9)
    request.getfixturevalue("no_kernel_values")
    assert_allclose(SVC(kernel, 1, tol=1e-7).fit(X, y).decision_function(X), wanted, atol=1e-3)


def test_dense_features_are_kept_only_if_they_fit_and_save_time():
    def kind(X, cache_size=None, n_problems=1, **options):
        operator = SubsequenceKernel(3, **options).prepare(X)
        return type(grams.choose_gram(operator, cache_size, n_problems))

    X = sequences(5000)[0]
    assert kind(X) is grams.DenseFeatureGram
    assert kind(X[:200]) is kind(X, n_problems=50) is grams.StoredGram
    assert kind(X, cache_size=2) is kind(X, cache_size=10, algorithm="dp") is grams.CachedGram
