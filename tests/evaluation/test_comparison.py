import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_validate

from stringkernel import LogisticRegression, TextCleaner, compare
from tests.topics import LABELS, TEST, TEXTS, TRAIN

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ["SVM", "logistic regression", "naive Bayes", "kNN", "centroid", "neural network"]


def test_a_given_test_set(capsys):
    result = compare(*TRAIN, *TEST)
    assert capsys.readouterr().out == f"{result}\n"
    assert [row["model"] for row in result] == NAMES
    for name, predicted in result.predictions.items():
        assert result[name]["accuracy"] == accuracy_score(TEST[1], predicted) > 0.55
        assert result[name]["macro_f1"] == pytest.approx(
            f1_score(TEST[1], predicted, average="macro")
        )
        assert 0.02 < result[name]["macro_f1_std"] < 0.06  # about √(p (1 − p) / 120)


def test_folds_equal_scikit_learns():
    cv, model = StratifiedKFold(3, shuffle=True, random_state=1), LogisticRegression(C=3)
    result = compare(TEXTS, LABELS, cv=cv, models={"mine": model, "kNN": None}, verbose=False)
    expected = cross_validate(model, TEXTS, LABELS, cv=cv, scoring=["accuracy", "f1_macro"])
    assert result["mine"]["accuracy"] == pytest.approx(expected["test_accuracy"].mean())
    assert result["mine"]["macro_f1"] == pytest.approx(expected["test_f1_macro"].mean())
    assert result["mine"]["macro_f1_std"] == pytest.approx(expected["test_f1_macro"].std())
    assert (result.predictions["mine"] == cross_val_predict(model, TEXTS, LABELS, cv=cv)).all()
    assert result.labels.tolist() == LABELS
    assert not hasattr(model, "coef_")


def test_tiny_and_rare_classes():
    result = compare(["xe đạp", "xe máy", "phở", ""], ["a", "a", "b", "c"], verbose=False)
    assert len(result) == 6
    assert result.labels.tolist() == ["a", "a"]
    assert "2 left untested" in result.method
    assert len(compare(["xe", "phở"], [0, 1], ["xe", "mới"], [0, 2], verbose=False)) == 6


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_vectors(form):
    X, y = load_iris(return_X_y=True)
    assert all(row["accuracy"] > 0.8 for row in compare(form(X), y, cv=2, verbose=False))


def test_the_cleaner_is_shared():
    bare = TextCleaner(strip_accents=True)
    texts, labels = ["đà lạt", "phở bò"], [0, 1]
    result = compare(texts, labels, ["da lat", "pho bo"], labels, preprocess=bare, verbose=False)
    assert [row["accuracy"] for row in result] == [1] * 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "just one row"),
        ({"X_test": ["a"]}, "both X_test and y_test"),
        ({"X_test": ["a"], "y_test": ["0"]}, "none of the classes"),
        ({"X_test": ["a"], "y_test": [0], "models": ["svn"]}, "one of 'SVM'"),
        ({"cv": 1, "models": {"a": DummyClassifier()}}, "cv"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        compare(["xe", "phở"], [0, 1], **options)
