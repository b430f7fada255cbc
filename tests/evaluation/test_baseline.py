import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict
from sklearn.svm import LinearSVC

import stringkernel as sk
from stringkernel.baselines.tfidf import NGrams
from stringkernel.evaluation import baseline
from stringkernel.selection.folds import make_folds
from tests.topics import LABELS, TEXTS

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(baseline, "MAX_WORK", 0)


def test_only_a_large_problem_gets_a_linear_svm():
    for n_classes, name in [(4, "logistic regression"), (120, "a linear SVM")]:
        labels = [str(k % n_classes) for k in range(len(TEXTS))]
        assert baseline.scores_beside_baseline(sk.SVC(), TEXTS, labels, labels)[0] == name


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_linear_svm_scores_as_scikit_learns(large, n_classes):
    codes, rows = np.unique(LABELS, return_inverse=True)[1] % n_classes, np.arange(len(TEXTS))
    folds = make_folds(5, codes, rows, rows, 0)
    rival = cross_val_predict(LinearSVC(), NGrams().fit_transform(TEXTS), codes, cv=folds)
    labels = list(map(str, codes))
    scores = baseline.scores_beside_baseline(sk.SVC(), TEXTS, labels, labels)[1]
    wanted = f1_score(codes, rival, average=None)
    assert [row[-1] for row in scores[:n_classes]] == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize("n_rows", [2, 3, 30])
def test_a_class_that_a_fold_lacks_is_never_predicted(large, n_rows):
    labels = list(map(str, range(n_rows)))
    scores = baseline.scores_beside_baseline(sk.SVC(), TEXTS[:n_rows], labels, labels)[1]
    assert scores[-1][-2:] == (1, 0)
