import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit, log_expit

import stringkernel as sk
from stringkernel.multiclass.acceptance import Acceptance
from stringkernel.multiclass.calibration import fit_sigmoids
from tests.topics import topic_texts

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("strength", [0.3, 1, 3, 30])
def test_sigmoids_minimise_platts_penalised_loss(strength):
    rng = np.random.default_rng(0)
    odds, weights = rng.normal(0, 3, (200, 4)), rng.uniform(0.5, 1.5, 200)
    is_member = rng.random(odds.shape) < expit(strength * odds + [-3, -1, 0, 2])
    found = np.transpose(fit_sigmoids(odds, is_member, weights))
    for x, is_in, point in zip(odds.T, is_member.T, found, strict=True):
        t = np.where(is_in, (is_in.sum() + 1) / (is_in.sum() + 2), 1 / ((~is_in).sum() + 2))

        def loss(p, x=x, t=t):
            logs = t * log_expit(p[0] * x + p[1]) + (1 - t) * log_expit(-p[0] * x - p[1])
            return -weights @ logs / weights.mean() + ((p[0] - 1) ** 2 + p[1] ** 2) / 2

        assert_allclose(point, minimize(loss, [1, 0]).x, atol=0.02)


def test_own_probabilities_are_calibrated_where_every_text_has_a_class():
    rng = np.random.default_rng(0)
    codes = rng.choice(3, 20_000, p=[0.7, 0.2, 0.1])
    logits = 3 * rng.normal(1.5 * np.eye(3)[codes])  # too sure, and blind to the classes' sizes
    proba = Acceptance.fit(logits[::2], codes[::2], np.ones(10_000), 10_000)(logits[1::2])
    for k, column in enumerate(proba.T):
        bins = (column * 5).astype(int)
        gaps = np.bincount(bins, column - (codes[1::2] == k)) / np.bincount(bins)
        assert np.abs(gaps).max() < 0.07


@pytest.mark.parametrize(
    "model",
    [
        sk.SVC(),
        sk.SVC(probability=True),
        sk.SVC(sk.SpectrumKernel(1, unit="word")),
        sk.SVC(sk.SpectrumKernel(1, unit="word"), probability=True),
    ],
    ids=["default", "default with probabilities", "kernel", "kernel with probabilities"],
)
def test_a_class_rejects_the_topics_that_training_lacked(model):
    model.fit(*topic_texts(range(4), 20))
    known, labels = topic_texts(range(4), 25, seed=1)
    assert (model.accepts(known) == (np.c_[labels] == model.classes_)).all(axis=1).mean() > 0.7
    unknown = topic_texts(range(4, 12), 12, seed=1)[0]
    assert model.has_evidence(unknown).all()
    assert model.accepts(unknown).mean() < 0.02


def test_a_higher_threshold_accepts_fewer_and_predict_is_the_best_class():
    model = sk.SVC(probability=True).fit(*topic_texts(range(3), 20))
    texts = topic_texts(range(6), 10, seed=1)[0]
    proba = model.accept_proba(texts)
    for threshold in (0, 0.05, 0.5, 0.9):
        assert_array_equal(model.accepts(texts, threshold), proba >= threshold)
    assert_array_equal(model.predict(texts), model.classes_[model.predict_proba(texts).argmax(1)])
    with pytest.raises(ValueError, match="threshold must be a number in"):
        model.accepts(texts, 50)


def test_no_class_accepts_a_text_without_evidence():
    model = sk.SVC().fit(*topic_texts(range(2), 20))
    assert not model.accept_proba(["", "Привет мир"]).any()
    assert not model.accepts(["", "Привет мир"], 0).any()


@pytest.mark.parametrize("multiclass", ["ovo", "end"])
@pytest.mark.parametrize("probability", [False, True])
def test_every_strategy_accepts_its_own_texts(multiclass, probability):
    model = sk.SVC(multiclass=multiclass, probability=probability).fit(*topic_texts(range(4), 20))
    texts, labels = topic_texts(range(4), 10, seed=1)
    assert model.accepts(texts)[np.arange(40), np.searchsorted(model.classes_, labels)].mean() > 0.7


def test_a_kernel_model_needs_probabilities_for_a_threshold():
    model = sk.SVC(sk.SpectrumKernel(2)).fit(*topic_texts(range(3), 5))
    with pytest.raises(ValueError, match="probability=True"):
        model.accepts(["abc"], 0.8)


def test_a_refit_forgets_the_earlier_decisions():
    model = sk.SVC().fit(*topic_texts(range(4), 20))
    model.set_params(kernel=sk.SpectrumKernel(2)).fit(*topic_texts(range(3), 5))
    assert model.accepts(topic_texts(range(3), 1)[0]).shape == (3, 3)
