import unicodedata

import numpy as np
import pytest

import stringkernel as sk

TEXTS = ["đi biển", "tắm biển", "biển xanh", "ăn phở", "ăn bún", "phở bò"]
GOOD, DECOMPOSED = "tốt", unicodedata.normalize("NFD", "tốt")

pytestmark = pytest.mark.parametrize(
    "make", [sk.SVC, sk.LogisticRegression, sk.NearestCentroid, sk.NestedDichotomies]
)


def test_labels_that_are_equal_in_nfc_are_one_class(make):
    labels = [GOOD, DECOMPOSED, GOOD, "dở", "dở", "dở"]
    model = make().fit(TEXTS, labels)
    assert model.classes_.tolist() == ["dở", GOOD]
    assert model.score(TEXTS, labels) == model.score(TEXTS[:1], [GOOD]) == 1


def test_a_lone_spelling_is_kept(make):
    assert make().fit(TEXTS, [DECOMPOSED] * 3 + ["b"] * 3).predict(TEXTS[:1])[0] == DECOMPOSED


def test_score_takes_what_fit_takes(make):
    numbers = np.array([0, 0, 0, 1, 1, 1], object)
    strings = np.array(list("aaabbb"), "T" if np.__version__ >= "2" else object)
    for labels in (numbers, strings):
        model = make().fit(TEXTS, labels)
        assert model.score(TEXTS, labels) == model.score(iter(TEXTS), iter(labels)) == 1
