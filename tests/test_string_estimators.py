"""What every estimator must do with texts, which scikit-learn's own checks leave untried."""

import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import has_fit_parameter

import stringkernel as sk
from tests.topics import TEST, TRAIN

TIGHT = {"tol": 1e-7}
MODELS = {
    "SVC": sk.SVC(**TIGHT),
    "SVC exact": sk.SVC(sk.SubsequenceKernel((2, 3), idf="symbol"), multiclass="ovo", **TIGHT),
    "SVC end": sk.SVC(multiclass="end", probability=True, **TIGHT),
    "NuSVC": sk.NuSVC(dict.fromkeys(TRAIN[1], 0.9), **TIGHT),
    "TunedSVC": sk.TunedSVC(C=[1e-3, 10], length=[3], cv=2, scoring="f1_macro", **TIGHT),
    "SVR": sk.SVR(**TIGHT),
    "OneClassSVM": sk.OneClassSVM(**TIGHT),
    "LogisticRegression": sk.LogisticRegression(tol=1e-9),
    "KNeighborsClassifier": sk.KNeighborsClassifier(5),
    "NearestCentroid": sk.NearestCentroid(),
    "NestedDichotomies": sk.NestedDichotomies(
        sk.LogisticRegression(tol=1e-9), n_trees=1, random_state=0
    ),
    "TopicHierarchy": sk.TopicHierarchy(estimator=sk.LogisticRegression(tol=1e-9)),
}
X, QUERIES = TRAIN[0][::2], TEST[0][::8]


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


@pytest.fixture
def y(model):
    return np.array(TRAIN[1][::2] if is_classifier(model) else [len(text) / 20 for text in X])


def scores(model, queries=QUERIES):
    methods = ("decision_function", "predict_proba", "predict")
    return getattr(model, next(name for name in methods if hasattr(model, name)))(queries)


def draws_folds(model):
    return isinstance(model, sk.TunedSVC) or getattr(model, "multiclass", None) == "end"


def test_clone_refit_and_pickle(model, y):
    before = repr(model)
    with pytest.raises(NotFittedError):
        model.predict(QUERIES)
    wanted = scores(clone(model).fit(X, y))
    scores(model.fit(TEST[0][: len(y)], y[::-1]))
    assert model.fit(X, y) is model
    assert repr(model) == before
    assert_array_equal(scores(model), wanted)
    assert_array_equal(scores(pickle.loads(pickle.dumps(model))), wanted)


def test_save_load_and_threads(model, y, tmp_path):
    wanted = scores(model.fit(X, y))
    sk.save(model, tmp_path / "model")
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(scores, [sk.load(tmp_path / "model")] * 4):
            assert_array_equal(found, wanted)


def test_row_order(model, y):
    wanted = scores(model.fit(X, y))
    assert_allclose(scores(model, QUERIES[::-1])[::-1], wanted, atol=1e-5)
    assert_allclose(scores(model, QUERIES[:1]), wanted[:1], atol=1e-5)
    if not draws_folds(model):
        assert_allclose(scores(model.fit(X[::-1], y[::-1])), wanted, atol=1e-3)


def test_weight_zero_equals_deleting_the_row(model, y):
    if not has_fit_parameter(model, "sample_weight"):
        pytest.skip("it takes no weights")
    weights = np.arange(len(y)) % 3 * 0.05
    kept = np.flatnonzero(weights)
    wanted = scores(model.fit([X[row] for row in kept], y[kept], sample_weight=weights[kept]))
    assert_allclose(scores(model.fit(X, y, sample_weight=weights)), wanted, atol=1e-9)
    assert abs(scores(model.fit(X, y, sample_weight=weights > 0)) - wanted).max() > 1e-3


def test_every_container_gives_the_same_model(model, y):
    wanted = scores(model.fit(X, y))
    frames = [lambda x: pd.DataFrame({"text": x}), lambda x: pl.DataFrame({"text": x})]
    for hold in (tuple, iter, np.array, pd.Series, pl.Series, *frames):
        labels = y if hold in frames else hold(y.tolist())
        assert_array_equal(scores(model.fit(hold(X), labels), hold(QUERIES)), wanted)


def test_spelling_variants_and_bad_rows(model, y):
    wanted = scores(model.fit(X, y))
    shouted = [unicodedata.normalize("NFD", text.upper()) for text in QUERIES]
    assert_array_equal(scores(model, shouted), wanted)
    with pytest.raises(TypeError, match="list"):
        model.predict("thầy dạy hay")
    for bad in (None, np.nan, 3):
        with pytest.raises(TypeError, match="row 1 "):
            model.predict([X[0], bad])
        with pytest.raises(TypeError, match="row 0 "):
            clone(model).fit([bad, *X[1:]], y)


def test_pipelines_and_searches(model, y):
    pipeline = make_pipeline(sk.TextCleaner(), model)
    options = {"cv": KFold(2, shuffle=True, random_state=0), "error_score": "raise"}
    options["scoring"] = "f1_macro" if is_classifier(model) else "neg_mean_squared_error"
    search = GridSearchCV(
        pipeline, {"textcleaner__strip_accents": [False, True]}, n_jobs=2, **options
    )
    plain, _ = search.fit(X, y).cv_results_["mean_test_score"]
    assert plain == pytest.approx(cross_val_score(model, X, y, **options).mean())
    assert len(search.predict(QUERIES)) == len(QUERIES)
