"""The speed and memory of ``SVC()`` on texts, on one thread unless a test says otherwise."""

from itertools import pairwise

import numpy as np
import pytest

import stringkernel as sk
from bench.conftest import best_time
from bench.corpora import generate, load, spliced
from bench.isolated import fit_and_score, load_and_predict
from bench.rivals import WORDS, FastText, subsequence_svm, tfidf_svm

pytestmark = pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")

MAX_ACCURACY_LOST = 0.005


def test_the_full_vietnamese_benchmark(report):
    train, test = load("vntc10_full"), load("vntc10_full", "test")
    accuracy, seconds, peak = fit_and_score(sk.SVC(n_jobs=1), train, test)
    report(f"accuracy ({seconds:.3g} s, {peak:.3g} GB)", accuracy)
    rivals = {"TF-IDF": tfidf_svm(**WORDS), "TF-IDF, min_df=2": tfidf_svm(**WORDS, min_df=2)}
    for name, rival in rivals.items():
        theirs = fit_and_score(rival, train, test)
        report(f"accuracy of {name}", theirs[0], at_most=accuracy + MAX_ACCURACY_LOST)
        report(f"× {name} ({theirs[1]:.3g} s)", theirs[1] / seconds, at_least=3)
        report(f"memory ÷ {name}'s", peak / theirs[2], at_most=1.25)
    pytest.importorskip("fasttext")
    theirs = fit_and_score(FastText(), train, test)
    report("accuracy of fastText", theirs[0])
    report(f"× fastText ({theirs[1]:.3g} s)", theirs[1] / seconds)
    report("memory ÷ fastText's", peak / theirs[2])


@pytest.mark.parametrize("corpus", ["banking77", "vntc10"])
def test_one_query(race, report, corpus):
    train, (queries, truth) = load(corpus), load(corpus, "test")
    ours, theirs = sk.SVC(n_jobs=1).fit(*train), tfidf_svm(**WORDS).fit(*train)
    lost = theirs.score(queries, truth) - ours.score(queries, truth)
    report("accuracy lost", lost, at_most=MAX_ACCURACY_LOST)
    race(
        lambda: [ours.predict([query]) for query in queries[:100]],
        lambda: [theirs.predict([query]) for query in queries[:100]],
        "TF-IDF, 100 calls",
        at_least=3,
    )


def test_loading(report, tmp_path):
    (texts, labels), queries = load("vntc10"), load("vntc10", "test")[0][:2]
    figures = []
    for model in sk.SVC(), subsequence_svm(texts):
        sk.save(model.fit(texts, labels), path := tmp_path / str(len(figures)))
        figures.append(min(load_and_predict(path, queries) for _ in range(3)))
    (seconds, size), (kernel_seconds, kernel_size) = figures
    report("MB on disk", (tmp_path / "0").stat().st_size / 1e6)
    report(f"MB loaded (a kernel model: {1000 * kernel_size:.0f})", 1000 * size, at_most=100)
    report(f"time ({seconds:.2g} s) ÷ a kernel model's", seconds / kernel_seconds, at_most=0.3)


def report_steps(report, unit, jobs):
    """Report the time of a training row in each job, and the worst rise from one to the next."""
    costs = []
    for size, (texts, labels) in jobs:
        model = sk.SVC(n_jobs=1)
        seconds = best_time(lambda: model.fit(texts, labels), 1 if len(texts) > 50_000 else 3)  # noqa: B023
        costs.append(seconds / len(texts))
        report(f"µs a row at {size:,} {unit}", 1e6 * costs[-1])
    report("worst step", max(after / before for before, after in pairwise(costs)), at_most=1.4)


@pytest.mark.parametrize("corpus", ["vsfc_sentiment", "banking77"])
def test_the_cost_of_a_row_as_rows_grow(report, corpus):
    sizes = [2000, 4000, 8000, 12_000, 19_000, 21_000, 40_000, 100_000, 200_000]
    report_steps(report, "rows", ((n, spliced(corpus, n)) for n in sizes))


def test_the_cost_of_a_row_as_classes_grow(report):
    """Each class has weights of its own, so the cost must grow. It must not jump."""
    counts = np.unique(np.geomspace(2, 1000, 24).round().astype(int))
    report_steps(report, "classes", ((n, generate(5000, 80, n)) for n in counts))


@pytest.mark.parametrize("corpus", ["vsfc_sentiment", "banking77"])
def test_a_million_spliced_texts(report, corpus):
    train, test = spliced(corpus, 1_000_000), load(corpus, "test")
    runs = [fit_and_score(sk.SVC(n_jobs=n_jobs), train, test) for n_jobs in (1, 2)]
    (accuracy, one, _), (same_accuracy, two, _) = runs
    assert accuracy == same_accuracy
    report(f"accuracy ({one:.3g} s, then {two:.3g} s)", accuracy)
    report("peak memory, GB", max(peak for *_, peak in runs), at_most=8)
    report("× one thread", one / two, at_least=1.7)
