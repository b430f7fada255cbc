"""Training when the Gram does not fit."""

import numpy as np
import pytest

import stringkernel as sk
from bench.conftest import best_time
from bench.corpora import load

pytestmark = pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")

EXACT = sk.SubsequenceKernel(range(2, 6))


@pytest.mark.parametrize(
    ("corpus", "C", "target"),
    [
        ("sms_spam", 1, 2),
        ("sms_spam", 10, 5),
        ("vsfc_sentiment", 1, 5),
        ("vsfc_sentiment", 10, 5),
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
