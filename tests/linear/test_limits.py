import pickle

import numpy as np
import pytest

import stringkernel as sk
from tests.topics import TEST, TRAIN

pytestmark = pytest.mark.filterwarnings("error", "ignore::stringkernel.NoEvidenceWarning")


@pytest.mark.parametrize("tol", [0.1, 1, 1e307])
def test_a_loose_tolerance_still_learns_and_is_not_overconfident(tol):
    model = sk.SVC(tol=tol, probability=True).fit(*TRAIN)
    assert model.score(*TEST) > 0.65
    assert model.predict_proba(TEST[0]).max(axis=1).mean() < 0.85
    few = TRAIN[0][::7], TRAIN[1][::7]
    assert model.fit(*few).score(*few) > 0.9


@pytest.mark.parametrize(("C", "weight"), [(1e39, 1), ("auto", 1e38), (1e-300, 1e300)])
def test_costs_beyond_float32_are_refused_by_name(C, weight):
    with pytest.raises(ValueError, match="C, the weights and their product"):
        sk.SVC(C=C).fit(*TRAIN, np.full(len(TRAIN[0]), weight))


def test_predicting_leaves_the_model_as_it_is():
    model = sk.SVC().fit(*TRAIN)
    attributes, stored = set(vars(model)), pickle.dumps(model)
    model.predict(TEST[0])
    assert (set(vars(model)), pickle.dumps(model)) == (attributes, stored)
