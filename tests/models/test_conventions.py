import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix
from sklearn import svm
from sklearn.model_selection import StratifiedKFold

import stringkernel as sk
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


@pytest.mark.parametrize("make", [sk.SVC, sk.KNeighborsClassifier, sk.NearestCentroid])
def test_a_text_in_an_unseen_script_has_no_evidence(make):
    model = make().fit(TEXTS, LABELS)
    assert model.has_evidence(["日本語", "ab"]).tolist() == [False, True]
    with pytest.warns(sk.NoEvidenceWarning, match="row 0"):
        model.predict(["日本語", "ab"])


def test_a_model_keeps_its_own_token_lists():
    tokens = [list(text) for text in TEXTS]
    model = sk.SVC().fit(tokens, LABELS)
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
