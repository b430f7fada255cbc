import pytest
from sklearn.utils.estimator_checks import check_estimator

from stringkernel import (
    KNeighborsClassifier,
    LogisticRegression,
    NearestCentroid,
    NearestNeighbors,
    NestedDichotomies,
    TopicHierarchy,
    load,
    save,
)
from tests.topics import TEST, TRAIN

NOT_A_GRAM = {"check_decision_proba_consistency": "it passes vectors, whatever the pairwise tag"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "expected_failures"),
    [
        (LogisticRegression(), {}),
        (KNeighborsClassifier(gamma=0.1), {}),  # "scale" ignores weights, as in scikit-learn
        (KNeighborsClassifier(kernel="precomputed"), NOT_A_GRAM),
        (NearestCentroid(gamma=0.1), {}),
        (NearestCentroid("precomputed"), {}),
        (NearestNeighbors(), {}),
        (NestedDichotomies(n_trees=2), {}),
        (TopicHierarchy(), {}),
    ],
    ids=str,
)
def test_scikit_learn_checks(model, expected_failures):
    results = check_estimator(model, on_fail=None)
    failures = {each["check_name"] for each in results if each["status"] == "failed"}
    assert len(results) > 30
    assert failures <= set(expected_failures)


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        KNeighborsClassifier(thresholds={"du lịch": 0.1}),
        NearestCentroid(),
        NestedDichotomies(n_trees=2),
        TopicHierarchy(
            {"a": ["du lịch", "ẩm thực"], "b": {"thể thao", "công nghệ"}}, KNeighborsClassifier()
        ),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_saved_model_gives_identical_scores(model, tmp_path):
    save(model.fit(*TRAIN), tmp_path / "model")
    method = "decision_function" if hasattr(model, "decision_function") else "predict_proba"
    ours, loaded = (getattr(each, method)(TEST[0]) for each in (model, load(tmp_path / "model")))
    assert ours.tolist() == loaded.tolist()
