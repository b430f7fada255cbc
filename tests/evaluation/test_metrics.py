import pytest

from stringkernel.evaluation.metrics import class_scores

pytestmark = pytest.mark.filterwarnings("error")


def test_a_class_that_is_only_true_or_only_predicted_scores_0():
    assert class_scores(list("aaab"), list("aaca")) == [
        ("a", 3, 2 / 3, 2 / 3, pytest.approx(2 / 3)),
        ("b", 1, 0, 0, 0),
        ("c", 0, 0, 0, 0),
        ("(macro average)", 4, *[pytest.approx(2 / 9)] * 3),
        ("(accuracy)", 4, None, None, 0.5),
    ]


@pytest.mark.parametrize("labels", [["a"], list(map(str, range(50)))], ids=["one", "all differ"])
def test_any_number_of_classes_is_scored_without_a_warning(labels):
    assert {row[-1] for row in class_scores(labels, labels)} == {1.0}
