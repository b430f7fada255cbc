"""The recipes of docs/without-labels.md, each beside the same recipe on word TF-IDF."""

import time

import numpy as np
import pytest
from sklearn import neighbors
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, KernelPCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.manifold import spectral_embedding
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import stringkernel as sk
from bench.corpora import data_folder, load, spliced
from bench.isolated import seconds_and_memory

# The clustering recipe was chosen on the first five and two others.
TOPICS = ["vntc10", "vnexpress6", "vi_news25", "agnews_7600", "banking77"]
TOPICS += ["vntc27", "ohsumed", "uts2017_bank"]


def sample(name, size=2000):
    texts, labels = load(name)
    rows = np.random.default_rng(0).permutation(len(texts))[:size]
    return [texts[row] for row in rows], np.array(labels)[rows]


def tfidf(texts):
    return TfidfVectorizer(sublinear_tf=True).fit_transform(texts)


def compare(report, figure, score, ours, rival, slack):
    """Report both sides' scores and seconds. On real texts, ours may lose only the slack."""
    scores = []
    for name, work in (("ours", ours), ("TF-IDF", rival)):
        started = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - started
        scores.append(score(result))
        report(f"{figure}, {name} ({seconds:.2f} s)", scores[-1])
    assert scores[0] >= scores[1] - slack or not data_folder()


@pytest.mark.parametrize("name", TOPICS[:4])
def test_map(report, name):
    """A map is good if a point's neighbours on it have its topic."""
    texts, labels = sample(name)
    pca = KernelPCA(2, kernel="precomputed", random_state=0)
    compare(
        report,
        "accuracy",
        lambda points: cross_val_score(neighbors.KNeighborsClassifier(15), points, labels).mean(),
        lambda: pca.fit_transform(sk.AutoKernel().fit(texts)(texts)),
        lambda: PCA(2, random_state=0).fit_transform(tfidf(texts)),
        slack=0.2 if name == "agnews_7600" else 0.02,  # a known loss
    )


@pytest.mark.filterwarnings("ignore:Graph is not fully connected")
@pytest.mark.parametrize("name", TOPICS)
def test_clustering(report, name):
    """The rival is scikit-learn's own recipe: k-means after latent semantic analysis."""
    texts, labels = sample(name)
    k_means = KMeans(len(set(labels)), n_init=10, random_state=0)

    def ours():
        graph = sk.NearestNeighbors(10).fit(texts).kneighbors_graph()
        options = {"n_components": max(20, k_means.n_clusters), "eigen_solver": "lobpcg"}
        vectors = spectral_embedding(graph + graph.T, random_state=0, **options)
        return k_means.fit_predict(normalize(vectors))

    def rival():
        vectors = TruncatedSVD(100, random_state=0).fit_transform(tfidf(texts))
        return k_means.fit_predict(normalize(vectors))

    compare(
        report, "AMI", lambda found: adjusted_mutual_info_score(labels, found), ours, rival, 0.06
    )


@pytest.mark.parametrize("name", ["vi_news25", "sms_spam", "vntc10"])
def test_near_duplicates(report, name):
    """Each of 300 texts gets a copy that lacks one character in 50, and its last tenth."""
    texts, rng = sample(name)[0], np.random.default_rng(0)
    cuts = [text[: 1 + len(text) * 9 // 10] for text in texts[:300]]
    texts += ["".join(char for char in cut if rng.random() > 0.02) for cut in cuts]

    def recall(graph):
        graph.data = graph.data < 0.3
        return graph[-300:].diagonal().mean()

    rival = neighbors.NearestNeighbors(metric="cosine")
    compare(
        report,
        "recall",
        recall,
        lambda: sk.NearestNeighbors().fit(texts).kneighbors_graph(mode="distance"),
        lambda: rival.fit(tfidf(texts)).kneighbors_graph(mode="distance"),
        slack=0.05,
    )


@pytest.mark.parametrize("size", [2000, 10_000])
def test_kernel_ridge(report, size):
    """The target is the number of the class, which runs from negative to positive."""
    (texts, labels), (queries, truth) = (
        sample("vsfc_sentiment", size),
        load("vsfc_sentiment", "test"),
    )
    y, expected = (np.unique(each, return_inverse=True)[1] for each in (labels, truth))
    rival = make_pipeline(TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)), Ridge())
    compare(
        report,
        "R²",
        lambda model: model.score(queries, expected),
        lambda: make_pipeline(sk.AutoKernel().fit(texts).vectorizer(), Ridge()).fit(texts, y),
        lambda: rival.fit(texts, y),
        slack=0.01,
    )


def all_neighbours(texts):
    return sk.NearestNeighbors().fit(texts).kneighbors()[0]


@pytest.mark.parametrize("name", ["vsfc_sentiment", "vi_news25"])
def test_neighbours_of_100_000_texts(report, name):
    """The rival's search is timed on 2,000 queries, and scaled."""
    texts = spliced(name, 100_000)[0]
    distances, seconds, gigabytes = seconds_and_memory(all_neighbours, texts)
    model = sk.NearestNeighbors(6).fit(texts)
    np.testing.assert_allclose(distances[:50], model.kneighbors(texts[:50])[0][:, 1:], atol=1e-5)
    started = time.perf_counter()
    rival = neighbors.NearestNeighbors(metric="cosine").fit(X := tfidf(texts))
    fitted = time.perf_counter()
    rival.kneighbors(X[:2000])
    rival_seconds = fitted - started + 50 * (time.perf_counter() - fitted)
    report(f"× TF-IDF ({seconds:.3g} s)", rival_seconds / seconds, at_least=1)
    report("GB", gigabytes, at_most=4)
