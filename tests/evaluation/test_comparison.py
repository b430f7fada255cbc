import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_validate
from sklearn.svm import LinearSVC

from stringkernel import LogisticRegression, TextCleaner, compare
from stringkernel.baselines.tfidf import NGrams
from tests.topics import LABELS, TEST, TEXTS, TRAIN

pytestmark = pytest.mark.filterwarnings("error")
NAMES = [
    "SVM",
    "linear SVM",
    "logistic regression",
    "naive Bayes",
    "kNN",
    "centroid",
    "neural network",
]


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


def test_the_linear_svm_is_scikit_learns_on_tfidf():
    features = NGrams().fit(TRAIN[0])
    rival = LinearSVC(random_state=0).fit(features.transform(TRAIN[0]), TRAIN[1])
    result = compare(*TRAIN, *TEST, models=["linear SVM"], verbose=False)
    assert (result.predictions["linear SVM"] == rival.predict(features.transform(TEST[0]))).all()


@pytest.mark.parametrize(
    ("wins", "losses", "p", "verdict"),
    [
        (9, 1, 2 * (1 + 10) / 2**10, "better"),
        (1, 9, 2 * (1 + 10) / 2**10, "worse"),
        (8, 2, 2 * (1 + 10 + 45) / 2**10, "within noise"),
        (5, 5, 1, "within noise"),
        (0, 0, 1, "within noise"),
    ],
)
def test_the_p_value_is_mcnemars_exact_one(wins, losses, p, verdict):
    models = {name: DummyClassifier(strategy="constant", constant=name) for name in "ab"}
    truth = ["b"] * wins + ["a"] * losses + ["c"] * 7  # both models get the last rows wrong
    X_test = np.zeros((len(truth), 1))
    result = compare(np.eye(3, 1), list("abc"), X_test, truth, models=models, verbose=False)
    assert [row["p_value"] for row in result] == [None, pytest.approx(p)]
    assert str(result).splitlines()[2].endswith(f"  {verdict} (p = {p:.2g})")


def test_testing_the_same_rows_again_adds_no_significance():
    folds = list(StratifiedKFold(2).split(TEXTS, LABELS))
    options = {"models": {"dummy": DummyClassifier(), "SVM": None}, "verbose": False}
    once, thrice = (compare(TEXTS, LABELS, cv=folds * n, **options) for n in (1, 3))
    assert once["SVM"]["p_value"] is None
    assert thrice["dummy"]["p_value"] == once["dummy"]["p_value"] < 1e-6


def test_tiny_and_rare_classes():
    result = compare(["xe đạp", "xe máy", "phở", ""], ["a", "a", "b", "c"], verbose=False)
    assert len(result) == len(NAMES)
    assert result.labels.tolist() == ["a", "a"]
    assert "2 left untested" in result.method
    assert len(compare(["xe", "phở"], [0, 1], ["xe", "mới"], [0, 2], verbose=False)) == len(NAMES)


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_vectors(form):
    X, y = load_iris(return_X_y=True)
    assert all(row["accuracy"] > 0.8 for row in compare(form(X), y, cv=2, verbose=False))


def test_the_cleaner_is_shared():
    bare = TextCleaner(strip_accents=True)
    texts, labels = ["đà lạt", "phở bò"], [0, 1]
    result = compare(texts, labels, ["da lat", "pho bo"], labels, preprocess=bare, verbose=False)
    assert [row["accuracy"] for row in result] == [1] * len(NAMES)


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
