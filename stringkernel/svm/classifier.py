"""What the support vector classifiers share: classes, machines, folds and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from stringkernel import validation
from stringkernel._typing import Floats, Indices
from stringkernel.base import Training
from stringkernel.explain.explainer import Explainer
from stringkernel.multiclass.calibration import Fold, calibrate, make_folds, probabilities
from stringkernel.multiclass.class_trees import Split
from stringkernel.multiclass.strategies import choose_strategy
from stringkernel.runtime.checks import check_choice
from stringkernel.runtime.threads import thread_limit
from stringkernel.solver.gram import KernelValues, Term
from stringkernel.solver.problem import Problem
from stringkernel.solver.smo import Descent
from stringkernel.svm.base import SupportVectorMachine

ClassifierT = TypeVar("ClassifierT", bound="SupportVectorClassifier")

CALIBRATION_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Job:
    """What a classifier's machines are trained from."""

    training: Training
    codes: Indices  # each row's class number
    values: KernelValues
    C: float


@dataclass(frozen=True, eq=False)
class Trial:
    """The outcome of cross-validation."""

    folds: list[Fold]
    scores: list[Floats]  # for each fold, of shape (held-out rows, machines)
    descents: list[Descent]

    @property
    def rows(self) -> Indices:
        """The held-out rows of all the folds, in turn."""
        return np.concatenate([test for _, test in self.folds])


class SupportVectorClassifier(validation.Classifier, SupportVectorMachine):
    """A classifier made of two-class machines. Subclasses say what problem a machine solves."""

    class_weight: Any
    multiclass: str
    probability: bool
    decision_function_shape: str
    random_state: Any

    def _problem(self, job: Job, split: Split, rows: Indices, is_positive: NDArray[Any]) -> Problem:
        """Return the problem of a machine that is trained on these rows."""
        raise NotImplementedError

    def _job(self, training: Training, codes: Indices) -> tuple[Job, Trial | None]:
        """Compute the kernel values. A subclass that cross-validated them returns that too."""
        raise NotImplementedError

    def _train(self, job: Job) -> list[Descent]:
        """Solve each machine on all the rows."""
        return self._solve(job.values, self._problems(job, np.arange(len(job.codes))))

    def _machine(self, job: Job, descent: Descent, *, is_final: bool) -> tuple[Term, float]:
        """Return a solved machine's coefficients and intercept."""
        return descent.term, descent.levels()[0]

    def _weigh(self, y: NDArray[Any], weights: Floats) -> Floats:
        if self.class_weight is None:
            return weights
        factors = np.array(list(validation.weigh_classes(self.class_weight, y, weights).values()))
        codes = np.unique(y, return_inverse=True)[1]
        weights = weights * factors[codes]
        self.class_weight_ = factors[np.bincount(codes, weights) > 0]
        return weights

    def _check_problem(self, y: NDArray[Any], weights: Floats) -> None:
        super()._check_problem(y, weights)
        check_choice("probability", self.probability, (False, True))
        check_choice("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))
        self.classes_ = validation.encode_labels(y)[0]
        if self.class_weight is None:
            self.class_weight_ = np.ones(len(self.classes_))
        self.strategy_ = choose_strategy(self.multiclass, len(self.classes_), self.random_state)
        if self.decision_function_shape == "ovo" and self.strategy_.name in ("ovr", "end"):
            raise ValueError("decision_function_shape='ovo' needs multiclass='ovo'")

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

        The folds share the fit's kernel values, so this costs little more than ``fit``. They
        also share the kernel's rarity weights, which are learnt without labels.

        Parameters
        ----------
        cv : int, splitter or list of (train, test), default=5
            The folds, which must hold each row out once. ``TunedSVC`` uses its own instead.
        """
        X = validation.reusable(X)
        y = validation.reusable(y)
        job, trial = self._fit(X, y, sample_weight, cv)
        if trial is None or not np.array_equal(np.sort(trial.rows), np.arange(len(job.codes))):
            raise ValueError("cv must hold each row out exactly once")
        # Rows of weight 0 are in no fold, but the final model was trained without them.
        labels = self.predict(X) if len(job.codes) < len(y) else self.classes_[job.codes]
        labels[job.training.rows[trial.rows]] = self._labels(np.concatenate(trial.scores))
        return labels

    def _fit(self, X: Any, y: Any, sample_weight: Any, cv: Any) -> tuple[Job, Trial | None]:
        with thread_limit(self.n_jobs):
            training = self._prepare(X, y, sample_weight)
            job, trial = self._job(training, np.searchsorted(self.classes_, training.y))
            descents = self._train(job)
            machines = [self._machine(job, descent, is_final=True) for descent in descents]
            self.n_iter_ = np.array([descent.n_iter for descent in descents])
            self.temperature_ = np.empty(0)
            if trial is None and (self._needs_temperature or cv is not None):
                cv = CALIBRATION_FOLDS if cv is None else cv
                folds = make_folds(cv, job.codes, training.groups, training.rows, self.random_state)
                trial = self._cross_validate(job, folds)
            if trial is not None and self._needs_temperature:
                self.temperature_ = self._calibrate(job, trial)
            self._keep_machines(job.training, *zip(*machines, strict=True))
            kept = job.codes[np.searchsorted(training.rows, self.support_)]
            self.n_support_ = np.bincount(kept, minlength=len(self.classes_))
            return job, trial

    @property
    def _needs_temperature(self) -> bool:
        return self.probability or self.strategy_.name == "end"

    def _sides(self, job: Job, rows: Indices) -> list[Indices]:
        forest, codes = self.strategy_.forest, job.codes[rows]
        return [forest.branches(split, codes) for split in forest.splits]

    def _problems(self, job: Job, rows: Indices) -> list[Problem]:
        """Return the problems of the machines that have some of these rows on both sides."""
        return [
            self._problem(job, split, rows[sides >= 0], sides[sides >= 0] == 1)
            for split, sides in zip(
                self.strategy_.forest.splits, self._sides(job, rows), strict=True
            )
            if (sides == 0).any() and (sides == 1).any()
        ]

    def _cross_validate(
        self, job: Job, folds: list[Fold], warm: Sequence[Descent] | None = None
    ) -> Trial:
        problems, places, scores = [], [], []
        for k, (train, test) in enumerate(folds):
            problems += self._problems(job, train)
            # A machine that misses a rare class's side in this fold always picks the other side.
            seen = np.array([[(s == 0).any(), (s == 1).any()] for s in self._sides(job, train)])
            scores.append(np.tile(seen @ [-1.0, 1.0], (len(test), 1)))
            places += [(k, m) for m in np.flatnonzero(seen.all(axis=1))]
        descents = self._solve(job.values, problems, warm)
        machines = [self._machine(job, descent, is_final=False) for descent in descents]
        held_out = [folds[k][1] for k, _ in places]
        products = job.values.combine([term for term, _ in machines], held_out)
        for (k, m), (_, intercept), product in zip(places, machines, products, strict=True):
            scores[k][:, m] = product + intercept
        return Trial(folds, scores, descents)

    def _calibrate(self, job: Job, trial: Trial) -> Floats:
        scores, rows = np.concatenate(trial.scores), trial.rows
        return calibrate(self.strategy_, scores, job.codes[rows], job.training.weights[rows])

    def _labels(self, scores: Floats) -> NDArray[Any]:
        return self.classes_[self.strategy_.class_scores(scores, self.temperature_).argmax(axis=1)]

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class of each row."""
        return self._scores(X, self._labels)

    def decision_function(self, X: Any) -> Floats:
        """Return scores of shape (rows, classes), of which the greatest is the prediction.

        With two classes the shape is (rows,), and a score above 0 means ``classes_[1]``.
        """

        def decide(scores: Floats) -> Floats:
            if self.strategy_.name == "binary":
                return scores[:, 0]
            if self.decision_function_shape == "ovo":
                return scores
            return self.strategy_.class_scores(scores, self.temperature_)

        return self._scores(X, decide)

    def _explainer(self) -> Explainer:
        self._check_fitted()
        if self.strategy_.name in ("ovo", "end"):
            raise TypeError(
                f"with multiclass={self.strategy_.name!r} a class's score cannot be split exactly "
                "over the characters of a text; use multiclass='ovr'"
            )
        return super()._explainer()

    def _offers_probabilities(self) -> bool:
        if not self.probability:
            raise AttributeError("probabilities need probability=True")
        return True

    @available_if(_offers_probabilities)
    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability. The likeliest class is always the one predicted."""
        self._check_fitted()
        if not len(self.temperature_):
            raise ValueError("this model was fitted with probability=False; fit it again")
        return self._scores(
            X, lambda scores: probabilities(self.strategy_, scores, self.temperature_)
        )

    @available_if(_offers_probabilities)
    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithm of ``predict_proba``."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))
