import numpy as np
import pytest

import stringkernel as sk
from tests.topics import tagged_texts, topic_texts

pytestmark = pytest.mark.filterwarnings("error")

TEXTS, LABELS = topic_texts(range(2), 20)
CLEAR = topic_texts(range(2), 100, seed=1)[0]
MIXED = [f"{first} {second}" for first, second in zip(CLEAR[:10], CLEAR[-10:], strict=True)]


@pytest.mark.parametrize(
    "model", [sk.SVC(), sk.SVC(sk.SpectrumKernel(3)), sk.LogisticRegression(), sk.NearestCentroid()]
)
def test_texts_between_the_classes_come_first(model):
    rows = sk.suggest(model.fit(TEXTS, LABELS), CLEAR[10:-10] + MIXED, 5)
    assert rows[0] >= 180
    assert np.count_nonzero(rows >= 180) >= 2  # the others give way to texts unlike them


def test_near_copies_take_one_place():
    model = sk.SVC().fit(TEXTS, LABELS)
    closest = MIXED[np.abs(model.decision_function(MIXED)).argmin()]
    texts = [f"{closest} {k}" for k in range(300)] + [closest] * 2000 + CLEAR
    assert np.count_nonzero(sk.suggest(model, texts, 10) < 2300) == 1


def test_blank_texts_and_copies_are_left_out_and_foreign_texts_come_last():
    model = sk.SVC().fit(TEXTS, LABELS)
    assert sk.suggest(model, ["", "Привет мир", " ", CLEAR[0], CLEAR[0]], 9).tolist() == [3, 1]
    assert sk.suggest(model, [""]).tolist() == sk.suggest(model, []).tolist() == []


def test_with_several_labels_the_closest_one_counts():
    model, texts = sk.SVC().fit(*tagged_texts(100)), tagged_texts(50, seed=1)[0]
    assert sk.suggest(model, texts, 1) == np.abs(model.decision_function(texts)).min(1).argmin()


def test_bad_requests_are_named():
    with pytest.raises(TypeError, match="needs a classifier"):
        sk.suggest(sk.SVR().fit(TEXTS, range(40)), CLEAR)
    with pytest.raises(ValueError, match="from 1 to 1000"):
        sk.suggest(sk.SVC().fit(TEXTS, LABELS), CLEAR, 1001)
