import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import svm

from stringkernel import SVC, SVR, NuSVC, OneClassSVM, SpectrumKernel, SubsequenceKernel
from stringkernel.kernels.vector import VectorOperator
from stringkernel.solver import gram as grams
from stringkernel.solver.row_cache import RowCache
from tests.samples import CountingKernel, texts, vectors

N_ROWS = 300
GRAM_MB = 4 * N_ROWS**2 / 2**20


@pytest.mark.parametrize(
    ("kernel", "share"),
    [
        (SubsequenceKernel(2), 0.001),
        (SubsequenceKernel(2), 0.5),
        (SpectrumKernel(2), 0.1),
        ("rbf", 0.2),
    ],
    ids=["blocks", "cached rows", "matrix-free", "vectors"],
)
@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        SVC(loss="squared_hinge"),
        SVC(multiclass="end"),
        NuSVC(0.5, multiclass="ovo"),
        SVR(),
        OneClassSVM(),
    ],
    ids=str,
)
def test_a_small_cache_gives_the_same_scores(model, kernel, share):
    X, y = (vectors if kernel == "rbf" else texts)(N_ROWS, 3)
    method = "predict" if isinstance(model, SVR) else "decision_function"
    stored, cached = (
        getattr(model.set_params(kernel=kernel, tol=1e-5, cache_size=size).fit(X, y), method)(X)
        for size in (None, share * GRAM_MB)
    )
    assert_allclose(cached, stored, atol=2e-3)


@pytest.mark.parametrize(
    "model", [SVC(), SVC(loss="squared_hinge"), NuSVC(0.4), SVR(), OneClassSVM()], ids=str
)
def test_listed_features_need_almost_no_kernel_values(model, monkeypatch):
    X, y = texts(N_ROWS)
    model.set_params(kernel=SpectrumKernel((3, 5)) + 0.5 * SpectrumKernel(4))
    method = "predict" if isinstance(model, SVR) else "decision_function"
    wanted = getattr(model.fit(X, y), method)(X)
    monkeypatch.setattr(grams, "STORE_SECONDS", 1.0)
    monkeypatch.setattr(grams.ComputedGram, "restrict", None)  # the descent leaves SMO nothing
    assert_allclose(getattr(model.fit(X, y), method)(X), wanted, atol=0.01)


def test_listed_features_get_a_stored_matrix_only_if_enough_problems_share_it():
    operator = SpectrumKernel(3).prepare(texts(3000)[0])
    assert isinstance(grams.choose_gram(operator, None, n_problems=1), grams.MatrixFreeGram)
    assert isinstance(grams.choose_gram(operator, None, n_problems=100), grams.StoredGram)
    assert isinstance(grams.choose_gram(operator, 1, n_problems=100), grams.MatrixFreeGram)


def test_many_vectors_are_fitted_without_their_gram(monkeypatch):
    X, y = vectors(4200)
    X += 2 * y[:, None]
    wanted = svm.SVC(tol=1e-6).fit(X, y).decision_function(X)
    sizes, gram = [], VectorOperator.gram
    monkeypatch.setattr(VectorOperator, "gram", lambda b, t: sizes.append(len(b)) or gram(b, t))
    assert_allclose(SVC(tol=1e-6).fit(X, y).decision_function(X), wanted, atol=1e-4)
    assert 0 < max(sizes) < len(X)


def test_no_block_exceeds_the_budget():
    CountingKernel.work.clear()
    SVC(CountingKernel(), cache_size=0.1 * GRAM_MB, probability=True).fit(*texts(N_ROWS, 3))
    assert 0 < CountingKernel.work["largest"] <= 0.1 * GRAM_MB * 2**20


def test_the_default_budget_follows_the_memory_available(monkeypatch):
    monkeypatch.setattr(grams, "UNCHECKED_BYTES", 0)
    monkeypatch.setattr(grams, "available_bytes", lambda: 100_000)
    CountingKernel.work.clear()
    SVC(CountingKernel()).fit(*texts(N_ROWS))
    assert 0 < CountingKernel.work["largest"] <= 50_000


@pytest.mark.parametrize("capacity", [0, 2, 10, 40])
def test_the_row_cache_multiplies_and_reuses_its_rows(capacity):
    rng = np.random.default_rng(0)
    operator = CountingKernel().prepare(texts(40)[0])
    K, cache = operator.gram(), RowCache(operator, capacity, 3, np.float64)
    for _ in range(10):
        rows, columns = np.sort(rng.permutation(40)[:10]), rng.permutation(40)[:25]
        coef = rng.normal(size=(10, 2))
        for _ in range(2):
            CountingKernel.work.clear()
            assert_allclose(cache.multiply(rows, coef, columns), K[columns][:, rows] @ coef)
        assert CountingKernel.work["pairs"] == 25 * max(0, 10 - capacity)
