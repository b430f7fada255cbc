"""Support vector regression."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from stringkernel._typing import Floats
from stringkernel.base import fit_kernel, uses_labels
from stringkernel.kernels.base import Kernel
from stringkernel.runtime.checks import check_number, is_auto
from stringkernel.runtime.threads import thread_limit
from stringkernel.selection.folds import Fold
from stringkernel.svm.base import SupportVectorMachine
from stringkernel.svm.candidate import held_out_scores
from stringkernel.svm.problems import regression
from stringkernel.svm.trainer import BinarySVM
from stringkernel.text.cleaner import TextCleaner
from stringkernel.validation.rows import reusable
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
        self._fit(X, y, sample_weight, None, None)
        return self

    def fit_cross_validated(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, *, cv: Any = 5
    ) -> Floats:
        """Fit, and return each row's number as predicted without it. See the method of ``SVC``."""
        return self._in_place(X := reusable(X), *self._fit(X, y, sample_weight, groups, cv))

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, cv: Any
    ) -> tuple[TrainingSet, list[Fold], Floats]:
        with thread_limit(self.n_jobs):
            data = self._validate(X, y, sample_weight, target="numbers", groups=groups)
            folds = [] if cv is None else data.folds(cv, random_state=0)
            (kernel, C), unit = self._choose_kernel(data), self._target_unit(data)
            self.C_ = C * unit if is_auto(self.C) else check_number("C", self.C, 0)
            epsilon = 0.1 * unit if is_auto(self.epsilon) else self.epsilon
            epsilon = check_number("epsilon", epsilon, 0, include_low=True)
            if folds and uses_labels(kernel):
                raise ValueError("the folds cannot share a kernel that learns from the targets")
            trainer = self._trainer(fit_kernel(kernel, data), n_problems=1 + len(folds))
            tolerance = trainer.tol * min(float(np.ptp(data.y)) or 1.0, unit)
            problems = [
                regression(rows, data.y[rows], self.C_ * data.weights[rows], epsilon)
                for rows in (np.arange(len(data)), *(train for train, _ in folds))
            ]
            final, *svms = map(BinarySVM.of, trainer.solve(problems, [tolerance] * len(problems)))
            held_out = held_out_scores(trainer, svms, [test for _, test in folds]) if folds else []
            self._store_svms(data, kernel, trainer, [final])
        return data, folds, np.concatenate([[], *held_out])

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
