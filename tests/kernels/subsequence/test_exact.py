import csv
import math
import pickle
import tracemalloc
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from sklearn import svm
from sklearn.base import clone

from stringkernel import SubsequenceKernel
from stringkernel.kernels.subsequence import dense, planner
from tests import oracles
from tests.oracles import random_texts

ALGORITHMS = ["dp", "features"]
TOLERANCE = {"float64": 1e-12, "float32": 1e-4}

with (Path(__file__).parent / "published_values.tsv").open(encoding="utf-8", newline="") as table:
    PUBLISHED = list(csv.DictReader(table, delimiter="\t"))


@cache
def sum_of_chains(s, t, length, decay):
    """Lodhi's recurrence on whole tables, for texts too long to enumerate. Only gaps decay."""
    match = np.equal.outer(list(map(ord, s)), list(map(ord, t))).astype(float)
    chains = match
    for _ in range(length - 1):
        for axis in (0, 1):
            chains = lfilter([0, 1], [1, -decay], chains, axis=axis)
        chains = chains * match
    return chains.sum()


def cosine(s, t, length, decay):
    st, ss, tt = (sum_of_chains(*pair, length, decay) for pair in [(s, t), (s, s), (t, t)])
    return st / math.sqrt(ss * tt)


def test_published_values(isa):
    assert len(PUBLISHED) == 86
    for row in PUBLISHED:
        kernel = SubsequenceKernel(
            range(int(row["shortest"]), int(row["longest"]) + 1),
            float(row["decay"]),
            normalize="total" if int(row["normalize"]) else False,
            unit="byte" if row["source"].startswith("strkernels") else "char",
        )
        error = abs(kernel.pair(row["s"], row["t"]) - float(row["value"]))
        assert error <= float(row["tolerance"]), row


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_option_agrees_with_enumeration(isa, algorithm, dtype):
    rng = np.random.default_rng(0)
    for length in [1, 2, 3, 5, 6, 7, 8, 9, [1, 2], [2, 3, 4], [1, 4], [5, 3], [6, 9]]:
        n_lengths = np.size(length)
        options = {
            "length": length,
            "decay": rng.choice([0.05, 0.3, 0.5, 0.9, 1.0]),
            "normalize": [True, False, "total"][rng.integers(3)],
            "length_weights": list(rng.random(n_lengths)) if rng.integers(2) else None,
            "idf": [None, "symbol"][rng.integers(2)],
        }
        X = random_texts(rng, 17, 9, "aab\0", 9) + random_texts(rng, 4, 10, "ab👍")
        Y = random_texts(rng, 3, 11, "abc")
        kernel = SubsequenceKernel(**options, algorithm=algorithm, dtype=dtype).fit(Y)
        expected = oracles.kernel(X + Y, X, **options, fitted_on=Y)
        close = {"rtol": TOLERANCE[dtype], "err_msg": str(options)}
        assert kernel(X).dtype == dtype
        assert_allclose(kernel(X), expected[: len(X)], **close)
        assert_allclose(kernel(Y, X), expected[len(X) :], **close)
        assert_allclose(kernel(X, Y), expected[len(X) :].T, **close)
        assert_allclose(kernel.diag(X), expected.diagonal(), **close)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize(("length", "decay"), [(2, 1.0), (5, 0.5), (4, 0.02), (11, 0.8)])
def test_long_and_uneven_texts_cross_tiles_and_lanes(isa, length, decay, dtype):
    rng = np.random.default_rng(1)
    X = random_texts(rng, 17, 215, shortest=190) + random_texts(rng, 18, 14, shortest=12)
    X += ["", *random_texts(rng, 2, 700, shortest=400)]
    kernel = SubsequenceKernel(length, decay, normalize=False, algorithm="dp", dtype=dtype)
    gram, cross = kernel(X), kernel(X[::-1], X[5:])
    for i, j in [(0, 0), (3, 16), (2, 20), (18, 30), (36, 37), (37, 37), (36, 7), (25, 37)]:
        expected = sum_of_chains(X[i], X[j], length, decay) * decay ** (2 * length)
        assert gram[i, j] == pytest.approx(expected, rel=TOLERANCE[dtype], abs=0)
    assert_allclose(cross, gram[::-1, 5:], rtol=TOLERANCE[dtype])
    assert_allclose(kernel.diag(X), gram.diagonal(), rtol=TOLERANCE[dtype])
    assert_array_equal(gram, gram.T)


@pytest.mark.parametrize(("dtype", "smallest"), [("float32", 1e-3), ("float64", 1e-25)])
@pytest.mark.parametrize("lengths", [[1], [2, 3], [5], [1, 9]], ids=str)
def test_deferred_decay_stays_in_range_at_every_decay(isa, lengths, dtype, smallest):
    """Runs of one symbol give the greatest sums, and the decay sets how often they are rescaled."""
    X = ["a" * 230] * 16 + random_texts(np.random.default_rng(6), 1, 230, "ab", shortest=230)
    for decay in [*np.geomspace(smallest, 0.5, 12), 0.9, 0.995]:
        kernel = SubsequenceKernel(lengths, decay, algorithm="dp", dtype=dtype)
        expected = np.mean([cosine(X[0], X[-1], n, decay) for n in lengths])
        assert_allclose(kernel(X[-1:], X[:-1]), expected, rtol=TOLERANCE[dtype], err_msg=str(decay))


@pytest.mark.parametrize("decay", [1e-100, 0.01, 0.5, 1.0])
def test_algorithms_agree_when_rare_symbols_and_slices_cut_the_features(monkeypatch, decay):
    monkeypatch.setattr(dense, "SLICE_BYTES", 1 << 17)
    rng = np.random.default_rng(2)
    X = random_texts(rng, 150, 600, "abcd" * 100 + "efg" * 3 + "hijklmn")
    by_dp, by_features = (SubsequenceKernel([1, 3], decay, algorithm=a) for a in ALGORITHMS)
    gram = by_features(X)
    assert_allclose(gram, by_dp(X), rtol=1e-10)
    assert_allclose(by_features(X[:9], X[5:]), gram[:9, 5:], rtol=1e-10)
    assert_array_equal(gram, gram.T)
    assert np.linalg.eigvalsh(gram).min() > -1e-12


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_results_do_not_depend_on_threads(algorithm):
    X = random_texts(np.random.default_rng(3), 600, 60, "abcd")
    one, *others = (SubsequenceKernel(4, algorithm=algorithm, n_jobs=n)(X) for n in (1, 2, 5))
    for other in others:
        assert_array_equal(other, one)


def test_planner_takes_features_for_many_short_alphabets_and_dp_for_prose():
    rng = np.random.default_rng(4)

    def takes_features(texts):
        operator = SubsequenceKernel(5).prepare(texts)
        return planner.plan_matrix(operator.texts, None, operator.dtype) is not None

    assert takes_features(random_texts(rng, 500, 100, "ACGT"))
    assert not takes_features(random_texts(rng, 2, 100, "ACGT"))
    assert not takes_features(random_texts(rng, 500, 100, "abcdefghijklmnopqrstuvwxyz"))


@pytest.mark.parametrize(
    ("s", "t", "options", "expected"),
    [
        ("ộ", "ợ", {"length": 1}, 0),
        ("👍", "👎", {"length": 1}, 0),
        ("tiếng Việt", unicodedata.normalize("NFD", "tiếng Việt"), {}, 1),
        ("ab\0cd", "ab\0xy", {"length": [1, 2, 3], "normalize": "total"}, 0.5590),
        ("a\0", "a\0", {"length": 2}, 1),
        ("", "", {}, 0),
        ("ACG", "ACGTACGT", {}, 0),
        ("a\ud800", "a\ud800", {"length": 2}, 1),
        ("\ud800", "\ud801", {"length": 1}, 0),
        ("ộ", "ộ".encode(), {"length": 3, "unit": "byte"}, 1),
        ("học sinh giỏi", ["học", "giỏi"], {"length": 2, "unit": "word"}, 1 / 3),
    ],
)
def test_symbols(s, t, options, expected):
    assert SubsequenceKernel(**options).pair(s, t) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("dtype", TOLERANCE)
class TestRange:
    def test_length_100(self, isa, algorithm, dtype):
        kernel = SubsequenceKernel(100, 1.0, algorithm=algorithm, dtype=dtype)
        assert_allclose(kernel(["a" * 300, "a" * 2000]), 1, rtol=1e-6)

    def test_tiny_decay(self, isa, algorithm, dtype):
        kernel = SubsequenceKernel(3, 1e-100, algorithm=algorithm, dtype=dtype)
        expected = np.array([[1, 1e-100 / 2**0.5, 0.5**0.5]], dtype)
        assert_allclose(kernel(["abc"], ["abc", "abxc", "abcd"]), expected, rtol=1e-6)

    def test_raw_values_that_do_not_fit_are_refused(self, algorithm, dtype):
        for text, length, decay in [("abcde", 5, 1e-100), ("a" * 2000, 100, 1.0)]:
            options = {"normalize": False, "algorithm": algorithm, "dtype": dtype}
            with pytest.raises(OverflowError, match="normalize=True"):
                SubsequenceKernel(length, decay, **options)([text])


def test_raw_value_at_length_100():
    kernel = SubsequenceKernel(100, 1.0, normalize=False, algorithm="dp")
    assert kernel.pair("a" * 300, "a" * 300) == pytest.approx(math.comb(300, 100) ** 2, rel=1e-12)


def test_sums_beyond_all_scaling_are_refused():
    with pytest.raises(OverflowError, match="lower the decay or the length"):
        SubsequenceKernel(100, 1.0)(["a" * 100_000])


def test_a_long_text_needs_little_memory():
    X = random_texts(np.random.default_rng(5), 1, 20_000, "abcdefghijklmnop", shortest=20_000)
    tracemalloc.start()
    assert SubsequenceKernel().diag(X) == pytest.approx(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6


def test_a_million_symbols():
    text = "ACGT" * 250_000
    assert SubsequenceKernel(2, 1.0, normalize=False).pair(text, "AC") == 250_000 * 250_001 / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"length": n}, f"length must be .* from 1 to 100; got {n}") for n in (-1, 0, 2.9, 101)],
        *[
            ({"decay": d}, rf"decay must be a number in \(0, 1\]; got {d}")
            for d in (0, 1.5, np.nan)
        ],
        ({"length": []}, "one or more lengths"),
        ({"length": range(1, 10**12)}, "from 1 to 100"),
        ({"length": [2, 3], "length_weights": [1]}, "one weight for each of the 2 lengths"),
        ({"length_weights": [-1]}, "length_weights must be"),
        ({"normalize": "totl"}, "normalize must be one of True, False, 'total'; got 'totl'"),
        ({"unit": "chars"}, "unit must be one of"),
        ({"dtype": int}, "dtype must be float32 or float64"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"counts": "log"}, "needs max_gap"),
        ({"algorithm": "dp", "max_gap": 1}, "cannot bound gaps"),
        ({"algorithm": "features", "length": 12}, "use algorithm='auto'"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        SubsequenceKernel(**options)(["the quick brown fox"])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_no_texts_and_no_shared_symbols(algorithm):
    kernel = SubsequenceKernel(2, algorithm=algorithm)
    assert kernel([]).shape == (0, 0)
    assert kernel([], ["ab"]).shape == (0, 1)
    assert kernel(["ab"], []).shape == (1, 0)
    assert kernel(["ab", ""], ["xy"]).tolist() == [[0], [0]]


def test_works_inside_scikit_learn():
    X, y = ["aaaa", "aaab", "bbbb", "bbba"], [0, 0, 1, 1]
    model = clone(svm.SVC(kernel=SubsequenceKernel())).set_params(kernel__length=2).fit(X, y)
    assert pickle.loads(pickle.dumps(model)).predict(["aaca", "bcbb"]).tolist() == [0, 1]
