import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix
from sklearn import svm
from sklearn.model_selection import StratifiedKFold

import stringkernel as sk

TEXTS, LABELS = ["aab", "abb", "aaab", "xyy", "xxy", "xyyy"], [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize("holder", [np.asarray, csr_matrix])
def test_a_linear_machine_has_scikit_learns_coef(holder):
    X = np.random.default_rng(0).normal(size=(6, 3))
    ours = sk.SVC("linear", tol=1e-8).fit(holder(X), LABELS)
    assert_allclose(ours.coef_, svm.SVC(kernel="linear", tol=1e-8).fit(X, LABELS).coef_, atol=1e-5)
    assert not hasattr(sk.SVC().fit(TEXTS, LABELS), "coef_")


def test_fit_predict_reads_a_generator_once():
    expected = sk.OneClassSVM().fit(TEXTS).predict(TEXTS)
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
