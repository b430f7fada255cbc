import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from stringkernel import RBFKernel, SpectrumKernel, SubsequenceKernel, SubsequenceVectorizer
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


@pytest.mark.parametrize(("min_df", "head"), [(1, None), (3, None), (2, 4)])
def test_rare_features_and_tails_get_no_column(min_df, head):
    queries = oracles.random_texts(np.random.default_rng(1), 6, 10, "abcd")
    options = {"length": [1, 3], "max_gap": 1, "idf": "subsequence", "min_df": min_df}
    vectorizer = SubsequenceVectorizer(head=head, **options)
    training, rows = vectorizer.fit_transform(TEXTS), vectorizer.transform(queries)
    assert training.getnnz(axis=0).min() >= min_df
    assert len(vectorizer.get_feature_names_out()) == training.shape[1]
    seen, asked = ([text[:head] for text in texts] for texts in (TEXTS, queries))
    expected = oracles.kernel(asked, seen, fitted_on=seen, **options)
    assert_allclose((rows @ training.T).toarray(), expected, rtol=1e-12)


def test_a_sum_of_scaled_kernels_gives_one_matrix_with_names():
    texts, queries = ["đi ra biển", "đi làm", "ra biển chơi"], ["đi biển xanh"]
    pruned = SubsequenceKernel((2, 3), max_gap=1, idf="subsequence", min_df=2, head=8)
    kernel = pruned + 0.4 * SpectrumKernel((1, 2), unit="word", idf="symbol")
    vectorizer = kernel.vectorizer()
    training, rows = vectorizer.fit_transform(texts), vectorizer.transform(queries)
    assert_allclose((rows @ training.T).toarray(), kernel.fit(texts)(queries, texts), rtol=1e-12)
    names = vectorizer.get_feature_names_out()[rows.indices]
    assert {"k1__đi", "k2__kernel__biển"} <= set(names)


@pytest.mark.parametrize("kernel", [SubsequenceKernel(), RBFKernel(SpectrumKernel())])
def test_a_kernel_without_listed_features_says_so(kernel):
    with pytest.raises(TypeError, match="no listed features"):
        (SpectrumKernel() + kernel).vectorizer()
    assert (SpectrumKernel() + kernel).prepare(TEXTS).feature_matrices() is None
