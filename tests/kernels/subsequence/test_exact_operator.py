import numpy as np
import pytest
from numpy.testing import assert_allclose

from stringkernel import SubsequenceKernel
from stringkernel.kernels.subsequence import dp, planner
from tests import oracles
from tests.oracles import random_texts


@pytest.mark.parametrize("algorithm", ["dp", "features"])
def test_grams_by_length_are_the_terms_of_the_gram(algorithm):
    X = random_texts(np.random.default_rng(0), 30, 9)
    planes = SubsequenceKernel([1, 2, 4], algorithm=algorithm).prepare(X).grams_by_length()
    assert_allclose(planes, [oracles.kernel(X, X, n) / 3 for n in (1, 2, 4)], rtol=1e-12)


@pytest.mark.parametrize("idf", [None, "symbol"])
def test_primal_weights_score_like_the_kernel(idf):
    rng = np.random.default_rng(1)
    X, queries = random_texts(rng, 200, 50), [*random_texts(rng, 5, 30, "abcd"), ""]
    operator = SubsequenceKernel([2, 3], idf=idf).prepare(X, fit=True)
    coef, rows = rng.normal(size=(200, 2)), operator.encode(queries)
    assert planner.plan_primal(operator.texts, 2) is not None
    assert_allclose(operator.matvec(coef)(rows), operator.against(rows) @ coef, atol=1e-12)


@pytest.mark.parametrize("lengths", [[1], [3], [1, 2, 4], [2, 5], [6]])
def test_attribution_shares_each_occurrence_among_its_positions(isa, lengths):
    rng = np.random.default_rng(2)
    X, query, coef = random_texts(rng, 11, 9), "abcabbcad", rng.normal(size=11)
    options = {"idf": "symbol", "fitted_on": X}
    expected = np.zeros(len(query))
    for n in lengths:
        values = oracles.features(query, n, 0.6, **options)
        counts = oracles.features(query, n, 0.6)
        for text, weight in zip(X, coef, strict=True):
            other = oracles.features(text, n, 0.6, **options)
            for at, u, share in oracles.occurrences(query, n, 0.6):
                term = values[u] * other.get(u, 0) * share * 0.6**n / counts[u]
                expected[list(at)] += weight * term / n
    operator = SubsequenceKernel(lengths, 0.6, normalize=False, idf="symbol").prepare(X, fit=True)
    assert_allclose(operator.attributor(coef)(query), expected, atol=1e-12)


def test_attribution_of_long_texts_sums_to_the_score_and_mirrors(isa):
    rng = np.random.default_rng(3)
    X, coef = random_texts(rng, 10, 150), rng.normal(size=10)
    query = random_texts(rng, 1, 470, shortest=470)[0]
    kernel = SubsequenceKernel(range(2, 6), 0.9)
    values = kernel.prepare(X).attributor(coef)(query)
    mirrored = kernel.prepare([x[::-1] for x in X]).attributor(coef)(query[::-1])
    assert values.sum() == pytest.approx(kernel([query], X)[0] @ coef, rel=1e-12)
    assert_allclose(values, mirrored[::-1], rtol=1e-9)


@pytest.mark.parametrize("idf", [None, "symbol"])
@pytest.mark.parametrize("lengths", [[1], [2, 3, 4], [1, 5], [8]], ids=str)
def test_attribution_in_strips_equals_that_in_batches(isa, lengths, idf):
    """A long text alone is cut into strips. Eight copies of it fill a batch."""
    rng = np.random.default_rng(5)
    for size, query_size in [(9, 40), (256, 64), (601, 450), (300, 9)]:
        text, query = (random_texts(rng, 1, n, shortest=n)[0] for n in (size, query_size))
        kernel = SubsequenceKernel(lengths, 0.95, idf=idf).fit(["a", "ab", "abc"])
        alone = kernel.prepare([text]).attributor(np.ones(1))(query)
        copies = kernel.prepare([text] * 8).attributor(np.full(8, 1 / 8))(query)
        assert_allclose(alone, copies, rtol=1e-11)
        assert alone.sum() == pytest.approx(kernel.pair(query, text), rel=1e-11)


def test_attribution_to_no_texts_is_zero():
    operator = SubsequenceKernel(2).prepare(["ab", "ba"])
    assert operator.attributor(np.zeros(2))("abc").tolist() == [0, 0, 0]


@pytest.mark.parametrize("idf", [None, "symbol"])
@pytest.mark.parametrize("decay", [1e-100, 1e-4, 1e-3, 0.5, 1.0])
@pytest.mark.parametrize("lengths", [[1], [2], [1, 2, 4], [5]], ids=str)
def test_primal_weights_attribute_like_the_dp(isa, monkeypatch, lengths, decay, idf):
    rng = np.random.default_rng(6)
    X, coef = random_texts(rng, 200, 50), rng.normal(size=(200, 2))
    queries = ["", *(random_texts(rng, 1, n, "aabbccd", n)[0] for n in (1, 2, 5, 32, 33, 300))]
    operator = SubsequenceKernel(lengths, decay, idf=idf).prepare(X, fit=True)
    expected = list(map(operator.attributor(coef[:, 1]), queries))
    operator.matvec(coef)
    assert_allclose(operator.attributor(-coef[:, 1])(queries[-1]), -expected[-1])
    monkeypatch.delattr(dp, "attributor")
    for query, values in zip(queries, expected, strict=True):
        assert_allclose(operator.attributor(coef[:, 1])(query), values, atol=1e-12)


@pytest.mark.parametrize("idf", [None, "symbol"])
def test_feature_weights_are_exact_and_the_greatest(idf):
    rng = np.random.default_rng(4)
    X, coef = random_texts(rng, 20, 10), rng.normal(size=20)
    expected = {}
    for text, weight in zip(X, coef, strict=True):
        for n in (2, 3):
            for u, value in oracles.features(text, n, 0.5, idf=idf, fitted_on=X).items():
                expected["".join(u)] = expected.get("".join(u), 0) + weight * value
    operator = SubsequenceKernel([2, 3], normalize=False, idf=idf).prepare(X, fit=True)
    top = sorted(expected, key=expected.get, reverse=True)[:4]
    assert operator.top_features(coef, 4) == pytest.approx({u: expected[u] for u in top})
