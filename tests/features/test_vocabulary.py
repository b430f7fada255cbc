import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from stringkernel import SubsequenceKernel
from tests import oracles

TEXTS = ["a b a c", "b c d", "a a"]
KINDS = [("symbol", None), ("symbol", 1), ("subsequence", 1)]


@pytest.fixture(params=KINDS, ids=str)
def kernel(request):
    idf, max_gap = request.param
    return SubsequenceKernel([1, 2], unit="word", idf=idf, max_gap=max_gap)


def test_words_unseen_in_fit_count_and_still_match(kernel):
    X, Y = ["y x a b", "z"], ["a x b", "x y c"]
    rows, columns, seen = ([text.split() for text in texts] for texts in (X, Y, TEXTS))
    expected = oracles.kernel(
        rows, columns, [1, 2], idf=kernel.idf, max_gap=kernel.max_gap, fitted_on=seen
    )
    assert_allclose(kernel.fit(TEXTS)(X, Y), expected, rtol=1e-12)
    assert_allclose(kernel(rows, Y), expected, rtol=1e-12)
    assert_array_equal(pickle.loads(pickle.dumps(kernel))(X, Y), kernel(X, Y))


def test_an_unfitted_kernel_points_to_our_svc(kernel):
    for unfitted in (kernel, clone(clone(kernel).fit(TEXTS))):
        with pytest.raises(NotFittedError, match=r"stringkernel\.SVC"):
            unfitted(TEXTS)


def test_nothing_stale_survives(kernel):
    assert_array_equal(kernel.fit(["d d c"]).fit(TEXTS)(TEXTS), clone(kernel).fit(TEXTS)(TEXTS))
    with pytest.raises(NotFittedError):
        kernel.set_params(unit="char")(TEXTS)
    assert not hasattr(kernel.set_params(idf=None).fit(TEXTS), "document_counts_")


@pytest.mark.parametrize(
    "damage",
    [
        {"keys": np.array([0, 7 << 32])},
        {"keys": np.array([0, -1])},
        {"keys": np.array([0, 1 << 31])},
        {"keys": np.array([0, 1, 1])},
        {"keys": np.array([0.0])},
        {"keys": np.zeros(0, np.int64)},
        {"frequencies": np.array([-1], np.int32)},
        {"n_texts": 1},
        {"tokens": ["a", "a"]},
        {"tokens": [["a"]]},
        {"kind": "other"},
    ],
    ids=str,
)
def test_damaged_counts_are_refused(damage):
    kernel = SubsequenceKernel(2, unit="word", idf="subsequence", max_gap=1).fit(TEXTS)
    kernel = pickle.loads(pickle.dumps(kernel))
    kernel.document_counts_ = kernel.document_counts_ | damage
    with pytest.raises(ValueError, match="damaged"):
        kernel(TEXTS)


@pytest.mark.parametrize("normalize", [True, "total", False])
@pytest.mark.parametrize(("min_df", "head"), [(1, None), (2, None), (0, 4), (2, 5)])
def test_rare_features_and_tails_can_be_left_out(min_df, head, normalize):
    rng = np.random.default_rng(0)
    seen, X = (oracles.random_texts(rng, 8, 9, letters) for letters in ("abc", "abcd"))
    options = {"max_gap": 1, "idf": "subsequence", "min_df": min_df, "normalize": normalize}
    kernel = SubsequenceKernel([1, 3], head=head, **options).fit(seen)
    rows, columns = ([text[:head] for text in texts] for texts in (X, seen))
    expected = oracles.kernel(rows, columns, [1, 3], fitted_on=columns, **options)
    assert_allclose(kernel(X, seen), expected, rtol=1e-12)
    split = kernel.prepare(seen).attributor(np.ones(8))
    assert_allclose([split(text).sum() for text in X], expected.sum(axis=1), rtol=1e-10)
