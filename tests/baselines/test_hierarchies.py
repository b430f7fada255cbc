from collections import Counter

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from stringkernel import SVC, KNeighborsClassifier, NestedDichotomies, TopicHierarchy
from stringkernel.multiclass.class_trees import given_tree, random_dichotomies
from tests.topics import TEST, TRAIN

X, y = make_blobs(100, centers=5, cluster_std=4, random_state=0)


def test_trees_are_uniform_and_share_partitions():
    trees = random_dichotomies(4, 3000, 0)
    counts = Counter(frozenset(tree) for tree in trees.trees)
    assert len(counts) == 15  # (2c − 3)!! trees
    assert all(150 < count < 250 for count in counts.values())
    assert len(trees.partitions) == 6 + 12 + 7  # of two, three and four classes
    assert {len(tree) for tree in trees.trees} == {3}


def test_probabilities_multiply_down_a_given_tree():
    trees = given_tree({"x": {"y": ["a", "c"], "z": ["absent"]}, "w": "b", "v": ["d"]}, "abcd")
    assert trees.partitions == (((0,), (2,)), ((0, 2), (1,), (3,)))
    assert trees.branches(trees.partitions[0], np.arange(4)).tolist() == [0, -1, 1, -1]
    product = trees.multiply([np.array([[0.25, 0.75]]), np.array([[0.5, 0.3, 0.2]])])
    assert product.tolist() == [[0.125, 0.3, 0.375, 0.2]]


@pytest.mark.parametrize(
    ("tree", "message"),
    [([[0, 1], [2, 3]], r"lacks \[4\]"), ([[0, 1], [1, 2, 3, 4]], "1 twice"), ("abc", "nested")],
)
def test_bad_trees(tree, message):
    with pytest.raises((ValueError, TypeError), match=message):
        TopicHierarchy(tree).fit(X, y)


def test_hierarchy_is_group_times_topic():
    model = TopicHierarchy({"low": [0, 1], "high": [2, 3, 4]}, GaussianNB()).fit(X, y)
    group = GaussianNB().fit(X, y > 1).predict_proba(X)
    low, high = (GaussianNB().fit(X[at], y[at]).predict_proba(X) for at in (y < 2, y > 1))
    expected = np.hstack([group[:, :1] * low, group[:, 1:] * high])
    np.testing.assert_allclose(model.predict_proba(X), expected)


def test_any_tree_of_priors_gives_the_priors():
    weights = y + 1.0
    model = NestedDichotomies(DummyClassifier()).fit(X, y, weights)
    np.testing.assert_allclose(model.predict_proba(X[:1])[0], np.arange(1, 6) / 15)


def test_precomputed_estimators_get_their_own_columns():
    weights = np.arange(len(y)) % 3
    direct = NestedDichotomies(KNeighborsClassifier(kernel="linear")).fit(X, y, weights)
    gram = NestedDichotomies(KNeighborsClassifier(kernel="precomputed")).fit(X @ X.T, y, weights)
    np.testing.assert_allclose(gram.predict_proba(X @ X.T), direct.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize(
    "estimator", [None, SVC(probability=True), make_pipeline(CountVectorizer(), MultinomialNB())]
)
def test_texts(estimator):
    tree = [["du lịch", "ẩm thực"], ["thể thao", "công nghệ"]]
    for model in (TopicHierarchy(tree, estimator), NestedDichotomies(estimator, n_trees=3)):
        assert model.fit(*TRAIN).score(*TEST) > 0.55
        np.testing.assert_allclose(model.predict_proba(TEST[0]).sum(axis=1), 1)
        assert model.predict([]).shape == (0,)


def test_unsuitable_estimators():
    with pytest.raises(TypeError, match="predict_proba"):
        NestedDichotomies(SVC()).fit(X, y)
    with pytest.raises(TypeError, match="takes no sample_weight"):
        NestedDichotomies(make_pipeline(GaussianNB())).fit(X, y, y + 1)
