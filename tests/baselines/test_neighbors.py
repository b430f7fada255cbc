import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import cosine_similarity

from stringkernel import KNeighborsClassifier, NearestCentroid, SubsequenceKernel
from stringkernel.base import NoEvidenceWarning
from stringkernel.baselines import search
from tests.topics import TEST, TRAIN

KERNELS = [SubsequenceKernel(3, normalize=False), SubsequenceKernel((2, 3), max_gap=1)]
QUERIES = TEST[0][::6]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("k", [1, 7, 500])
def test_neighbours_equal_the_definition(kernel, k, monkeypatch):
    monkeypatch.setattr(search, "BATCH_VALUES", 1000)
    texts, labels = TRAIN
    cosines = kernel(QUERIES, texts) / np.sqrt(np.outer(kernel.diag(QUERIES), kernel.diag(texts)))
    nearest = np.argsort(-cosines)[:, :k]
    expected = [
        [sum(row[j] for j in near if labels[j] == label) for label in sorted(set(labels))]
        for row, near in zip(cosines, nearest, strict=True)
    ]
    model = KNeighborsClassifier(k, kernel=kernel, preprocess=None).fit(texts, labels)
    np.testing.assert_allclose(model.decision_function(QUERIES), expected, atol=1e-6)
    distances, rows = model.kneighbors(QUERIES)
    np.testing.assert_array_equal(rows[:, :7], nearest[:, :7])
    np.testing.assert_allclose(distances, np.sort(1 - cosines)[:, :k], atol=1e-6)

    model.set_params(thresholds={"du lịch": 0.5})
    lowered = np.array(expected) - [0, 0.5, 0, 0]
    np.testing.assert_allclose(model.decision_function(QUERIES), lowered, atol=1e-6)
    assert not hasattr(model, "predict_proba")


def test_equals_share_the_last_place():
    model = KNeighborsClassifier(2, kernel=SubsequenceKernel(1))
    model.fit(["a", "ab", "ab", "ab"], [0, 1, 2, 2])
    assert model.decision_function(["a"])[0] == pytest.approx([1, 0.5**0.5 / 3, 0.5**0.5 * 2 / 3])


@pytest.mark.parametrize("thresholds", [{"typo": 1}, [1, 2], [0, 0, 0, np.nan], 1])
def test_bad_thresholds(thresholds):
    with pytest.raises(ValueError, match="thresholds"):
        KNeighborsClassifier(thresholds=thresholds).fit(*TRAIN)


def test_centroid_equals_the_definition_on_vectors():
    X, y = make_blobs(60, 5, random_state=0)
    expected = cosine_similarity(X, [X[y == label].mean(axis=0) for label in range(3)])
    np.testing.assert_allclose(NearestCentroid("linear").fit(X, y).decision_function(X), expected)
    scores = NearestCentroid("precomputed").fit(X @ X.T, y).decision_function(X @ X.T)
    np.testing.assert_allclose(scores / np.linalg.norm(X, axis=1)[:, None], expected)


@pytest.mark.parametrize("kernel", KERNELS)
def test_centroid_equals_the_definition_on_texts(kernel):
    texts, labels = TRAIN
    members = np.array(labels)[:, None] == np.unique(labels)
    squares = np.outer(kernel.diag(QUERIES), np.diag(members.T @ kernel(texts) @ members))
    expected = kernel(QUERIES, texts) @ members / np.sqrt(squares)
    model = NearestCentroid(kernel, preprocess=None).fit(texts, labels)
    np.testing.assert_allclose(model.decision_function(QUERIES), expected, atol=1e-6)


@pytest.mark.parametrize("model", [KNeighborsClassifier, NearestCentroid])
def test_a_text_like_no_other_gets_the_largest_class(model):
    fitted = model(kernel=SubsequenceKernel(2)).fit(["aa", "bb", "bbb", ""], [0, 1, 1, 2])
    with pytest.warns(NoEvidenceWarning):
        assert fitted.predict(["", "zz", "aaa"]).tolist() == [1, 1, 0]
    assert fitted.predict([]).shape == (0,)
