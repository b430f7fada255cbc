import math
import pickle
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stringkernel import SpectrumKernel, SubsequenceKernel, SubsequenceVectorizer
from stringkernel.features import counting
from stringkernel.runtime import threads
from tests import oracles

OPTIONS = list(
    product(["raw", "log", "binary"], [None, "symbol", "subsequence"], [True, "total", False])
)


def feature_products(kernel, X, Y):
    """Multiply the listed features with SciPy, for sizes that enumeration cannot reach."""
    columns = kernel.prepare(Y)
    rows = columns.encode(X)
    left, right = (
        operator.rows.as_matrix(rows.trie.end).astype(float) for operator in (rows, columns)
    )
    return (left @ right.T).toarray()


def zipf_tokens(rng, count, size):
    return [(6000 ** rng.random(n)).astype(int).tolist() for n in rng.integers(0, size, count)]


@pytest.mark.parametrize(("counts", "idf", "normalize"), OPTIONS)
def test_every_option_agrees_with_enumeration(counts, idf, normalize):
    rng = np.random.default_rng(OPTIONS.index((counts, idf, normalize)))
    fitted, Y, X = (oracles.random_texts(rng, 7, 9, a) for a in ("ab\0", "ab\0👍", "ab\0👍\ud800"))
    options = {
        "length": [4, 1, 2],
        "length_weights": [1, 0.5, 2],
        "decay": 0.6,
        "max_gap": int(rng.integers(4)),
        "counts": counts,
        "idf": idf,
        "normalize": normalize,
    }
    kernel = SubsequenceKernel(**options)
    gram = kernel.prepare(fitted, fit=True).gram()
    assert_allclose(gram, oracles.kernel(fitted, fitted, fitted_on=fitted, **options), rtol=1e-12)
    assert_allclose(kernel(X, Y), oracles.kernel(X, Y, fitted_on=fitted, **options), rtol=1e-12)
    expected = oracles.kernel(X, X, fitted_on=fitted, **options)
    assert_allclose(kernel(X), expected, rtol=1e-12)
    assert_allclose(kernel.diag(X), expected.diagonal(), rtol=1e-12)


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float64, 1e-12), (np.float32, 1e-4)])
@pytest.mark.parametrize("count", [1, 17, 128, 261])
def test_index_and_panels_agree_with_scipy(isa, dtype, rtol, count):
    rng = np.random.default_rng(count)
    X, Y = zipf_tokens(rng, 9, 300), zipf_tokens(rng, count, 900)
    kernel = SubsequenceKernel([1, 2], max_gap=2, dtype=dtype)
    gram = kernel(Y)
    assert gram.dtype == dtype
    assert_array_equal(gram, gram.T)
    assert np.linalg.eigvalsh(gram).min() > -rtol
    assert_allclose(gram, feature_products(kernel, Y, Y), rtol=rtol)
    assert_allclose(kernel(X, Y), feature_products(kernel, X, Y), rtol=rtol)


def test_threads_and_batches_change_nothing(monkeypatch):
    texts = oracles.random_texts(np.random.default_rng(0), 150, 200, "abcdefg")
    kernel = SubsequenceKernel(range(1, 5), max_gap=2, idf="subsequence", counts="log")
    whole = kernel.fit(texts)(texts)
    monkeypatch.setattr(counting, "SHARD_OCCURRENCES", 5000)
    monkeypatch.setattr(threads, "INLINE_SECONDS", 0)
    one, three = (kernel.set_params(n_jobs=n).fit(texts)(texts) for n in (1, 3))
    assert_array_equal(one, three)
    assert_allclose(one, whole, rtol=1e-12)


def test_spectrum_counts_ngrams_across_blocks():
    text = "abc" * 2000
    assert SpectrumKernel(3, normalize=False).pair(text, "abcab") == 2000 + 1999 + 1999
    assert SpectrumKernel(3, "binary", normalize=False).pair(text, "abcab") == 3


def test_long_subsequences_do_not_collide():
    start = "".join(map(chr, range(0x20000, 0x20000 + 49)))
    texts = [start + middle + start + "." for middle in "ab"]
    assert_allclose(SpectrumKernel(100)(texts), np.eye(2))


@pytest.mark.parametrize("max_gap", [12, 10**30])
def test_a_gap_as_long_as_the_text_gives_the_exact_kernel(max_gap):
    texts = oracles.random_texts(np.random.default_rng(1), 6, 12)
    expected = oracles.kernel(texts, texts, length=[2, 5])
    kernel = SubsequenceKernel([2, 5], max_gap=max_gap)
    assert_allclose(kernel.prepare(texts).gram(), expected, rtol=1e-12)


def test_a_gap_that_bounds_nothing_needs_no_list():
    texts = oracles.random_texts(np.random.default_rng(1), 3, 300, shortest=200)
    wide, exact = (SubsequenceKernel(8, max_gap=g, idf="symbol").fit(texts) for g in (300, None))
    assert_allclose(wide(texts[:1], texts), exact(texts)[:1], rtol=1e-10)
    assert_allclose(wide.diag(texts), 1)
    narrow = SubsequenceKernel(2, decay=1, max_gap=9, normalize=False)
    assert [narrow.pair("ab", "a" + "." * gap + "b") for gap in (9, 10)] == [1, 0]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_tiny_decay(dtype):
    texts = ["abcabd", "xabcd", "a....b....c"]
    kernel = SubsequenceKernel(3, 1e-100, max_gap=8, dtype=dtype)
    assert_allclose(kernel(texts), SpectrumKernel(3)(texts), atol=1e-7)
    expected = oracles.kernel(texts, texts, length=3, decay=1, max_gap=8, counts="binary")
    assert_allclose(kernel.set_params(counts="binary")(texts), expected, rtol=1e-6)
    shares = kernel.prepare(["abc"]).attributor(np.ones(1))(texts[2])
    assert_allclose(shares[::5], kernel.pair("abc", texts[2]) / 3, rtol=1e-6)


def test_too_many_occurrences_are_refused():
    with pytest.raises(ValueError, match=r"max_gap=40 gives .* max_gap=None"):
        SubsequenceKernel(20, max_gap=40)(["ab" * 500])


def test_no_rows_and_no_features():
    kernel = SpectrumKernel(3, idf="subsequence").fit([])
    assert kernel([]).shape == (0, 0)
    assert kernel(["abc"], []).shape == (1, 0)
    assert kernel([], ["abc"]).shape == (0, 1)
    assert_array_equal(kernel(["", "ab"]), np.zeros((2, 2)))
    operator = kernel.prepare(["abc"]).subset(np.zeros(0, np.int64))
    assert operator.matvec(np.zeros((0, 1)))(operator.encode(["abc", ""])).tolist() == [[0], [0]]
    assert operator.attributor(np.zeros(0))("").shape == (0,)


@pytest.fixture(params=[None, "symbol", "subsequence"])
def fitted(request):
    rng = np.random.default_rng(2)
    texts, queries = (
        oracles.random_texts(rng, 40, 30, "abcd"),
        oracles.random_texts(rng, 5, 30, "abcde"),
    )
    kernel = SubsequenceKernel([1, 3, 4], max_gap=2, counts="log", idf=request.param)
    return kernel, kernel.prepare(texts, fit=True), texts, queries


@pytest.mark.parametrize("outputs", [1, 3, 11])
def test_primal_weights_give_the_kernel_sums(isa, fitted, outputs):
    _, operator, _, queries = fitted
    rows = np.array([30, 2, 2, 17, 9])
    coef = np.random.default_rng(3).normal(size=(len(rows), outputs))
    score = operator.subset(rows).matvec(coef)
    assert_allclose(score(operator), operator.gram()[:, rows] @ coef, atol=1e-12)
    new = operator.encode(queries)
    assert_allclose(score(new), operator.against(new)[:, rows] @ coef, atol=1e-12)


def test_detached_fresh_and_pickled_operators_score_alike(fitted):
    kernel, operator, texts, queries = fitted
    coef = np.random.default_rng(4).normal(size=(10, 2))
    part = operator.subset(np.arange(20, 30))
    fresh = pickle.loads(pickle.dumps(kernel)).prepare(texts[20:30])
    operators = [part.detach(), fresh, pickle.loads(pickle.dumps(fresh))]
    for other in operators:
        expected = part.matvec(coef)(part.encode(queries))
        assert_array_equal(other.matvec(coef)(other.encode(queries)), expected)


def test_two_encodings_cannot_be_compared(fitted):
    _, operator, _, _ = fitted
    with pytest.raises(ValueError, match="number their features apart"):
        operator.encode(["xxx"]).against(operator.encode(["yyy"]))


def test_features_multiply_to_the_gram(fitted):
    _, operator, _, _ = fitted
    ((factor, matrix),) = operator.feature_matrices()
    assert_allclose(factor * (matrix @ matrix.T).toarray(), operator.gram())


def test_grams_by_length(fitted):
    kernel, operator, texts, _ = fitted
    for length, gram in zip([1, 3, 4], operator.grams_by_length(), strict=True):
        assert_allclose(3 * gram, kernel.set_params(length=length).fit(texts)(texts), rtol=1e-12)


def test_attribution_shares_each_term_among_its_occurrences():
    texts, coef, query = ["abcab", "bbca"], np.array([1.0, -2.0]), "abxcabb"
    options = {"decay": 0.5, "max_gap": 2, "counts": "log"}
    expected = np.zeros(len(query))
    for n in (1, 3):
        found = list(oracles.occurrences(query, n, 0.5, 2))
        own, *others = (oracles.features(text, n, **options) for text in (query, *texts))
        for at, u, weight in found:
            term = own[u] * (coef @ [other.get(u, 0) for other in others])
            expected[list(at)] += term * weight / math.fsum(w for _, v, w in found if v == u) / n
    operator = SubsequenceKernel([1, 3], normalize=False, **options).prepare(texts)
    assert_allclose(operator.attributor(coef)(query), expected, rtol=1e-12)


def test_attribution_adds_up_on_a_long_text(fitted):
    _, operator, texts, queries = fitted
    coef, text = np.linspace(-1, 2, len(texts)), "".join(queries) * 20
    shares = operator.attributor(coef)(text)
    assert len(shares) == len(text)
    assert_allclose(shares.sum(), operator.against(operator.encode([text])) @ coef)
    for primal in (np.column_stack([-coef, coef]), 2 * coef[:, None]):
        operator.matvec(primal)
        assert_allclose(operator.attributor(coef)(text), shares)


def test_feature_weights_name_the_heaviest():
    kernel = SpectrumKernel([1, 2], unit="word", normalize=False)
    operator = kernel.prepare(["đi biển đi biển", "đi làm"])
    top = operator.top_features(np.array([1.0, -1.5]), 3)
    assert list(top.items()) == [("biển", 2.0), ("đi biển", 2.0), ("biển đi", 1.0)]


def test_features_that_would_fit_only_once_are_refused_before_they_are_listed(monkeypatch):
    texts = oracles.random_texts(np.random.default_rng(0), 2000, 100, "abcdefgh", shortest=100)
    kernel = SubsequenceKernel(3, max_gap=0)
    n_bytes = 12 * SubsequenceVectorizer(3, max_gap=0).fit_transform(texts).nnz
    monkeypatch.setattr("stringkernel.features.counting.SHARD_OCCURRENCES", 1 << 16)
    monkeypatch.setattr("stringkernel.runtime.memory.UNCHECKED_BYTES", 0)
    monkeypatch.setattr("stringkernel.runtime.memory.available_bytes", lambda: 1.5 * n_bytes)
    with pytest.raises(MemoryError, match="The list of features"):
        kernel.diag(texts)
