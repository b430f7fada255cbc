"""scikit-learn's own checks, which run on vectors and precomputed kernels."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from stringkernel import SVC, SVR, NuSVC, OneClassSVM, TunedSVC

# The checks compare weighted rows with repeated ones to seven digits. As in scikit-learn,
# gamma="scale" does not look at the weights.
EXACT = {"tol": 1e-10, "gamma": 1.0}

NOT_A_GRAM = dict.fromkeys(
    ["check_decision_proba_consistency", "check_outliers_fit_predict", "check_outliers_train"],
    "it passes vectors, whatever the pairwise tag",
)
FOLDS = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "copies of a row fall into different folds, which a weighted row cannot",
)
CLASS_WEIGHT = {"check_class_weight_classifiers": "a ν per class refuses class_weight"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kernel", ["auto", "precomputed"])
@pytest.mark.parametrize(
    ("model", "expected_failures"),
    [
        (SVC(), {}),
        (SVC(probability=True), FOLDS),
        (NuSVC(max_iter=20_000), CLASS_WEIGHT),  # random labels leave very narrow margins
        (SVR(), {}),
        (OneClassSVM(), {}),
        (TunedSVC(C=[1, 3], cv=2), {}),
    ],
    ids=["SVC", "probability", "NuSVC", "SVR", "OneClassSVM", "TunedSVC"],
)
def test_scikit_learn_checks(model, expected_failures, kernel):
    results = check_estimator(model.set_params(kernel=kernel, **EXACT), on_fail=None)
    expected = {*expected_failures, *(NOT_A_GRAM if kernel == "precomputed" else ())}
    failed = [each for each in results if each["status"] == "failed"]
    assert len(results) > 40
    assert not [
        (f["check_name"], f["exception"]) for f in failed if f["check_name"] not in expected
    ]
