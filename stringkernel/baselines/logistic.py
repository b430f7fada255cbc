"""Logistic regression: the baseline, and the textbook variant that shows why it has a penalty."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from stringkernel._typing import Floats
from stringkernel.baselines.log_loss import Fit, Objective, descend, optimize
from stringkernel.baselines.tfidf import NGrams
from stringkernel.runtime.blas import serial_blas
from stringkernel.runtime.checks import (
    check_choice,
    check_integer,
    check_number,
    check_scores,
    is_auto,
)
from stringkernel.text.cleaner import TextCleaner, resolve_cleaner
from stringkernel.validation.rows import check_rows
from stringkernel.validation.targets import Classifier
from stringkernel.validation.training_set import validate

SOLVERS = ("auto", "newton", "irls", "lbfgs", "gd")
TEXTBOOK_RATE = 0.5


def sigmoid(z: ArrayLike) -> Floats:
    """Return 1 / (1 + e^−z), without overflow.

    >>> sigmoid([-1000, 0, 1000]).tolist()
    [0.0, 0.5, 1.0]
    """
    return expit(z)


def logistic(z: ArrayLike, L: float = 1.0, k: float = 1.0, z0: float = 0.0) -> Floats:
    """Return L / (1 + e^(−k (z − z0))): the curve of height L, steepness k and midpoint z0.

    >>> float(logistic(3, L=10, k=2, z0=3))
    5.0
    """
    with np.errstate(over="ignore"):  # an infinite exponent still gives the right limit
        return L * expit(k * (np.asarray(z, dtype=np.float64) - z0))


class LogisticRegression(Classifier, BaseEstimator):
    """Logistic regression on vectors, or on the TF-IDF of texts' words and word pairs.

    Parameters
    ----------
    loss : {"log", "absolute"}, default="log"
        "log" is the log loss with an L2 penalty, under a softmax for more than two classes.
        "absolute" is the textbook Σ|y − ŷ|, with no penalty and no early stop, each class against
        the rest. Its result depends on ``init``, and its weights grow without end.
    solver : {"auto", "newton", "irls", "lbfgs", "gd"}, default="auto"
        "newton", also called "irls", solves each reweighted least-squares step by conjugate
        gradients. "gd" is plain descent on the summed gradient, the only solver for the absolute
        loss. "auto" is "newton" where it can be.
    C : float, default=10
        The inverse strength of the penalty, which spares the intercept.
    learning_rate : float or "auto", default="auto"
        The step of "gd": by default 0.5 for the absolute loss, and a safe one for the log loss.
    max_iter : int, default=1000
        The limit on steps.
    init : array, optional
        The start, intercept first, with a row for each class if there are more than two. The
        default is zeros.
    tol : float, default=1e-5
        The log loss stops once its gradient, for each unit of weight, is this small.
    class_weight : dict or "balanced", optional
        A factor on each class's rows.
    preprocess : "auto", None or TextCleaner, default="auto"
        As in `SVC`.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        Of shapes (outputs, features) and (outputs,). Two classes have one output.
    loss_curve_ : list of float
        The summed loss, with any penalty, after each step. ``loss_`` is the last.
    features_ : transformer or None
        What turns texts into vectors. Its ``get_feature_names_out()`` names the columns.

    Examples
    --------
    >>> gate = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> LogisticRegression().fit(gate, [0, 0, 0, 1]).predict(gate).tolist()
    [0, 0, 0, 1]
    """

    def __init__(
        self,
        loss: str = "log",
        *,
        solver: str = "auto",
        C: float = 10.0,
        learning_rate: float | str = "auto",
        max_iter: int = 1000,
        init: ArrayLike | None = None,
        tol: float = 1e-5,
        class_weight: Mapping[Any, float] | str | None = None,
        preprocess: TextCleaner | str | None = "auto",
    ) -> None:
        self.loss = loss
        self.solver = solver
        self.C = C
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.init = init
        self.tol = tol
        self.class_weight = class_weight
        self.preprocess = preprocess

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "LogisticRegression":
        """Learn from texts or vectors. A weight of 0 equals deleting the row."""
        loss = check_choice("loss", self.loss, ("log", "absolute"))
        penalty = (loss == "log") / check_number("C", self.C, 0)
        resolve_cleaner(self.preprocess)
        data = validate(self, X, y, sample_weight, class_weight=self.class_weight)
        self.features_ = NGrams(self.preprocess) if data.kind == "texts" else None
        vectors = data.X if self.features_ is None else self.features_.fit_transform(data.X)
        with serial_blas():
            fit = self._solve(Objective(vectors, data.codes, data.weights, loss, penalty))
        if not fit.has_converged:
            message = f"logistic regression did not converge; raise max_iter={self.max_iter}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.intercept_, self.coef_ = fit.theta[0], fit.theta[1:].T
        self.loss_curve_, self.loss_, self.n_iter_ = fit.losses, fit.losses[-1], len(fit.losses)
        self.classes_ = data.classes
        return self

    def _solve(self, objective: Objective) -> Fit:
        solver = check_choice("solver", self.solver, SOLVERS)
        max_iter = check_integer("max_iter", self.max_iter, 1)
        tol = check_number("tol", self.tol, 0, include_low=True)
        rate = 0 if is_auto(rate := self.learning_rate) else check_number("learning_rate", rate, 0)
        start = self._start(objective.shape)
        if self.loss == "absolute":
            if solver not in ("auto", "gd"):
                raise ValueError(f"loss='absolute' needs solver='gd'; got {solver!r}")
            return descend(objective, start, rate or TEXTBOOK_RATE, max_iter, tol)
        if solver == "gd":
            return descend(objective, start, rate or objective.safe_rate(), max_iter, tol)
        return optimize(objective, start, solver, max_iter, tol)

    def _start(self, shape: tuple[int, int]) -> Floats:
        if self.init is None:
            return np.zeros(shape)
        start = np.atleast_2d(np.array(self.init, dtype=np.float64)).T
        if start.shape not in (shape, (shape[0], 1)) or not np.isfinite(start).all():
            raise ValueError(
                f"init must hold {shape[0]:,} finite numbers: the intercept, then one for each "
                f"feature; got {self.init!r:.60}"
            )
        return start + np.zeros(shape)

    def decision_function(self, X: Any) -> Floats:
        """Return θ·x for each class or, with two classes, for the second."""
        check_is_fitted(self, "classes_")
        if self.features_ is None:
            vectors = check_rows(self, X, "vectors")
        else:
            vectors = self.features_.transform(X)
        scores = check_scores(vectors @ self.coef_.T + self.intercept_)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability."""
        scores = self.decision_function(X)
        if scores.ndim == 1:
            return expit(np.column_stack([-scores, scores]))
        logs = log_expit(scores) if self.loss == "absolute" else scores
        return softmax(logs, axis=1) if len(logs) else logs

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest class."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
