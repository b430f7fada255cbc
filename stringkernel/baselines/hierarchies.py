"""Any probabilistic classifier, placed at each partition of a tree of classes."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from stringkernel._typing import Floats, Indices, Seed
from stringkernel.baselines.logistic import LogisticRegression
from stringkernel.baselines.tfidf import NGrams
from stringkernel.multiclass.class_trees import ClassTrees, given_tree, random_dichotomies
from stringkernel.runtime.progress import progress
from stringkernel.validation.rows import check_rows, take
from stringkernel.validation.targets import Classifier
from stringkernel.validation.training_set import validate

ModelT = TypeVar("ModelT", bound="_TreeClassifier")


class _TreeClassifier(MetaEstimatorMixin, Classifier, BaseEstimator):
    """Fits a copy of ``estimator`` at each inner node of some trees, and multiplies down them."""

    estimator: Any

    def _trees(self, classes: NDArray[Any]) -> ClassTrees:
        raise NotImplementedError

    def _template(self) -> Any:
        return LogisticRegression() if self.estimator is None else self.estimator

    def fit(self: ModelT, X: Any, y: Any, sample_weight: Any = None) -> ModelT:
        """Fit each partition's model on the rows whose classes lie under it."""
        template = self._template()
        if not hasattr(template, "predict_proba"):
            raise TypeError(
                f"estimator must offer predict_proba, as SVC(probability=True) does; "
                f"got {template!r}"
            )
        is_pairwise = get_tags(template).input_tags.pairwise
        data = validate(self, X, y, sample_weight, kind="precomputed" if is_pairwise else None)
        is_weighted = bool((data.weights != 1).any())
        if is_weighted and not has_fit_parameter(template, "sample_weight"):
            raise TypeError(f"{type(template).__name__} takes no sample_weight")
        self.classes_, self.trees_ = data.classes, self._trees(data.classes)

        # Logistic regressions would each find the same features, so they share one set.
        X, self.features_ = data.X, None
        if data.kind == "texts" and type(template) is LogisticRegression:
            self.features_ = NGrams(template.preprocess)
            X = self.features_.fit_transform(X)

        estimators, self.columns_ = [], []
        with progress("partitions", len(self.trees_.partitions)) as advance:
            for partition in self.trees_.partitions:
                branches = self.trees_.branches(partition, data.codes)
                rows = np.flatnonzero(branches >= 0)
                columns = data.given_rows[rows] if is_pairwise else None
                part = take(X, rows if columns is None else columns)
                if self.features_ is not None:
                    columns = np.flatnonzero(part.getnnz(axis=0)) if part.nnz else None
                options = {"sample_weight": data.weights[rows]} if is_weighted else {}
                estimator = clone(template).fit(_select(part, columns), branches[rows], **options)
                estimators.append(estimator)
                self.columns_.append(columns)
                advance(1)
        self.estimators_ = estimators
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return the product of the probabilities along each class's path."""
        check_is_fitted(self, "estimators_")
        X = check_rows(self, X, "vectors" if hasattr(self, "n_features_in_") else "texts")
        if isinstance(X, list) and not X:
            return np.empty((0, len(self.classes_)))
        if self.features_ is not None:
            X = self.features_.transform(X)
        parts = zip(self.estimators_, self.columns_, strict=True)
        return self.trees_.multiply([model.predict_proba(_select(X, at)) for model, at in parts])

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._template()).input_tags
        tags.input_tags.allow_nan = False
        return tags


def _select(X: Any, columns: Indices | None) -> Any:
    return X if columns is None else X[:, columns]


class NestedDichotomies(_TreeClassifier):
    """An ensemble of random binary trees over the classes (Frank and Kramer, 2004).

    A class's probability is the product along its path, averaged over the trees. Trees share the
    model for a partition that they have in common. For SVMs, ``SVC(multiclass="end")`` does the
    same on one set of kernel values, which is much faster.

    Parameters
    ----------
    estimator : classifier with predict_proba, optional
        By default `LogisticRegression`.
    n_trees : int, default=10
        How many trees are drawn, uniformly from all.
    random_state : int, RandomState or None, default=0
        Decides the trees.

    Attributes
    ----------
    trees_ : ClassTrees
        The distinct ``partitions``, as tuples of positions in ``classes_``, and the ``trees``.
    estimators_ : list
        The model for each partition.
    """

    def __init__(
        self, estimator: BaseEstimator | None = None, *, n_trees: int = 10, random_state: Seed = 0
    ) -> None:
        self.estimator = estimator
        self.n_trees = n_trees
        self.random_state = random_state

    def _trees(self, classes: NDArray[Any]) -> ClassTrees:
        return random_dichotomies(len(classes), self.n_trees, self.random_state)


class TopicHierarchy(_TreeClassifier):
    """One model picks a group of topics, another the topic, and their probabilities multiply.

    With a neural network as ``estimator``, this is the modular network of Wiener, Pedersen and
    Weigend. Its attributes are those of `NestedDichotomies`.

    Parameters
    ----------
    tree : nested dicts or lists of labels, optional
        Every class once, at any depth. A dict's keys only name the groups. Without a tree, all
        classes form one group.
    estimator : classifier with predict_proba, optional
        By default `LogisticRegression`.

    Examples
    --------
    >>> tree = {"leisure": ["travel", "food"], "news": ["law"]}
    >>> texts = ["bãi biển", "phở bò", "toà án"]
    >>> model = TopicHierarchy(tree).fit(texts, ["travel", "food", "law"])
    >>> model.predict(["bún bò"]).tolist()
    ['food']
    """

    def __init__(self, tree: Any = None, estimator: BaseEstimator | None = None) -> None:
        self.tree = tree
        self.estimator = estimator

    def _trees(self, classes: NDArray[Any]) -> ClassTrees:
        labels = classes.tolist()
        return given_tree(labels if self.tree is None else self.tree, labels)
