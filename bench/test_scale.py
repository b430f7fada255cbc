"""Training when the Gram does not fit."""

import numpy as np
import pytest

import stringkernel as sk
from bench.conftest import best_time
from bench.corpora import generate, load
from bench.isolated import fit_and_score

pytestmark = pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")

EXACT = sk.SubsequenceKernel(range(2, 6))


@pytest.mark.parametrize(
    ("corpus", "C", "target"),
    [
        ("sms_spam", 1, 2),
        ("sms_spam", 10, None),
        ("vsfc_sentiment", 1, 5),
        ("vsfc_sentiment", 10, None),
    ],
)
def test_a_cache_of_a_twentieth(report, corpus, C, target):
    (X, y), queries = load(corpus), load(corpus, "test")[0][:300]
    stored, cached = sk.SVC(EXACT, C), sk.SVC(EXACT, C, cache_size=0.05 * 4 * len(X) ** 2 / 2**20)
    seconds = [best_time(lambda model=model: model.fit(X, y), 1) for model in (stored, cached)]
    found, wanted = cached.decision_function(queries), stored.decision_function(queries)
    np.testing.assert_allclose(found, wanted, atol=5e-3)
    report(f"time / stored ({seconds[0]:.3g} s)", seconds[1] / seconds[0], at_most=target)


def test_a_cache_of_one_megabyte():
    (X, y), queries = load("sms_spam"), load("sms_spam", "test")[0]
    stored, cached = (sk.SVC(EXACT, cache_size=size).fit(X, y) for size in (None, 1))
    np.testing.assert_array_equal(cached.predict(queries), stored.predict(queries))


def spliced(n_rows):
    """Return sentences that each join halves of two real ones of the same class."""
    texts, labels = load("vsfc_sentiment")
    rng, words = np.random.default_rng(0), [text.split() for text in texts]
    pools = {label: np.flatnonzero(np.array(labels) == label) for label in set(labels)}
    rows = rng.integers(len(texts), size=n_rows)
    pairs = [(words[row], words[rng.choice(pools[labels[row]])]) for row in rows]
    joined = [" ".join(a[: len(a) // 2 + 1] + b[len(b) // 2 :]) for a, b in pairs]
    return joined, [labels[row] for row in rows]


@pytest.mark.parametrize("n_rows", [10_000, 100_000])
@pytest.mark.parametrize("source", ["spliced", "generated"])
def test_the_default_model_under_four_gigabytes(report, source, n_rows):
    train, test = spliced(n_rows), load("vsfc_sentiment", "test")
    if source == "generated":  # faint classes: most rows become support vectors
        train, test = generate(n_rows, 60, 2), generate(3000, 60, 2, seed=1)
    accuracy, seconds, peak = fit_and_score(sk.SVC(), train, test, max_bytes=4 * 10**9)
    report("seconds", seconds)
    report("accuracy", accuracy)
    report("peak memory, GB", peak, at_most=4)
