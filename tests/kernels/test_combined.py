import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from stringkernel import (
    Kernel,
    Nystroem,
    PolynomialKernel,
    RBFKernel,
    SpectrumKernel,
    SubsequenceKernel,
)
from tests import oracles

X = oracles.random_texts(np.random.default_rng(0), 25, 8)
EXACT, SPECTRUM = SubsequenceKernel([2, 3]), SpectrumKernel(2, idf="subsequence")
A = oracles.kernel(X, X, [2, 3])
B = oracles.kernel(X, X, 2, 1.0, max_gap=0, idf="subsequence", fitted_on=X)


def radial(gram, gamma):
    return np.exp(-gamma * (gram.diagonal()[:, None] + gram.diagonal() - 2 * gram))


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (EXACT + 0.5 * SPECTRUM, A + B / 2),
        (sum([EXACT, SPECTRUM, EXACT]) * 2, 4 * A + 2 * B),
        (np.float64(3) * EXACT, 3 * A),
        (PolynomialKernel(EXACT + SPECTRUM, 3, 0.5), (A + B + 0.5) ** 3),
        (RBFKernel(EXACT, 0.7), radial(A, 0.7)),
        (SPECTRUM + 2 * RBFKernel(SPECTRUM, 2), B + 2 * radial(B, 2)),
    ],
)
def test_combinations_follow_their_formulas(kernel, expected):
    kernel = pickle.loads(pickle.dumps(clone(kernel).fit(X)))
    gram = kernel(X)
    assert_allclose(gram, expected, rtol=1e-12)
    assert_array_equal(gram, gram.T)
    assert np.linalg.eigvalsh(gram).min() > -1e-10
    assert_allclose(kernel(X[:7], X[3:]), expected[:7, 3:], rtol=1e-12)
    assert_allclose(kernel.diag(X), expected.diagonal(), rtol=1e-12)
    operator, coef = kernel.prepare(X).subset(np.arange(5, 25)).detach(), np.ones((20, 1))
    assert_allclose(operator.matvec(coef)(operator.encode(X)), expected[:, 5:] @ coef, rtol=1e-12)


def test_a_sum_splits_its_score_and_a_curve_its_rise_from_no_match():
    coef = np.linspace(-1, 2, len(X))
    operator = clone(EXACT + 3 * SPECTRUM).prepare(X, fit=True)
    assert operator.attributor(coef)(X[0]).sum() == pytest.approx((A + 3 * B)[0] @ coef)
    curve = PolynomialKernel(EXACT, degree=2, coef0=3).prepare(X)
    assert curve.baseline(coef, X[0]) == pytest.approx(9 * coef.sum())
    assert curve.attributor(coef)(X[0]).sum() == pytest.approx(((A[0] + 3) ** 2 - 9) @ coef)


def test_nested_parameters():
    kernel = clone(RBFKernel(EXACT + SPECTRUM)).set_params(kernel__k1__decay=0.25)
    assert kernel.kernel.k1.decay == 0.25


@pytest.mark.parametrize(
    ("kernel", "error", "message"),
    [
        (-1 * EXACT, ValueError, "factor must be"),
        (PolynomialKernel(EXACT, 1.5), ValueError, "degree must be"),
        (PolynomialKernel(EXACT, coef0=-1), ValueError, "coef0 must be"),
        (PolynomialKernel(EXACT, 5000), OverflowError, "lower the degree"),
        (1e40 * SubsequenceKernel(2, dtype="float32"), OverflowError, "beyond float32"),
        (1e30 * (1e30 * SpectrumKernel(2, dtype="float32")), OverflowError, "beyond float32"),
        (1e308 * EXACT + 1e308 * EXACT, OverflowError, "beyond float64"),
        (RBFKernel(EXACT, 0), ValueError, "gamma must be"),
        (RBFKernel("linear"), TypeError, "kernel must be a kernel"),
    ],
)
def test_what_would_not_be_a_kernel_is_refused(kernel, error, message):
    for call in (kernel, kernel.diag):
        with pytest.raises(error, match=message):
            call(X)


class LabelKernel(Kernel):
    uses_labels = True

    def fit(self, X, y=None, sample_weight=None):
        self.seen_ = X, y, sample_weight
        return self

    def prepare(self, texts, *, fit=False):
        return EXACT.prepare(texts)


def test_combinations_hand_labels_and_weights_to_their_parts():
    part, y, weights = LabelKernel(), np.arange(len(X)) % 2, np.ones(len(X))
    kernel = clone(SPECTRUM) + 2 * RBFKernel(PolynomialKernel(part))
    assert kernel.uses_labels
    assert not (SPECTRUM + 2 * RBFKernel(EXACT)).uses_labels
    kernel.fit(iter(X), y, weights)
    assert part.seen_ == (X, y, weights)
    assert_allclose(kernel(X), B + 2 * radial((A + 1) ** 2, 1), rtol=1e-12)
    assert Nystroem(part).fit(X, y).kernel_.seen_[1] is y
