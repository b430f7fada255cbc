import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError

from stringkernel import SVC, SubsequenceKernel
from stringkernel.validation.rows import holds_texts
from tests.samples import gram, texts, vectors


@pytest.mark.parametrize(
    ("X", "is_text"),
    [
        (["a", None], True),
        ([b"a"], True),
        ([["a", "b"], ["c", "d"]], True),
        ([[1, 2], [3]], True),
        (np.array(["a"]), True),
        (pd.DataFrame({"text": [None, "a"]}), True),
        (pd.DataFrame({"id": [1], "text": ["a"]}), True),
        ([[1, 2], [3, 4]], False),
        (pd.DataFrame({"x": [1.0, 2.0]}), False),
        (np.ones((2, 2), object), False),
        (csr_array(np.eye(2)), False),
    ],
)
def test_texts_are_told_from_vectors(X, is_text):
    assert holds_texts(X) is is_text


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_sparse_vectors_give_the_dense_model(kernel):
    X, y = vectors()
    X[X < 0] = 0
    dense, sparse = (SVC(kernel, tol=1e-8).fit(rows, y) for rows in (X, csr_array(X)))
    assert_allclose(sparse.decision_function(X), dense.decision_function(csr_array(X)), atol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_read_only_memory_map_is_not_copied(tmp_path, dtype):
    X, y = vectors(3000)
    X += 8 * y[:, None]
    np.save(tmp_path / "gram.npy", (X @ X.T / 100).astype(dtype))
    K = np.load(tmp_path / "gram.npy", mmap_mode="r")
    weights = np.arange(3000) % 10 == 0
    tracemalloc.start()
    model = SVC("precomputed").fit(K, y, weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < K.nbytes / 10
    assert len(pickle.dumps(model)) < 10_000
    assert model.score(K, y) == 1


def test_any_layout_of_a_precomputed_matrix():
    K, y = gram()
    wide, spaced = np.zeros((120, 130)), np.zeros((240, 240))
    wide[:, :120] = spaced[::2, ::2] = K
    wanted = SVC("precomputed").fit(K, y).dual_coef_
    upside_down = K[::-1].copy()[::-1]
    for matrix in (np.asfortranarray(K), wide[:, :120], spaced[::2, ::2], upside_down, K.tolist()):
        assert_array_equal(SVC("precomputed").fit(matrix, y).dual_coef_, wanted)


@pytest.mark.parametrize("n_rows", [50, 600])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_values_that_are_not_finite_never_reach_a_model(n_rows, bad):
    K, y = gram(n_rows)
    model = SVC("precomputed").fit(K, y)
    row = model.support_[3]
    K[row, 1] = K[1, row] = bad
    for call in (lambda: model.predict(K), lambda: model.fit(K, y)):
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            call()


@pytest.mark.parametrize(
    "options",
    [
        {"C": 0},
        {"C": "big"},
        {"tol": -1},
        {"max_iter": 2.5},
        {"cache_size": 0},
        {"multiclass": "all"},
        {"probability": "yes"},
        {"preprocess": "lower"},
        {"kernel": "sigmoid"},
        {"kernel": len},
        {"gamma": "fast"},
        {"degree": -1},
        {"class_weight": {5: 1}},
        {"class_weight": {0: -1}},
        {"class_weight": "even"},
        {"decision_function_shape": "ovo"},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        SVC(**options).fit(*vectors(30, 3))


@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        (["a", None, "b"], None, "None in row 1"),
        (["a", np.nan, "b"], None, "nan in row 1"),
        (["a", "b", 1], None, "1 in row 2"),
        ([0, 1, np.nan], None, "NaN or infinity in row 2"),
        ([0.5, 1, 2], None, "SVR predicts numbers"),
        ([0, 1], None, "3 and 2"),
        ([1, 1, 1], None, "1 class"),
        ([0, 1, 1], [0, 1, 1], "1 class"),
        ([0, 1, 1], [1, -1, 1], "-1.0 in row 1"),
        ([0, 1, 1], [0, 0, 0], "zero"),
    ],
)
def test_bad_labels_and_weights(y, weights, message):
    with pytest.raises(ValueError, match=message):
        SVC().fit(["abc", "bcd", "cde"], y, weights)


def test_input_of_the_wrong_kind():
    with pytest.raises(ValueError, match="needs numbers, but X holds texts"):
        SVC("rbf").fit(*texts())
    with pytest.raises(ValueError, match="trained on numbers"):
        SVC().fit(*vectors()).predict(["abc"])
    with pytest.raises(ValueError, match="square"):
        SVC("precomputed").fit(*vectors())
    with pytest.raises(ValueError, match="no texts"):
        SVC().fit([], [])


def test_a_failed_refit_leaves_no_stale_model():
    X, y = texts()
    model = SVC().fit(X, y)
    with pytest.raises(ValueError, match="1 class"):
        model.fit(X, 0 * y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: {"dual_coef_": model.dual_coef_[:, 1:]},
        lambda model: {"dual_coef_": model.dual_coef_ * np.nan},
        lambda model: {"intercept_": np.zeros(2)},
        lambda model: {"support_vectors_": model.support_vectors_[1:]},
    ],
)
def test_damaged_state_is_refused(damage):
    X, y = texts()
    model = pickle.loads(pickle.dumps(SVC(SubsequenceKernel(2)).fit(X, y)))
    vars(model).update(damage(model))
    with pytest.raises(ValueError, match="dual_coef_"):
        model.predict(X)
