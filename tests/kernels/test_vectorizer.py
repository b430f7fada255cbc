import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from stringkernel import SubsequenceVectorizer
from tests import oracles

TEXTS = oracles.random_texts(np.random.default_rng(0), 12, 10)


@pytest.mark.parametrize("idf", [None, "symbol", "subsequence"])
def test_products_are_kernel_values(idf):
    queries = oracles.random_texts(np.random.default_rng(1), 6, 10, "abcd")
    options = {"length": [2, 3], "max_gap": 2, "counts": "log", "idf": idf}
    vectorizer = SubsequenceVectorizer(**options)
    training = vectorizer.fit_transform(TEXTS)
    rows = pickle.loads(pickle.dumps(vectorizer)).transform(queries)
    assert rows.has_canonical_format
    expected = oracles.kernel(queries, TEXTS, fitted_on=TEXTS, **options)
    assert_allclose((rows @ training.T).toarray(), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("rival", "options"),
    [(CountVectorizer, {"normalize": False}), (TfidfVectorizer, {"idf": "subsequence"})],
)
def test_contiguous_features_are_scikit_learns(rival, options):
    ours = SubsequenceVectorizer(3, decay=1, max_gap=0, **options).fit(TEXTS)
    theirs = rival(analyzer="char", ngram_range=(3, 3)).fit(TEXTS)
    order = np.argsort(ours.get_feature_names_out())
    assert list(ours.get_feature_names_out()[order]) == list(theirs.get_feature_names_out())
    assert_allclose(ours.transform(TEXTS).toarray()[:, order], theirs.transform(TEXTS).toarray())


def test_names_of_words_and_bytes():
    words = SubsequenceVectorizer(2, unit="word").fit(["đi biển!"])
    assert list(words.get_feature_names_out()) == ["đi biển", "đi !", "biển !"]
    raw = SubsequenceVectorizer(2, max_gap=0, unit="byte").fit(["đi"])
    assert list(raw.get_feature_names_out()) == ["đ", "\\x91i"]


def test_in_a_pipeline():
    model = make_pipeline(SubsequenceVectorizer(2, dtype=np.float32), LinearSVC())
    model.fit(["aaab", "aaba", "bbba", "babb"], [0, 0, 1, 1])
    assert model.predict(["aaxa", "bxbb"]).tolist() == [0, 1]


def test_errors():
    with pytest.raises(NotFittedError):
        SubsequenceVectorizer().transform(TEXTS)
    with pytest.raises(ValueError, match="max_gap must be an integer"):
        SubsequenceVectorizer(max_gap=None).fit(TEXTS)
    with pytest.raises(ValueError, match="no text long enough"):
        SubsequenceVectorizer().fit(["ab"])
