"""Support vector regression."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from stringkernel._typing import Floats
from stringkernel.runtime.checks import check_number
from stringkernel.runtime.threads import thread_limit
from stringkernel.solver import problem as problems
from stringkernel.solver.gram import KernelValues
from stringkernel.svm.base import SupportVectorMachine, check_cost
from stringkernel.validation import check_targets


class SVR(RegressorMixin, SupportVectorMachine):
    """Predict a number from a text or a vector. Parameters not listed are those of ``SVC``.

    Parameters
    ----------
    epsilon : float or "auto", default="auto"
        Errors smaller than this cost nothing. On texts, "auto" for ``C`` and for ``epsilon`` are
        in units of the targets' standard deviation, of which ``epsilon`` is 0.1. On numbers, or
        if both the kernel and ``C`` are given, they are scikit-learn's 1 and 0.1.

    Examples
    --------
    >>> model = SVR("linear", C=10, epsilon=0).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[4]]).round(2).tolist()
    [9.0]
    """

    C: Any
    epsilon: Any

    def __init__(
        self,
        kernel: Any = "auto",
        C: Any = "auto",
        *,
        epsilon: Any = "auto",
        preprocess: Any = "auto",
        cache_size: float | None = None,
        tol: float = 1e-3,
        max_iter: int = -1,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._remember(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SVR":
        """Learn from texts, vectors or a precomputed Gram matrix, and a number for each row."""
        is_auto = isinstance(self.epsilon, str) and self.epsilon == "auto"
        epsilon = None if is_auto else check_number("epsilon", self.epsilon, 0, include_low=True)
        with thread_limit(self.n_jobs):
            training = self._prepare(X, y, sample_weight, check_targets)
            y, weights, unit = training.y, training.weights, 1.0
            if self._reads_texts and (isinstance(self.kernel, str) or isinstance(self.C, str)):
                deviations = y - np.average(y, weights=weights)
                unit = (
                    float(np.average(deviations**2, weights=weights)) ** 0.5 if np.ptp(y) else 1.0
                )
            self.C_ = check_cost(self.C, replace(training, C=training.C * unit))
            epsilon = 0.1 * unit if epsilon is None else epsilon
            problem = problems.regression(y, self.C_ * weights, epsilon)
            values = KernelValues.of(training.basis, self.cache_size)
            self._fit_one(training, values, problem, min(float(np.ptp(y)) or 1.0, unit))
        return self

    def predict(self, X: Any) -> Floats:
        """Return the number predicted for each row."""
        return self._scores(X)[:, 0]
