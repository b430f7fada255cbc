"""The cleaner, the baselines, explanations and compare, each beside its nearest rival."""

import unicodedata
import warnings
from functools import cache

import numpy as np
import pytest
from sklearn import linear_model, neighbors
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import stringkernel as sk
from bench.conftest import best_time
from bench.corpora import generate, load

SIZES = ["2 rows", "vsfc_sentiment", "50 classes", "long texts"]


@cache
def dataset(size):
    """Return training texts and labels, then test texts and labels."""
    if size == "2 rows":
        return (["bãi biển đẹp", "phở bò ngon"], ["a", "b"]) * 2
    if size == "50 classes":
        return *generate(1500, 150, 50), *generate(500, 150, 50, seed=1)
    if size == "long texts":
        return (*(part[::3] for part in load("vntc10") + load("vntc10", "test")),)
    return *load(size), *load(size, "test")


def word_tfidf(**options):
    return TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, **options)


def fit_and_score(model, size):
    X, y, X_test, y_test = dataset(size)
    return model.fit(X, y).score(X_test, y_test)


def about(accuracy, size):
    """Return the lowest accuracy within two standard errors of a rival's on the test set."""
    return accuracy - 2 * np.sqrt(accuracy * (1 - accuracy) / len(dataset(size)[3]))


def race_models(race, report, ours, rival, name, size, at_least):
    """Models of one kind differ in their features, so ours must be about as accurate, not equal."""
    scores = {}
    race(
        lambda: scores.update(ours=fit_and_score(ours, size)),
        lambda: scores.update(rival=fit_and_score(rival, size)),
        name,
        at_least=at_least,
        rounds=20 if size == "2 rows" else 2,
    )
    report("accuracy", scores["ours"], at_least=about(scores["rival"], size))
    report("the rival's accuracy", scores["rival"])


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("size", ["2 rows", "vsfc_sentiment", "vntc10"])
def test_cleaner(race, report, size, form):
    """The rival does less: no tone placement, look-alikes or invisible characters."""
    texts = [unicodedata.normalize(form, text) for text in dataset(size)[0]]
    cleaner = sk.TextCleaner()

    def plain():
        return [" ".join(unicodedata.normalize("NFC", text).casefold().split()) for text in texts]

    assert cleaner.transform(plain()) == cleaner.transform(texts)
    rounds = 200 if size == "2 rows" else 3
    race(lambda: cleaner.transform(texts), plain, "NFC, casefold, split", rounds=rounds)
    n_bytes = len("".join(texts).encode())
    report("MB of UTF-8 a second", n_bytes / best_time(lambda: cleaner.transform(texts), 3) / 1e6)


@pytest.mark.parametrize("size", SIZES)
def test_logistic_regression(race, report, size):
    words = word_tfidf(min_df=1 if size == "2 rows" else 2)
    rival = make_pipeline(words, linear_model.LogisticRegression(C=10, max_iter=1000))
    race_models(race, report, sk.LogisticRegression(), rival, "scikit-learn", size, 1.5)


@pytest.mark.parametrize("size", SIZES)
def test_neighbours(race, report, size):
    k = min(15, len(dataset(size)[0]))
    voter = neighbors.KNeighborsClassifier(k, weights=lambda far: 1.001 - far, metric="cosine")
    rival = make_pipeline(word_tfidf(), voter)
    race_models(race, report, sk.KNeighborsClassifier(), rival, "scikit-learn, words", size, 0.8)


@pytest.mark.parametrize("size", SIZES)
def test_centroid(race, report, size):
    """scikit-learn's makes its input dense, so it gets the 5,000 commonest features."""
    rival = make_pipeline(word_tfidf(max_features=5000), neighbors.NearestCentroid())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of features that do not vary within a class
        race_models(race, report, sk.NearestCentroid(), rival, "scikit-learn, words", size, 0.8)


@pytest.mark.parametrize("size", SIZES)
def test_nested_dichotomies(race, report, size):
    """Ten trees see each row about 10 · depth times, against once for the flat model."""
    flat = sk.LogisticRegression()
    race_models(race, report, sk.NestedDichotomies(), flat, "flat model", size, 1 / 30)


@pytest.mark.parametrize("size", ["2 rows", "vsfc_sentiment", "50 classes"])
def test_compare(race, report, size):
    """The rival is the same line-up from scikit-learn's parts, with a small network."""
    X, y, X_test, y_test = dataset(size)
    line_up = [
        make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(1, 5)), LinearSVC()),
        make_pipeline(word_tfidf(), linear_model.LogisticRegression(C=10)),
        make_pipeline(CountVectorizer(), MultinomialNB()),
        make_pipeline(word_tfidf(), neighbors.KNeighborsClassifier(min(15, len(X)))),
        make_pipeline(word_tfidf(max_features=5000), neighbors.NearestCentroid()),
        make_pipeline(word_tfidf(max_features=4000), MLPClassifier((64,), max_iter=20)),
    ]
    scores = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        race(
            lambda: scores.update(ours=sk.compare(X, y, X_test, y_test, verbose=False)),
            lambda: scores.update(rival=[fit_and_score(model, size) for model in line_up]),
            "scikit-learn",
            at_least=None if size == "2 rows" else 1,
            rounds=1,
        )
    ours = np.mean([row["accuracy"] for row in scores["ours"]])
    report("mean accuracy", ours, at_least=about(np.mean(scores["rival"]), size))


@pytest.mark.parametrize(
    "kernel", ["auto", sk.SubsequenceKernel(range(2, 6))], ids=["auto", "exact"]
)
@pytest.mark.parametrize("corpus", ["vsfc_sentiment", "dna_ctcf", "vntc10"])
def test_explaining_beside_predicting(report, corpus, kernel):
    """The exact kernel takes these by batches, by primal weights and by strips."""
    n_rows = 2000 if kernel == "auto" or corpus != "vntc10" else 30
    X, y = (part[:: max(1, len(part) // n_rows)] for part in load(corpus))
    model, queries = sk.SVC(kernel).fit(X, y), load(corpus, "test")[0][:10]
    for found in map(model.explain, queries):
        assert np.isclose(found.contributions.sum() + found.intercept, found.score, 0, 1e-4)
    explaining = best_time(lambda: [model.explain(text) for text in queries], 3)
    predicting = best_time(lambda: [model.predict([text]) for text in queries], 3)
    report("explain / predict", explaining / predicting, at_most=10)
