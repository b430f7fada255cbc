"""What all the support vector machines share: solving, keeping the support, and scoring."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite

from stringkernel._typing import Floats
from stringkernel.base import KernelModel, Training
from stringkernel.explain.explainer import Explainer, ExplainMixin
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.checks import check_integer, check_number
from stringkernel.solver.gram import KernelValues, Term, memory_budget, stack
from stringkernel.solver.problem import Problem
from stringkernel.solver.smo import Descent, solve

MOST_FOLDED = 100  # machines; with more, kernel values cost less than a weight vector for each


def check_cost(C: Any, training: Training) -> float:
    """Return the value of the parameter ``C``, where "auto" is what suits the kernel."""
    return training.C if isinstance(C, str) and C == "auto" else check_number("C", C, 0)


class SupportVectorMachine(ExplainMixin, KernelModel):
    """One or more machines, each scoring ``dual_coef_[m] @ k(support, x) + intercept_[m]``."""

    tol: float
    max_iter: int
    cache_size: float | None
    verbose: bool
    n_iter_: Any

    def _remember(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments, unchanged, under their own names."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _check_problem(self, y: np.ndarray, weights: Floats) -> None:
        check_number("tol", self.tol, 0)
        memory_budget(self.cache_size, 0)
        if self.max_iter != -1:
            check_integer("max_iter", self.max_iter, 0, 2**62)

    def _solve(
        self,
        values: KernelValues,
        problems: Sequence[Problem],
        warm: Sequence[Descent] | None = None,
        unit: float = 1.0,
    ) -> list[Descent]:
        descents = solve(values, problems, self.tol * unit, self.max_iter, warm)
        for descent in descents if self.verbose else ():
            print(
                f"{len(descent.coef):,} variables: {np.count_nonzero(descent.coef):,} in the "
                f"support after {descent.n_iter:,} iterations, gap {descent.gap:.2g}"
            )
        return descents

    def _keep_machines(
        self, training: Training, terms: Sequence[Term], intercepts: Sequence[float]
    ) -> None:
        support, coef = stack(terms)
        if not len(support):  # a constant model; one idle row keeps its basis from being empty
            support, coef = np.zeros(1, np.int64), np.zeros((1, len(terms)))
        self.dual_coef_ = coef.T
        self.intercept_ = np.array(intercepts)
        self._keep(training, support)

    def _fit_one(
        self, training: Training, values: KernelValues, problem: Problem, unit: float
    ) -> Descent:
        """Fit a single machine, whose scores are of about the size ``unit``."""
        (descent,) = self._solve(values, [problem], unit=unit)
        self.n_iter_ = descent.n_iter
        self._keep_machines(training, [descent.term], descent.levels())
        self.n_support_ = np.array([len(self.support_)])
        return descent

    @property
    def coef_(self) -> Floats:
        """Each machine's weight for each input column. Only ``kernel="linear"`` has them."""
        self._check_fitted()
        if self.kernel_ != "linear":
            raise AttributeError("coef_ needs kernel='linear'; for texts, see top_features()")
        return self.dual_coef_ @ self.support_vectors_

    def _checked_coef(self) -> Floats:
        """Return a column of coefficients for each machine. They may come from a damaged file."""
        shape = (len(self._basis), len(self.intercept_))
        coef = np.ascontiguousarray(np.transpose(self.dual_coef_), dtype=np.float64)
        if coef.shape != shape or np.ndim(self.intercept_) != 1:
            raise ValueError(f"dual_coef_ must have the shape {shape[::-1]}; got {coef.T.shape}")
        assert_all_finite(coef, input_name="dual_coef_")
        assert_all_finite(self.intercept_, input_name="intercept_")
        return coef

    def _fold(self) -> Callable[[KernelOperator], Floats]:
        coef = self._checked_coef()
        if coef.shape[1] > MOST_FOLDED:
            return KernelOperator.matvec(self._basis, coef)
        return self._basis.matvec(coef)

    def _products(self, queries: KernelOperator) -> Floats:
        score = self._derived("scorer", self._fold)
        return score(queries) if len(queries) else np.empty((0, len(self.intercept_)))

    def _scores(self, X: Any, finish: Callable[[Floats], Any] = np.asarray) -> Any:
        """Return ``finish`` of the machines' scores, which have the shape (rows, machines)."""
        return self._apply(X, lambda products: finish(products + self.intercept_))

    def _explainer(self) -> Explainer:
        basis, classes = self._basis, getattr(self, "classes_", None)
        if not self._reads_texts:
            raise TypeError("only a model that was trained on texts can explain a text")
        return self._derived(
            "explainer",
            lambda: Explainer(basis, self._checked_coef(), self.intercept_, self.cleaner_, classes),
        )
