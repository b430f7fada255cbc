"""What the support vector classifiers share: the steps of a fit, and the predictions."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from stringkernel._typing import Floats, Indices
from stringkernel.multiclass.acceptance import Acceptance
from stringkernel.multiclass.decision import DecisionRule
from stringkernel.multiclass.strategies import (
    Binary,
    MultiLabel,
    OneVsOne,
    Strategy,
    choose_strategy,
)
from stringkernel.runtime.checks import check_choice, check_number
from stringkernel.runtime.threads import thread_limit
from stringkernel.selection.folds import Fold
from stringkernel.selection.search import Selection, select
from stringkernel.svm.base import SupportVectorMachine
from stringkernel.validation.label_sets import as_indicators, as_lists
from stringkernel.validation.rows import reusable
from stringkernel.validation.targets import Classifier, check_weights
from stringkernel.validation.training_set import TrainingSet

ClassifierT = TypeVar("ClassifierT", bound="SupportVectorClassifier")

CALIBRATION_FOLDS = 5
MAX_CALIBRATION_SCORES = 1 << 22


class Search(NamedTuple):
    """The settings to choose from. Several need folds, and a scorer of scikit-learn's kind."""

    candidates: Iterable[Any]
    cv: Any = None
    scorer: Any = None
    calibration_folds: Callable[[], list[Fold]] | None = None  # gives none for ready logits


class SupportVectorClassifier(Classifier, SupportVectorMachine):
    """A classifier made of binary SVMs. A subclass lists its candidates, and stores the best."""

    class_weight: Any
    multiclass: str
    probability: bool
    decision_function_shape: str
    random_state: Any
    acceptance_: Acceptance | None = None  # if the fit had no held-out scores
    _takes_label_sets = False
    # Where scikit-learn routes metadata, groups that are meant for a splitter come here too.
    __metadata_request__fit: ClassVar = {"groups": True}

    def _search(self, data: TrainingSet, strategy: Strategy) -> Search:
        raise NotImplementedError

    def _store_best(self, data: TrainingSet, selection: Selection[Any]) -> None:
        """Train the best candidate on all the rows, and keep what prediction needs."""
        best, svms = selection.best, selection.best.train()
        self._store_svms(data, best.kernel, best.trainer, svms)
        self.n_iter_ = np.array([svm.n_iter for svm in svms])
        is_kept, members = np.zeros(data.given_rows[-1] + 1, bool), data.indicators
        is_kept[self.support_] = True
        totals = np.append(0, is_kept[data.given_rows[members.indices]].cumsum())
        self.n_support_ = np.diff(totals[members.indptr])  # over each class's column

    def fit(
        self: ClassifierT, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> ClassifierT:
        """Learn from texts, vectors or a precomputed Gram matrix.

        Parameters
        ----------
        y : array-like
            A label for each row. ``SVC`` and ``TunedSVC`` also take a list or set of labels for
            each row, or a matrix of 0 and 1 with a column for each label.
        sample_weight : array-like, optional
            A row of weight 0 has no effect at all.
        groups : array-like, optional
            A name for each row, such as its author. Rows of one name stay in one fold.
        """
        self._fit(X, y, sample_weight, groups, None)
        return self

    def fit_cross_validated(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, *, cv: Any = 5
    ) -> NDArray[Any]:
        """Fit, and return each row's label as predicted by a model that was trained without it.

        The folds share the fit's kernel values and its idf, which is learnt without labels. The
        default text model shares only its counts, and learns everything else in each fold.

        Parameters
        ----------
        cv : int, splitter or list of (train, test), default=5
            The folds, which must hold each row out once. ``TunedSVC`` uses its own instead.
        """
        data, folds, scores = self._fit(X := reusable(X), y, sample_weight, groups, cv)
        return self._in_place(X, data, folds, np.concatenate(list(map(self._decide, scores))))

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, cv: Any
    ) -> tuple[TrainingSet, list[Fold], list[Floats]]:
        """Fit, and return the data, any folds, and each one's scores of its held-out rows."""
        with thread_limit(self.n_jobs):
            target = "labels or sets" if self._takes_label_sets else "labels"
            options = {"target": target, "class_weight": self.class_weight, "groups": groups}
            data = self._validate(X, y, sample_weight, **options)
            strategy = self._choose_strategy(data)

            search = self._search(data, strategy)
            folds = self._folds(data, strategy, search, cv)
            judge = search.scorer and partial(self._judge, search.scorer, data, strategy, folds)
            selection = select(search.candidates, folds, judge)

            self.classes_, self.strategy_ = data.classes, strategy
            self.class_weight_ = data.class_factors
            self.temperature_ = self._calibrate(data, strategy, folds, selection.held_out)
            if folds and len(self.temperature_):
                self._fit_acceptance(data, *_sample(folds, selection.held_out))
            self._store_best(data, selection)
        return data, folds, selection.held_out

    def _choose_strategy(self, data: TrainingSet) -> Strategy:
        check_choice("probability", self.probability, (False, True))
        shape = check_choice(
            "decision_function_shape", self.decision_function_shape, ("ovr", "ovo")
        )
        if not data.label_sets:
            strategy = choose_strategy(self.multiclass, len(data.classes), self.random_state)
        elif self.multiclass == "ovr":
            strategy = MultiLabel(data.label_sets.as_lists)
        else:
            raise ValueError(f"several labels a row need multiclass='ovr'; got {self.multiclass!r}")
        if shape == "ovo" and not isinstance(strategy, OneVsOne | Binary):
            raise ValueError("decision_function_shape='ovo' needs multiclass='ovo'")
        return strategy

    def _count_problems(self, data: TrainingSet) -> int:
        """Estimate how many problems of all the rows' size one setting takes."""
        return (len(data.classes) - (not data.label_sets)) * (
            CALIBRATION_FOLDS if self.probability else 1
        )

    def _folds(self, data: TrainingSet, strategy: Strategy, search: Search, cv: Any) -> list[Fold]:
        """Return the folds of the search, or else the caller's, or else any to calibrate on."""
        if search.scorer is not None:
            return data.folds(search.cv, self.random_state)
        if cv is None and (self.probability or strategy.needs_temperatures):
            if search.calibration_folds is not None:
                return search.calibration_folds()
            cv = CALIBRATION_FOLDS
        return [] if cv is None else data.folds(cv, self.random_state)

    def _calibrate(
        self, data: TrainingSet, strategy: Strategy, folds: list[Fold], scores: list[Floats]
    ) -> Floats:
        if not (self.probability or strategy.needs_temperatures):
            return np.empty(0)
        if not folds:
            return np.ones(1)
        rows, sample = _sample(folds, scores)
        truth = data.targets(rows) if data.label_sets else data.codes[rows]
        return strategy.calibrate(sample, truth, data.task_weights(rows))

    def _fit_acceptance(self, data: TrainingSet, rows: Indices, scores: Floats) -> None:
        """Fit each class's own decision to some rows' held-out scores."""
        if not data.label_sets:  # whose labels each have a decision already
            logits = DecisionRule(self.classes_, self.strategy_, self.temperature_).logits(scores)
            known = data.codes[rows], data.weights[rows]
            self.acceptance_ = Acceptance.fit(logits, *known, n_rows=len(data))

    def _judge(
        self,
        scorer: Any,
        data: TrainingSet,
        strategy: Strategy,
        folds: list[Fold],
        scores: list[Floats],
    ) -> list[float]:
        """Return the scorer's value on each fold. Class weights count in training alone."""
        rule = DecisionRule(data.classes, strategy, self._calibrate(data, strategy, folds, scores))
        weights = data.weights / data.class_weights
        is_weighted = np.ptp(weights) > 1e-9 * weights[0]
        return [
            scorer(
                rule,
                some,
                data.targets(test),
                **{"sample_weight": weights[test]} if is_weighted else {},
            )
            for (_, test), some in zip(folds, scores, strict=True)
        ]

    def _rule(self) -> DecisionRule:
        self._check_fitted()
        return DecisionRule(self.classes_, self.strategy_, self.temperature_, self.acceptance_)

    @property
    def multilabel_(self) -> bool:
        """Whether a row can have several labels."""
        return isinstance(self._rule().strategy, MultiLabel)

    def _decide(self, scores: Floats) -> NDArray[Any]:
        decided = self._rule().predict(scores)
        is_listed = getattr(self.strategy_, "as_lists", False)
        return as_lists(self.classes_, decided) if is_listed else decided

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's best class or, with several labels, its labels in the form of ``y``."""
        return self._scores(X, self._decide)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows for which ``predict`` is wholly right."""
        if not self.multilabel_:
            return super().score(X, y, sample_weight)
        predicted = self._scores(X, self._rule().predict)
        classes, truth, is_listed = as_indicators(reusable(y), len(predicted))
        if not is_listed:
            return accuracy_score(truth, predicted, sample_weight=reusable(sample_weight))
        pairs = zip(as_lists(classes, truth), as_lists(self.classes_, predicted), strict=True)
        is_right = [set(true) == set(found) for true, found in pairs]
        return float(np.average(is_right, weights=check_weights(sample_weight, len(truth))))

    def accept_proba(self, X: Any) -> Floats:
        """Return each class's own probability, which allows for texts that belong to no class.

        A row need not add up to 1, and is all 0 for a text without evidence. The default text
        model usually has these; ``probability=True`` gives them to any model.
        """
        scores, has_evidence = self._scores_and_evidence(X)
        return self._rule().accept_proba(scores) * has_evidence[:, None]

    def accepts(self, X: Any, threshold: float | None = None) -> NDArray[np.bool_]:
        """Return each class's own yes or no, of shape (rows, classes).

        A class accepts a row if its ``accept_proba`` reaches ``threshold``, by default 0.5. A model
        without probabilities accepts the best class, unless that class's own SVM scores below 0.
        """
        if threshold is not None:
            check_number("threshold", threshold, 0, 1, include_low=True)
        scores, has_evidence = self._scores_and_evidence(X)
        return self._rule().accepts(scores, threshold) & has_evidence[:, None]

    def decision_function(self, X: Any) -> Floats:
        """Return scores of shape (rows, classes), of which the greatest is the prediction.

        With two classes the shape is (rows,), and a score above 0 means ``classes_[1]``. With
        several labels a row, each label whose score is above 0 is predicted.
        """
        if self.decision_function_shape == "ovo" and isinstance(self._rule().strategy, OneVsOne):
            return self._scores(X)
        return self._scores(X, self._rule().decision_function)

    def _offers_probabilities(self) -> bool:
        if not self.probability:
            raise AttributeError("probabilities need probability=True")
        return True

    @available_if(_offers_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability. The likeliest class is always the one predicted."""
        return self._scores(X, self._rule().predict_proba)

    @available_if(_offers_probabilities)
    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithm of ``predict_proba``."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self._takes_label_sets and self.multiclass == "ovr"
        return tags


def _sample(folds: list[Fold], scores: list[Floats]) -> tuple[Indices, Floats]:
    """Return as many of the held-out rows as calibration needs, and their scores."""
    step = 1 + sum(some.size for some in scores) // MAX_CALIBRATION_SCORES
    rows = np.concatenate([test[::step] for _, test in folds])
    return rows, np.concatenate([some[::step] for some in scores], dtype=np.float64)
