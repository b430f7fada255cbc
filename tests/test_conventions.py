import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix
from sklearn import config_context, svm
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

import stringkernel as sk
from tests import topics
from tests.oracles import random_texts

TEXTS, LABELS = ["aab", "abb", "aaab", "xyy", "xxy", "xyyy"], [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("holder", [np.asarray, csr_matrix])
def test_a_linear_machine_has_scikit_learns_coef(holder):
    X = np.random.default_rng(0).normal(size=(6, 3))
    ours = sk.SVC("linear", tol=1e-8).fit(holder(X), LABELS)
    assert_allclose(ours.coef_, svm.SVC(kernel="linear", tol=1e-8).fit(X, LABELS).coef_, atol=1e-5)
    assert not hasattr(sk.SVC().fit(TEXTS, LABELS), "coef_")


def test_fit_predict_reads_a_generator_once():
    expected = sk.OneClassSVM().fit_predict(TEXTS)
    assert len(expected) == len(TEXTS)
    assert sk.OneClassSVM().fit_predict(iter(TEXTS)).tolist() == expected.tolist()


def test_nested_parameters_need_a_kernel_object():
    with pytest.raises(ValueError, match="kernel__decay needs a kernel object"):
        sk.SVC().set_params(kernel__decay=0.3)
    assert sk.SVC().set_params(kernel=sk.SubsequenceKernel(), kernel__decay=0.3).kernel.decay == 0.3


def test_a_tuned_model_is_saved_with_its_splitter(tmp_path):
    cv = StratifiedKFold(3, shuffle=True, random_state=1)
    sk.save(sk.TunedSVC(cv=cv).fit(TEXTS, LABELS), tmp_path / "model")
    model = sk.load(tmp_path / "model")
    assert repr(model.cv) == repr(cv)
    assert model.best_estimator_.predict(TEXTS).tolist() == LABELS


def test_a_model_keeps_its_own_token_lists():
    tokens = [list(text) for text in TEXTS]
    model = sk.SVC(sk.SubsequenceKernel(2)).fit(tokens, LABELS)
    for row in tokens:
        row.clear()
    assert all(model.support_vectors_)


def test_an_asymmetric_precomputed_matrix_is_refused():
    with pytest.raises(ValueError, match="must be symmetric"):
        sk.SVC("precomputed").fit(np.triu(np.ones((6, 6))), LABELS)


def test_about_nu_of_new_texts_are_novel_by_default():
    texts = random_texts(np.random.default_rng(0), 900, 60, "abcdefghijklmnop    ", shortest=30)
    model = sk.OneClassSVM(nu=0.1)
    labels = model.fit_predict([*texts[:400], "xyz zyx xxyyzz"])
    assert labels[-1] == -1
    assert np.mean(labels < 0) == pytest.approx(0.1, abs=0.02)
    assert np.mean(model.predict(texts[400:]) < 0) == pytest.approx(0.1, abs=0.06)


def test_explaining_a_pile_of_marks_takes_linear_memory():
    model, pile = sk.SVC().fit(TEXTS, LABELS), "aab" + "\u0301\u0323" * 2000
    tracemalloc.start()
    found = model.explain(pile)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.contributions.sum() + found.intercept == pytest.approx(found.score, abs=1e-4)
    assert peak < 10e6


@pytest.mark.parametrize("kernel", ["auto", sk.SubsequenceKernel(2)], ids=["default", "named"])
@pytest.mark.parametrize("unit", [1e-6, 0.01, 20, 1e6])
def test_regression_on_texts_does_not_depend_on_the_targets_unit(kernel, unit):
    texts = random_texts(np.random.default_rng(0), 200, 30, "abcd ", shortest=10)
    y = np.array([text.count("a") / len(text) for text in texts])
    plain, scaled = (sk.SVR(kernel).fit(texts[:150], y[:150] * u + u) for u in (1, unit))
    assert plain.score(texts[150:], y[150:] + 1) > 0.4
    assert_allclose(scaled.predict(texts) / unit, plain.predict(texts), atol=0.01 * y.std())


@pytest.mark.parametrize(
    "kernel",
    ["auto", sk.SubsequenceKernel(3), sk.SubsequenceKernel(2) + sk.SpectrumKernel((2, 3))],
    ids=["default", "exact", "sum"],
)
def test_a_shorter_list_of_top_features_is_the_start_of_a_longer(kernel):
    model = sk.SVC(kernel).fit(*topics.TRAIN)
    longest = list(model.top_features("du lịch", 500).items())
    assert len(longest) == 500
    for k in (1, 5, 12, 150):
        assert list(model.top_features("du lịch", k).items()) == longest[:k]


@pytest.mark.parametrize("kind", [sk.SVC, sk.LogisticRegression])
@pytest.mark.parametrize("more", [[], ["a second column of text"]])
def test_the_rows_of_a_table_are_not_taken_for_tokens(kind, more):
    with pytest.raises(ValueError, match="one string for each row"):
        kind().fit([[text, *more] for text in TEXTS], LABELS)


@pytest.mark.parametrize("kind", [sk.SVC, sk.LogisticRegression])
def test_arrow_columns_are_texts_and_labels(kind):
    table = pytest.importorskip("pyarrow").table({"text": TEXTS, "label": list("aaabbb")})
    for X in (table["text"], table["text"].combine_chunks(), table.select(["text"])):
        assert kind().fit(X, table["label"]).predict(X).tolist() == list("aaabbb")


def test_asking_scikit_learn_for_frames_changes_no_answer():
    pipeline = make_pipeline(sk.TextCleaner(), sk.SubsequenceVectorizer(2), sk.SVC("linear"))
    with config_context(transform_output="pandas"):
        for model in (pipeline, sk.LogisticRegression(), sk.NestedDichotomies()):
            assert model.fit(TEXTS, LABELS).predict(TEXTS).tolist() == LABELS
        assert len(sk.compare(*topics.TRAIN, cv=2, verbose=False)) >= 6
