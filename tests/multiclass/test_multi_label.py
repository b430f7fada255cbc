import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import entropy
from sklearn.base import clone
from sklearn.metrics import f1_score

import stringkernel as sk
from stringkernel.linear.label_terms import LabelTerms
from stringkernel.linear.terms import Terms
from stringkernel.solver.linear import SparseRows
from tests.topics import tagged_texts

pytestmark = pytest.mark.filterwarnings("error")

TEXTS, Y = tagged_texts(120)
QUERIES, TRUTH = tagged_texts(100, seed=1)
NAMES = np.array(["a", "b", "c", "d"])
LISTS = [NAMES[row].tolist() for row in Y]
KERNEL = sk.SpectrumKernel(1, unit="word", idf="symbol")


@pytest.mark.parametrize("class_weight", [None, "balanced"])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_scores_equal_a_binary_model_for_each_label(class_weight, loss):
    model = sk.SVC(KERNEL, C=2, loss=loss, class_weight=class_weight, tol=1e-6)
    weights = np.random.default_rng(0).integers(0, 3, len(Y))
    apart = [clone(model).fit(TEXTS, y, weights).decision_function(QUERIES) for y in Y.T]
    together = model.fit(TEXTS, Y, weights).decision_function(QUERIES)
    assert_allclose(together, np.transpose(apart), atol=1e-4)
    assert_array_equal(model.predict(QUERIES), together > 0)


def test_the_default_models_terms_are_each_labels_binary_ones_times_its_strengths():
    matrix = sk.SubsequenceVectorizer(1, unit="word", max_gap=0).fit_transform(TEXTS)
    X, holds = SparseRows.from_csr(matrix), matrix.toarray() > 0
    sets, codes = np.unique(Y, axis=0, return_inverse=True)
    settings, ones = ((0.5,), "squared_hinge", 1.0, 1e-4, 1000), np.ones(len(Y))
    terms = LabelTerms(4, *settings, np.where(sets, 1, -1).astype(np.float32))
    (together,) = terms.train(X, codes.ravel(), ones, [True, True])
    for k, y in enumerate(Y.T):
        (apart,) = Terms(2, *settings).train(X, y.astype(int), ones, [True, True])
        shares = (holds[y].sum(axis=0) + 4 * y.mean()) / (holds.sum(axis=0) + 4)
        divergences = entropy([shares, 1 - shares], [[y.mean()], [1 - y.mean()]])
        scales = (divergences / divergences.mean()) ** np.c_[[0.25, 0.5]]
        wanted = np.array(apart.coefs)[:, :, 0] * scales
        assert_allclose(np.array(together.coefs)[:, :, k], wanted, atol=5e-3)


@pytest.mark.parametrize("model", [sk.SVC(), sk.TunedSVC(KERNEL, scoring="f1_micro")], ids=str)
def test_it_learns_tags(model):
    assert f1_score(TRUTH, model.fit(TEXTS, Y).predict(QUERIES), average="micro") > 0.85


@pytest.mark.parametrize(
    "y",
    [
        Y.astype(int).tolist(),
        sparse.csr_matrix(Y),
        pd.DataFrame(Y, columns=NAMES),
        LISTS,
        list(map(set, LISTS)),
        pd.Series([tuple(row + row) for row in LISTS]),
    ],
    ids=["nested", "sparse", "frame", "lists", "sets", "series with repeats"],
)
def test_every_form_of_y_gives_the_same_model(y):
    wanted, model = sk.SVC().fit(TEXTS, Y), sk.SVC().fit(TEXTS, y)
    assert_array_equal(model.decision_function(QUERIES), wanted.decision_function(QUERIES))
    assert model.score(TEXTS, y) == np.mean((wanted.predict(TEXTS) == Y).all(axis=1))


def test_lists_come_back_as_lists_and_columns_keep_their_names():
    model = sk.SVC(probability=True).fit(TEXTS, LISTS)
    is_likely = model.predict_proba(QUERIES) > 0.5
    assert model.predict(QUERIES).tolist() == [NAMES[row].tolist() for row in is_likely]
    assert_array_equal(model.accepts(QUERIES), is_likely)
    frame = pd.DataFrame(Y, columns=NAMES[::-1])
    assert sk.SVC().fit(TEXTS, frame).classes_.tolist() == list("dcba")


@pytest.mark.parametrize("kernel", ["auto", KERNEL], ids=["default", "kernel"])
@pytest.mark.parametrize("n_labels", [1, 2, 4])
def test_it_saves_explains_and_cross_validates(tmp_path, kernel, n_labels):
    y = [set(row) & set(NAMES[:n_labels].tolist()) for row in LISTS]
    model = sk.SVC(kernel, probability=True)
    held_out = model.fit_cross_validated(TEXTS, y)
    assert np.mean([set(found) == true for found, true in zip(held_out, y, strict=True)]) > 0.5
    sk.save(model, tmp_path / "tags.model")
    loaded = sk.load(tmp_path / "tags.model")
    assert_array_equal(loaded.predict_proba(QUERIES), model.predict_proba(QUERIES))
    for label, score in zip(NAMES, model.decision_function(QUERIES[:1])[0], strict=False):
        why = loaded.explain(QUERIES[0], label)
        assert why.contributions.sum() + why.intercept == pytest.approx(score, abs=1e-4)


@pytest.mark.parametrize("kernel", ["auto", KERNEL], ids=["default", "kernel"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_label_of_every_row_or_of_none_is_constant(kernel, class_weight):
    y = np.c_[Y, np.zeros(len(Y)), np.ones(len(Y))]
    model = sk.SVC(kernel, probability=True, class_weight=class_weight).fit(TEXTS, y)
    assert_array_equal(model.predict(QUERIES)[:, -2:], [[0, 1]] * len(QUERIES))
    assert np.isfinite(model.predict_proba(QUERIES)).all()


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (sk.SVC(), 2 * Y, "only 0 and 1"),
        (sk.SVC(), LISTS[1:], "inconsistent numbers"),
        (sk.SVC(), [[]] * len(Y), "no row of y has a label"),
        (sk.SVC(multiclass="ovo"), Y, "multiclass='ovr'"),
        (sk.NuSVC(), Y, "only SVC and TunedSVC"),
        (sk.LogisticRegression(), LISTS, "only SVC and TunedSVC"),
    ],
)
def test_what_cannot_be_learnt_is_named(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(TEXTS, y)


@pytest.mark.parametrize(
    ("library", "make"),
    [
        ("pandas", lambda pd: pd.DataFrame({"tags": LISTS})),
        ("polars", lambda pl: pl.Series(LISTS, dtype=pl.List(str))),
        ("polars", lambda pl: pl.DataFrame({"tags": LISTS}, {"tags": pl.List(str)})),
        ("polars", lambda pl: pl.DataFrame(Y, NAMES.tolist())),
        ("pyarrow", lambda pa: pa.array(LISTS)),
        ("pyarrow", lambda pa: pa.chunked_array([LISTS])),
        ("pyarrow", lambda pa: pa.table(list(Y.T), NAMES.tolist())),
    ],
)
def test_labels_may_come_in_the_tables_of_any_library(library, make):
    y, wanted = make(pytest.importorskip(library)), sk.SVC(KERNEL).fit(TEXTS, LISTS)
    model = sk.SVC(KERNEL).fit(TEXTS, y)
    assert_array_equal(model.classes_, NAMES)
    assert_allclose(model.decision_function(QUERIES), wanted.decision_function(QUERIES))
    assert model.score(TEXTS, y) == wanted.score(TEXTS, LISTS)


@pytest.mark.parametrize("form", [list, lambda y: pd.Series(y, range(9, 9 + len(y)))])
@pytest.mark.parametrize("stray", [None, np.nan, "a"])
def test_a_row_without_a_list_is_named(form, stray):
    with pytest.raises(ValueError, match=r"in row 1 .*write \[\]"):
        sk.SVC().fit(TEXTS, form([LISTS[0], stray, *LISTS[2:]]))


@pytest.mark.parametrize("kernel", ["auto", KERNEL], ids=["default", "kernel"])
def test_a_row_of_weight_0_adds_no_label(kernel):
    model = sk.SVC(kernel).fit(TEXTS, [["stray"], *LISTS[1:]], np.arange(len(TEXTS)) > 0)
    wanted = sk.SVC(kernel).fit(TEXTS[1:], LISTS[1:])
    assert_array_equal(model.classes_, NAMES)
    assert_allclose(model.decision_function(QUERIES), wanted.decision_function(QUERIES))
