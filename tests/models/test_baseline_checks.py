import pytest
from sklearn.utils.estimator_checks import check_estimator

from stringkernel import (
    KNeighborsClassifier,
    LogisticRegression,
    NearestCentroid,
    NestedDichotomies,
    TopicHierarchy,
)

NOT_A_GRAM = {"check_decision_proba_consistency": "it passes vectors, whatever the pairwise tag"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "expected_failures"),
    [
        (LogisticRegression(), {}),
        (KNeighborsClassifier(), {}),
        (KNeighborsClassifier(kernel="precomputed"), NOT_A_GRAM),
        (NearestCentroid(), {}),
        (NearestCentroid("precomputed"), {}),
        (NestedDichotomies(n_trees=2), {}),
        (TopicHierarchy(), {}),
    ],
    ids=str,
)
def test_scikit_learn_checks(model, expected_failures):
    results = check_estimator(model, on_fail=None)
    failures = {each["check_name"] for each in results if each["status"] == "failed"}
    assert len(results) > 40
    assert failures <= set(expected_failures)
