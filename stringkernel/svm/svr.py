"""Support vector regression."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from stringkernel._typing import Floats
from stringkernel.base import fit_kernel
from stringkernel.kernels.base import Kernel
from stringkernel.runtime.checks import check_number, is_auto
from stringkernel.runtime.threads import thread_limit
from stringkernel.svm.base import SupportVectorMachine
from stringkernel.svm.problems import regression
from stringkernel.svm.trainer import BinarySVM
from stringkernel.text.cleaner import TextCleaner
from stringkernel.validation.training_set import TrainingSet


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
        kernel: Kernel | str = "auto",
        C: float | str = "auto",
        *,
        epsilon: float | str = "auto",
        preprocess: TextCleaner | str | None = "auto",
        cache_size: float | None = None,
        tol: float = 1e-3,
        max_iter: int = -1,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._set_parameters(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SVR":
        """Learn from texts, vectors or a precomputed Gram matrix, and a number for each row."""
        with thread_limit(self.n_jobs):
            data = self._validate(X, y, sample_weight, target="numbers")
            (kernel, C), unit = self._choose_kernel(data), self._target_unit(data)
            self.C_ = C * unit if is_auto(self.C) else check_number("C", self.C, 0)
            epsilon = 0.1 * unit if is_auto(self.epsilon) else self.epsilon
            epsilon = check_number("epsilon", epsilon, 0, include_low=True)
            trainer = self._trainer(fit_kernel(kernel, data))
            tolerance = trainer.tol * min(float(np.ptp(data.y)) or 1.0, unit)
            problem = regression(data.y, self.C_ * data.weights, epsilon)
            (solution,) = trainer.solve([problem], [tolerance])
            self._store_svms(data, kernel, trainer, [BinarySVM.of(solution)])
        return self

    def _target_unit(self, data: TrainingSet) -> float:
        if data.kind != "texts" or not (is_auto(self.kernel) or is_auto(self.C)):
            return 1.0
        deviations = data.y - np.average(data.y, weights=data.weights)
        return (
            float(np.average(deviations**2, weights=data.weights)) ** 0.5 if np.ptp(data.y) else 1
        )

    def predict(self, X: Any) -> Floats:
        """Return the number predicted for each row."""
        return self._scores(X)[:, 0]
