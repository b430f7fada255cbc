"""What the support vector classifiers share: the steps of a fit, and the predictions."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from stringkernel._typing import Floats, Indices
from stringkernel.multiclass.decision import DecisionRule
from stringkernel.multiclass.strategies import Binary, OneVsOne, Strategy, choose_strategy
from stringkernel.runtime.checks import check_choice
from stringkernel.runtime.threads import thread_limit
from stringkernel.selection.folds import Fold
from stringkernel.selection.search import Selection, select
from stringkernel.svm.base import SupportVectorMachine
from stringkernel.validation.rows import reusable
from stringkernel.validation.targets import Classifier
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

    def _search(self, data: TrainingSet, strategy: Strategy) -> Search:
        raise NotImplementedError

    def _store_best(self, data: TrainingSet, selection: Selection[Any]) -> None:
        """Train the best candidate on all the rows, and keep what prediction needs."""
        best, svms = selection.best, selection.best.train()
        self._store_svms(data, best.kernel, best.trainer, svms)
        self.n_iter_ = np.array([svm.n_iter for svm in svms])
        kept = data.codes[np.searchsorted(data.given_rows, self.support_)]
        self.n_support_ = np.bincount(kept, minlength=len(data.classes))

    def fit(self: ClassifierT, X: Any, y: Any, sample_weight: Any = None) -> ClassifierT:
        """Learn from texts, vectors or a precomputed Gram matrix, and a label for each row.

        A row whose ``sample_weight`` is 0 has no effect at all.
        """
        self._fit(X, y, sample_weight, None)
        return self

    def fit_cross_validated(
        self, X: Any, y: Any, sample_weight: Any = None, *, cv: Any = 5
    ) -> NDArray[Any]:
        """Fit, and return each row's label as predicted by a model that was trained without it.

        The folds share the fit's kernel values and its idf, which is learnt without labels. The
        default text model shares only its counts, and learns everything else in each fold.

        Parameters
        ----------
        cv : int, splitter or list of (train, test), default=5
            The folds, which must hold each row out once. ``TunedSVC`` uses its own instead.
        """
        X, y = reusable(X), reusable(y)
        data, rows, scores = self._fit(X, y, sample_weight, cv)
        if not np.array_equal(np.sort(rows), np.arange(len(data))):
            raise ValueError("cv must hold each row out exactly once")
        # Rows of weight 0 are in no fold, but the final model was trained without them.
        labels = self.predict(X) if len(data) < len(y) else data.classes[data.codes]
        labels[data.given_rows[rows]] = np.concatenate([self._rule().predict(s) for s in scores])
        return labels

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, cv: Any
    ) -> tuple[TrainingSet, Indices, list[Floats]]:
        """Fit, and return the data, the rows that were held out and each fold's scores of them."""
        with thread_limit(self.n_jobs):
            data = self._validate(X, y, sample_weight, class_weight=self.class_weight)
            strategy = self._choose_strategy(len(data.classes))

            search = self._search(data, strategy)
            folds = self._folds(data, strategy, search, cv)
            judge = search.scorer and partial(self._judge, search.scorer, data, strategy, folds)
            selection = select(search.candidates, folds, judge)

            self.classes_, self.strategy_ = data.classes, strategy
            self.class_weight_ = data.class_weights[np.unique(data.codes, return_index=True)[1]]
            self.temperature_ = self._calibrate(data, strategy, folds, selection.held_out)
            self._store_best(data, selection)
        return data, _held_out_rows(folds), selection.held_out

    def _choose_strategy(self, n_classes: int) -> Strategy:
        check_choice("probability", self.probability, (False, True))
        shape = check_choice(
            "decision_function_shape", self.decision_function_shape, ("ovr", "ovo")
        )
        strategy = choose_strategy(self.multiclass, n_classes, self.random_state)
        if shape == "ovo" and not isinstance(strategy, OneVsOne | Binary):
            raise ValueError("decision_function_shape='ovo' needs multiclass='ovo'")
        return strategy

    def _count_problems(self, data: TrainingSet) -> int:
        """Estimate how many problems of all the rows' size one setting takes."""
        return (len(data.classes) - 1) * (CALIBRATION_FOLDS if self.probability else 1)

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
        step = 1 + sum(some.size for some in scores) // MAX_CALIBRATION_SCORES
        rows = np.concatenate([test[::step] for _, test in folds])
        sample = np.concatenate([some[::step] for some in scores], dtype=np.float64)
        return strategy.calibrate(sample, data.codes[rows], data.weights[rows])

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
                rule, some, data.y[test], **{"sample_weight": weights[test]} if is_weighted else {}
            )
            for (_, test), some in zip(folds, scores, strict=True)
        ]

    def _rule(self) -> DecisionRule:
        self._check_fitted()
        return DecisionRule(self.classes_, self.strategy_, self.temperature_)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class of each row."""
        return self._scores(X, self._rule().predict)

    def decision_function(self, X: Any) -> Floats:
        """Return scores of shape (rows, classes), of which the greatest is the prediction.

        With two classes the shape is (rows,), and a score above 0 means ``classes_[1]``.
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


def _held_out_rows(folds: list[Fold]) -> Indices:
    return np.concatenate([np.zeros(0, np.int64), *(test for _, test in folds)])
