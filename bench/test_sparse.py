"""Sparse features beside scikit-learn's vectorizers and SciPy's sparse product."""

from unicodedata import normalize

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from bench.conftest import best_time
from bench.corpora import load
from stringkernel import SpectrumKernel, SubsequenceKernel, SubsequenceVectorizer
from stringkernel.kernels.auto import choose_kernel
from stringkernel.runtime.threads import thread_limit

WORDS = {"token_pattern": r"\w+|[^\w\s]", "ngram_range": (1, 2), "lowercase": False}
CHARACTERS = {"analyzer": "char", "ngram_range": (5, 5), "lowercase": False}


@pytest.fixture(autouse=True)
def one_thread():
    with thread_limit(1):
        yield


def texts_of(name):
    """Return texts that both sides cut up alike: scikit-learn collapses runs of white space."""
    return [" ".join(normalize("NFC", text.lower()).split()) for text in load(name)[0]]


def counted_gram(texts, options):
    counts = CountVectorizer(**options).fit_transform(texts)
    return (counts @ counts.T).toarray()


@pytest.mark.parametrize(
    ("kernel", "options"),
    [
        (SubsequenceKernel((1, 2), unit="word", max_gap=3), WORDS),
        (SpectrumKernel(5), CHARACTERS),
    ],
    ids=["gapped words", "spectrum"],
)
def test_gram(race, kernel, options):
    texts = texts_of("vntc10")
    contiguous = SpectrumKernel(kernel.length, unit=kernel.unit, normalize=False)
    assert_allclose(contiguous(texts[:40]), counted_gram(texts[:40], options), rtol=1e-3)
    race(
        lambda: kernel(texts),
        lambda: counted_gram(texts, options),
        "CountVectorizer",
        at_least=3,
        rival_rounds=2,
    )


@pytest.mark.parametrize(("unit", "length", "max_gap"), [("word", (1, 2), 3), ("char", 5, 1)])
def test_counting_is_linear(report, unit, length, max_gap):
    pages = texts_of("vntc10")
    long = [" ".join(pages[k : k + 10]) for k in range(0, len(pages), 10)]
    short = [text[: len(text) // 10] for text in long]
    kernel = SubsequenceKernel(length, unit=unit, max_gap=max_gap)
    times = [best_time(lambda texts=texts: kernel.diag(texts), 5) for texts in (short, long)]
    report("time for 10× longer texts", times[1] / times[0], at_most=12)


def test_vectorizer(race):
    texts = texts_of("vsfc_sentiment")
    ours = SubsequenceVectorizer(range(1, 6), 1, max_gap=0, idf="subsequence", normalize="total")
    rival = TfidfVectorizer(analyzer="char", ngram_range=(1, 5))
    a, b = ours.fit_transform(texts[:300]), rival.fit_transform(texts[:300])
    assert_allclose((a @ a.T).toarray(), (b @ b.T).toarray(), atol=1e-12)
    race(lambda: ours.fit_transform(texts), lambda: rival.fit_transform(texts), "TfidfVectorizer")


def test_default_kernel(benchmark, report):
    texts = texts_of("arabic_dialects")
    kernel, _ = choose_kernel(texts)
    benchmark.pedantic(lambda: kernel.prepare(texts, fit=True).gram(), rounds=2)
    report(f"seconds for {len(texts):,} rows", benchmark.stats.stats.min)
    operator = kernel.prepare(texts, fit=True)
    some = operator.subset(np.arange(200))
    X = sum(factor * (part[:200] @ part[:200].T) for factor, part in operator.feature_matrices())
    assert_allclose(some.gram(), X.toarray(), atol=1e-4)


@pytest.mark.parametrize("name", ["vsfc_sentiment", "vnexpress6"])
def test_one_text(report, name):
    query, *texts = texts_of(name)[:2001]
    operator = choose_kernel(texts)[0].prepare(texts, fit=True)
    coef = np.random.default_rng(0).normal(size=len(texts))
    score, attribute = operator.matvec(coef[:, None]), operator.attributor(coef)
    assert_allclose(attribute(query).sum(), score(operator.encode([query]))[0, 0], atol=1e-4)
    seconds = best_time(lambda: score(operator.encode([query])), 200)
    report("µs to score", seconds * 1e6)
    report("attributing / scoring", best_time(lambda: attribute(query), 200) / seconds, at_most=10)
