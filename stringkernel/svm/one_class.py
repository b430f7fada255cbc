"""Novelty detection: which texts are unlike the ones seen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin

from stringkernel._typing import Floats, Indices
from stringkernel.base import fit_kernel
from stringkernel.kernels.base import Kernel
from stringkernel.runtime.checks import check_number, is_auto
from stringkernel.runtime.threads import thread_limit
from stringkernel.svm.base import SupportVectorMachine
from stringkernel.svm.problems import one_class
from stringkernel.svm.trainer import BinarySVM
from stringkernel.text.cleaner import TextCleaner
from stringkernel.validation.rows import reusable


class OneClassSVM(OutlierMixin, SupportVectorMachine):
    """Learn the region that holds most of the rows. Parameters not listed are those of ``SVC``.

    Parameters
    ----------
    nu : float in (0, 1], default=0.5
        An upper bound on the share of training rows left outside, and a lower bound on the share
        of support vectors. With ``kernel="auto"`` on texts, the boundary is then moved out, so
        that about this share of new texts of the same kind fall outside.

    Examples
    --------
    >>> from stringkernel import SpectrumKernel
    >>> model = OneClassSVM(SpectrumKernel(1)).fit(["aab", "abb", "aaab", "abbb"])
    >>> model.predict(["ab", "axyz"]).tolist()
    [1, -1]
    """

    nu: float

    def __init__(
        self,
        kernel: Kernel | str = "auto",
        nu: float = 0.5,
        *,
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

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> "OneClassSVM":
        """Learn from texts, vectors or a precomputed Gram matrix. ``y`` is not used."""
        self._fit(X, sample_weight)
        return self

    def fit_predict(self, X: Any, y: object = None, sample_weight: Any = None) -> NDArray[np.intp]:
        """Fit, and return 1 or -1 for each row. Under "auto", a text does not vouch for itself."""
        X = reusable(X)
        left_out = self._fit(X, sample_weight)
        labels = self.predict(X)
        labels[left_out] = -1
        return labels

    def _fit(self, X: Any, sample_weight: Any) -> Indices:
        """Fit, and return the rows that are inside only through their likeness to themselves."""
        nu = check_number("nu", self.nu, 0, 1)
        with thread_limit(self.n_jobs):
            data = self._validate(X, None, sample_weight, target=None)
            kernel, _ = self._choose_kernel(data, keep_rare=True)
            trainer = self._trainer(fit_kernel(kernel, data))
            variance = trainer.resolve_variance()
            tolerance = trainer.tol * min(variance * data.weights.mean(), 1.0)
            (solution,) = trainer.solve(
                [one_class(data.weights, nu)], [tolerance], (), lambda _: variance
            )
            self._store_svms(data, kernel, trainer, [BinarySVM.of(solution)])
        # Rows on the boundary are inside, on whichever side the solver happened to leave them.
        self.intercept_ += tolerance
        if data.kind != "texts" or not is_auto(self.kernel):
            return np.zeros(0, np.int64)
        # Most of a text's features are its own, so new texts score far below training texts.
        # A training text without its own term scores like a new one.
        own = solution.coef / np.maximum(data.weights, 1) * trainer.gram.diagonal
        scores = solution.products - own
        order = np.argsort(scores)
        passed = np.cumsum(data.weights[order])
        quantile = scores[order[np.searchsorted(passed, nu * passed[-1])]]
        self.intercept_ = np.array([min(tolerance - quantile, -max(quantile, tolerance) / 2)])
        return data.given_rows[scores + self.intercept_ < 0]

    @property
    def offset_(self) -> Floats:
        """What ``decision_function`` subtracts from ``score_samples``."""
        return -self.intercept_

    def decision_function(self, X: Any) -> Floats:
        """Return a score for each row: above 0 inside the region, and below 0 outside."""
        return self._scores(X)[:, 0]

    def score_samples(self, X: Any) -> Floats:
        """Return ``decision_function`` without its offset."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Return 1 for each row inside the region, and -1 for each novelty."""
        return np.where(self.decision_function(X) >= 0, 1, -1)
