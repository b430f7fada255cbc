"""Finding one topic among many, from a few labels: the figures in docs/benchmarks.md."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

import stringkernel as sk
from bench.corpora import data_folder, load

TRAVEL = "Du lich"
N_DRAWS = 10

pytestmark = pytest.mark.skipif(data_folder() is None, reason="needs the real corpora")


def trained(texts, labels):
    """Fit as ``stringkernel train`` does."""
    model = sk.SVC(probability=True)
    model.fit_cross_validated(texts, labels)
    return model


def accepted(model, texts):
    if TRAVEL not in model.classes_:
        return np.zeros(len(texts), bool)
    return model.accepts(texts)[:, model.classes_.tolist().index(TRAVEL)]


def travel_f1(model):
    texts, labels = load("vntc27", "test")
    return f1_score(np.array(labels) == TRAVEL, accepted(model, texts), zero_division=0)


def few_topics(seed, n_other=0, n_each=20):
    """Return a model of travel and three other topics, and perhaps of a class "other"."""
    (texts, labels), rng = map(np.array, load("vntc27"), [object] * 2), np.random.default_rng(seed)
    topics = [TRAVEL, *rng.choice(sorted(set(labels) - {TRAVEL}), 3, replace=False)]
    rows = [rng.permutation(np.flatnonzero(labels == topic))[:n_each] for topic in topics]
    is_other = ~np.isin(labels, topics)
    rows = np.concatenate([*rows, rng.choice(np.flatnonzero(is_other), n_other, replace=False)])
    return trained(texts[rows], np.where(is_other, "other", labels)[rows])


@pytest.mark.parametrize(("n_other", "target"), [(0, 0.65), (200, 0.80)])
def test_one_topic_is_found_among_27(report, n_other, target):
    scores = [travel_f1(few_topics(100 + seed, n_other)) for seed in range(N_DRAWS)]
    report("travel F1, the worst draw", min(scores))
    report("travel F1, mean", np.mean(scores), at_least=target)


@pytest.mark.filterwarnings("ignore::stringkernel.DataWarning")
@pytest.mark.parametrize("n_each", [20, 100])
def test_real_pages_on_other_topics_are_not_accepted(report, n_each):
    texts, _ = sk.read_dataset(data_folder() / "pages")
    counts = [
        int(accepted(few_topics(100 + seed, 0, n_each), texts).sum()) for seed in range(N_DRAWS)
    ]
    report(f"accepted of {len(texts)} pages, mean", np.mean(counts))
    report("the same, the worst draw", max(counts))
    report("the same, the median draw", np.median(counts), at_most=3)


def labelled_in_rounds(seed, choose):
    """Start from 20 random labels with two of travel at least, and add 20 at a time."""
    (texts, labels), rng = map(np.array, load("vntc27"), [object] * 2), np.random.default_rng(seed)
    labels = np.where(labels == TRAVEL, TRAVEL, "other")
    draws = (rng.choice(len(texts), 20, replace=False) for _ in range(1000))
    rows = next(some for some in draws if np.sum(labels[some] == TRAVEL) >= 2)
    while len(rows) < 100:
        rest = np.delete(np.arange(len(texts)), rows)
        rows = np.r_[rows, rest[choose(trained(texts[rows], labels[rows]), texts[rest], rng)]]
    return trained(texts[rows], labels[rows])


def random_labels(seed):
    (texts, labels), rng = map(np.array, load("vntc27"), [object] * 2), np.random.default_rng(seed)
    rows = rng.choice(len(texts), 100, replace=False)
    labels = np.where(labels[rows] == TRAVEL, TRAVEL, "other")
    return travel_f1(trained(texts[rows], labels)) if TRAVEL in labels else 0.0


def test_suggested_labels_beat_random_ones(report):
    seeds = range(100, 100 + N_DRAWS)
    suggested = [travel_f1(labelled_in_rounds(s, lambda m, X, _: sk.suggest(m, X))) for s in seeds]
    random = [random_labels(seed) for seed in seeds]
    report("travel F1, random labels", np.mean(random))
    report("gain of suggested labels", np.mean(suggested) - np.mean(random), at_least=0.2)
