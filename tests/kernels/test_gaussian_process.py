import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import WhiteKernel
from sklearn.model_selection import GridSearchCV

import stringkernel as sk
from stringkernel import GaussianProcessKernel, SpectrumKernel, SubsequenceKernel
from tests import oracles

X = oracles.random_texts(np.random.default_rng(0), 10, 10, "cCO")
DNA = oracles.random_texts(np.random.default_rng(0), 10, 30, "ACGT", shortest=20)


def enumerated_slope(length, decay, **options):
    """Differentiate by the decay's logarithm. Enumeration may step above a decay of 1."""
    k = [oracles.kernel(X, X, length, decay * np.exp(n * 1e-4), **options) for n in (-2, -1, 1, 2)]
    return (k[0] - 8 * k[1] + 8 * k[2] - k[3]) / 12e-4


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("decay", [0.001, 0.6, 1.0])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"normalize": "total", "length_weights": (1, 3)},
        {"normalize": False},
        {"idf": "symbol"},
        {"max_gap": 2, "counts": "log", "idf": "subsequence"},
    ],
    ids=str,
)
def test_values_and_gradients_equal_enumeration(options, decay, dtype):
    inner = SubsequenceKernel((2, 3), decay, dtype=dtype, **options).fit(X)
    values, gradient = clone(GaussianProcessKernel(inner, 3.0))(X, eval_gradient=True)
    expected = 3 * oracles.kernel(X, X, (2, 3), decay, fitted_on=X, **options)
    slope = 3 * enumerated_slope((2, 3), decay, fitted_on=X, **options)
    assert_allclose(values, expected, rtol=1e-10)
    assert_allclose(gradient, np.dstack([slope, expected]), rtol=1e-7, atol=1e-7)


def test_the_gradient_on_long_texts_has_its_closed_form(isa):
    spans = np.arange(2, 301)
    for decay in (0.9, 1.0):
        kernel = GaussianProcessKernel(SubsequenceKernel(2, decay, normalize=False))
        terms = (301 - spans) * decay**spans
        slope = kernel(["a" * 300], eval_gradient=True)[1][0, 0, 0]
        assert slope == pytest.approx(2 * terms.sum() * (terms @ spans), rel=1e-6)


def test_each_part_has_its_own_decay_even_if_they_are_one_object():
    part = SubsequenceKernel(2, 0.7)
    kernel = GaussianProcessKernel(part + SpectrumKernel(1) + 0.5 * part)
    names = [each.name for each in kernel.hyperparameters]
    assert names == ["kernel__k1__k1__decay", "kernel__k2__kernel__decay", "scale"]
    slope = enumerated_slope(2, 0.7)
    assert_allclose(kernel(X, None, True)[1][..., :2], np.dstack([slope, slope / 2]), atol=1e-7)
    kernel.theta = np.log([0.2, 0.3, 4])
    assert_allclose(np.exp(kernel.theta), [0.2, 0.3, 4])
    assert part.decay == 0.7


@pytest.mark.parametrize(
    "inner",
    [
        SpectrumKernel(2),
        SubsequenceKernel(3, max_gap=0),
        sk.GappedKmerKernel(5, 3, 2),
        sk.NGramKernel(),
        sk.AutoKernel(),
    ],
    ids=str,
)
def test_a_kernel_without_a_decay_has_only_a_scale(inner):
    kernel = clone(GaussianProcessKernel(inner.fit(DNA), 2.0))
    values, gradient = kernel(DNA, eval_gradient=True)
    assert values.dtype == np.float64
    assert_allclose(values, 2 * inner(DNA), atol=1e-5)
    assert_array_equal(gradient, values[..., None])
    assert_allclose(kernel(DNA[:3], DNA), values[:3], atol=1e-5)
    assert_allclose(kernel.diag(DNA), values.diagonal())


@pytest.mark.parametrize(
    ("fixed", "free"), [(["decay"], [1]), (["scale"], [0]), (["decay", "scale"], [])]
)
def test_fixed_hyperparameters_are_left_out(fixed, free):
    whole = GaussianProcessKernel(SubsequenceKernel(2), 2.0)
    kernel = clone(whole).set_params(**{f"{name}_bounds": "fixed" for name in fixed})
    assert_array_equal(kernel.theta, np.log([0.5, 2])[free])
    assert kernel.bounds.tolist() == np.log([[1e-3, 1], [1e-5, 1e5]])[free].tolist()
    assert_array_equal(kernel(X, None, True)[1], whole(X, None, True)[1][..., free])


def test_copies_are_equal_and_independent():
    kernel = GaussianProcessKernel(SubsequenceKernel((2, 3), idf="symbol").fit(X)) + WhiteKernel()
    for copy in (clone(kernel), pickle.loads(pickle.dumps(kernel))):
        assert copy == kernel
        assert_array_equal(copy(X), kernel(X))
        assert copy.set_params(k1__kernel__decay=0.9) != kernel
        assert (copy.k1.kernel.decay, kernel.get_params()["k1__kernel__decay"]) == (0.9, 0.5)
    assert GaussianProcessKernel(clone(kernel.k1.kernel).fit(X[:3])) != kernel.k1


def test_the_likelihoods_gradient_holds_in_sums_and_products():
    curved = GaussianProcessKernel(sk.RBFKernel(SubsequenceKernel(2)), scale_bounds="fixed")
    kernel = 2.0 * curved * GaussianProcessKernel(SubsequenceKernel(3, 0.8)) + WhiteKernel(0.1)
    model = GaussianProcessRegressor(kernel, optimizer=None).fit(X, np.arange(10))
    likelihood, theta = model.log_marginal_likelihood, kernel.theta
    slopes = [(likelihood(theta + h) - likelihood(theta - h)) / 2e-5 for h in 1e-5 * np.eye(5)]
    assert_allclose(likelihood(theta, eval_gradient=True)[1], slopes, atol=1e-6)


def test_a_regressor_finds_the_decay_behind_its_targets():
    rng = np.random.default_rng(0)
    texts = oracles.random_texts(rng, 160, 14, "cCONH", shortest=6)
    y = np.linalg.cholesky(4 * SubsequenceKernel(3, 0.8)(texts) + 0.01 * np.eye(160))
    y = y @ rng.normal(size=160)
    kernel = GaussianProcessKernel(SubsequenceKernel(3, 0.2)) + WhiteKernel()
    model = GaussianProcessRegressor(kernel).fit(texts[:130], y[:130])
    assert model.kernel_.k1.kernel.decay == pytest.approx(0.8, abs=0.07)
    assert kernel.k1.kernel.decay == 0.2
    mean, std = pickle.loads(pickle.dumps(model)).predict(texts[130:], return_std=True)
    assert 0.6 < np.std((y[130:] - mean) / std) < 1.5
    assert_allclose(model.predict(texts[130:], return_cov=True)[1].diagonal(), std**2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("form", [list, lambda texts: np.fromiter(map(list, texts), object)])
def test_a_classifier_in_a_grid_search_tells_cases_apart(n_classes, form):
    motifs = ["CCC", "ccc", "CcC"][:n_classes]
    texts = form(["O" * k + motif + "N" for k in range(6) for motif in motifs])
    kernel = GaussianProcessKernel(SubsequenceKernel(1))
    grid = {"kernel__kernel__length": [2, 3]}
    search = GridSearchCV(GaussianProcessClassifier(kernel), grid, cv=2, error_score="raise")
    search.fit(texts, motifs * 6)
    assert search.predict(form(["O" + motif for motif in motifs])).tolist() == motifs


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"kernel": "auto"}, TypeError, "kernel must be a kernel"),
        ({"kernel": SubsequenceKernel(idf="symbol")}, NotFittedError, r"kernel\.fit\(texts\)"),
        ({"scale": -1}, ValueError, "scale must be"),
        ({"decay_bounds": (0.1, 2)}, ValueError, r"decay_bounds must be a number in \[0.1, 1\]"),
        ({"scale_bounds": "free"}, ValueError, "scale_bounds must be a pair"),
    ],
)
def test_bad_parameters(options, error, message):
    kernel = GaussianProcessKernel(**{"kernel": SubsequenceKernel(2)} | options)
    with pytest.raises(error, match=message):
        GaussianProcessRegressor(kernel).fit(X, np.arange(10))


def test_bad_calls():
    kernel = GaussianProcessKernel(SubsequenceKernel(2))
    with pytest.raises(ValueError, match="only when Y is None"):
        kernel(X, X, eval_gradient=True)
    with pytest.raises(ValueError, match="an entry for each"):
        kernel.theta = np.zeros(3)
