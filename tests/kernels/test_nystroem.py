import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from stringkernel import Nystroem, SpectrumKernel, SubsequenceKernel, TextCleaner, load, save
from stringkernel.kernels import nystroem
from tests import oracles

X = oracles.random_texts(np.random.default_rng(0), 60, 9)


@pytest.mark.parametrize(("dtype", "atol"), [("float64", 1e-9), ("float32", 1e-3)])
def test_inner_products_are_the_kernel_projected_on_the_sample(monkeypatch, dtype, atol):
    monkeypatch.setattr(nystroem, "BATCH_VALUES", 100)
    model = Nystroem(SubsequenceKernel(3, idf="symbol", dtype=dtype), 12).fit(X)
    vectors, sample = model.transform(X), model.component_indices_
    full = oracles.kernel(X, X, 3, idf="symbol", fitted_on=X)
    expected = full[:, sample] @ np.linalg.pinv(full[sample][:, sample]) @ full[sample]
    assert vectors.dtype == dtype
    assert_allclose(vectors @ vectors.T, expected, atol=atol)


def test_a_sample_of_everything_is_exact_despite_repeats():
    vectors = Nystroem(n_components=500).fit_transform(X + X)
    assert vectors.shape == (120, 120)
    assert_allclose(vectors @ vectors.T, SubsequenceKernel(range(2, 6))(X + X), atol=1e-9)


def test_copies_transform_alike(tmp_path):
    model = Nystroem(SpectrumKernel(2, idf="subsequence"), 8).fit(X)
    save(model, tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(model)), load(tmp_path / "model")):
        assert_array_equal(copy.transform(X), model.transform(X))
    assert model.get_feature_names_out()[-1] == "nystroem7"


def test_batches_feed_partial_fit():
    model, learner = Nystroem(SubsequenceKernel(2), 30).fit(X), SGDClassifier(random_state=0)
    for _ in range(5):
        learner.partial_fit(model.transform(["aaaa", "bbbb"]), [0, 1], classes=[0, 1])
    assert learner.predict(model.transform(["aaca", "bcbb"])).tolist() == [0, 1]


def test_errors():
    with pytest.raises(NotFittedError):
        Nystroem().transform(X)
    with pytest.raises(ValueError, match="n_components must be"):
        Nystroem(n_components=0).fit(X)
    for texts in ([], ["a", ""]):
        with pytest.raises(ValueError, match="no text that is long enough"):
            Nystroem().fit(texts)


def test_a_generator_is_read_once_and_a_pipeline_names_its_columns():
    assert Nystroem(n_components=3).fit_transform(iter(X)).shape == (60, 3)
    pytest.importorskip("pandas")
    pipeline = make_pipeline(TextCleaner(), Nystroem(n_components=2)).set_output(transform="pandas")
    assert list(pipeline.fit_transform(X)) == list(pipeline.get_feature_names_out())
