"""Novelty detection: which texts are unlike the ones seen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin

from stringkernel.kernels.basis import Floats
from stringkernel.models import problems
from stringkernel.models.inputs import reusable
from stringkernel.models.svm import SupportVectorMachine
from stringkernel.models.values import KernelValues
from stringkernel.runtime.checks import check_number
from stringkernel.runtime.threads import thread_limit


class OneClassSVM(OutlierMixin, SupportVectorMachine):
    """Learn the region that holds most of the rows. Parameters not listed are those of ``SVC``.

    Parameters
    ----------
    nu : float in (0, 1], default=0.5
        An upper bound on the share of training rows left outside, and a lower bound on the share
        of support vectors.

    Examples
    --------
    >>> from stringkernel import SpectrumKernel
    >>> model = OneClassSVM(SpectrumKernel(1)).fit(["aab", "abb", "aaab", "abbb"])
    >>> model.predict(["ab", "xyz"]).tolist()
    [1, -1]
    """

    nu: float

    def __init__(
        self,
        kernel: Any = "auto",
        nu: float = 0.5,
        *,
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

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> "OneClassSVM":
        """Learn from texts, vectors or a precomputed Gram matrix. ``y`` is not used."""
        nu = check_number("nu", self.nu, 0, 1)
        with thread_limit(self.n_jobs):
            training = self._prepare(X, None, sample_weight, None)
            values = KernelValues.of(training.basis, self.cache_size)
            unit = values.spread * training.weights.mean()
            problem = problems.one_class(training.weights, nu)
            # Rows on the boundary are inside, on whichever side the solver happened to leave them.
            slack = self._fit_one(training, values, problem, unit).tolerance
            self.intercept_ += slack
        return self

    def fit_predict(self, X: Any, y: object = None, sample_weight: Any = None) -> NDArray[np.intp]:
        """Fit, and return 1 or -1 for each of the same rows."""
        X = reusable(X)
        return self.fit(X, sample_weight=sample_weight).predict(X)

    @property
    def offset_(self) -> Floats:
        """What ``decision_function`` subtracts from ``score_samples``."""
        return -self.intercept_

    def decision_function(self, X: Any) -> Floats:
        """Return a score for each row: above 0 inside the region, and below 0 outside."""
        return self._apply(X, self._scores)[:, 0]

    def score_samples(self, X: Any) -> Floats:
        """Return ``decision_function`` without its offset."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Return 1 for each row inside the region, and -1 for each novelty."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
