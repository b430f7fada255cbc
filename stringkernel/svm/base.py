"""What all the support vector machines share: training, keeping the support, and scoring."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats, Matrix
from stringkernel.base import AnyKernel, KernelModel
from stringkernel.explain.explainer import ExplainMixin
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.caching import cached_property
from stringkernel.runtime.checks import check_integer, check_number
from stringkernel.selection.folds import Fold
from stringkernel.solver.gram import choose_gram
from stringkernel.solver.problem import stack
from stringkernel.svm.expansion import KernelExpansion
from stringkernel.svm.sequence_search import select_kernel
from stringkernel.svm.trainer import BinarySVM, Trainer
from stringkernel.validation.rows import Batch
from stringkernel.validation.training_set import TrainingSet


class SupportVectorMachine(ExplainMixin, KernelModel):
    """One or more binary SVMs, each scoring ``dual_coef_[m] @ k(support, x) + intercept_[m]``."""

    tol: float
    max_iter: int
    cache_size: float | None
    verbose: bool
    n_iter_: Any

    _select_kernel = select_kernel

    def _trainer(
        self,
        operator: KernelOperator,
        cache_size: float | None = None,
        matrix: Matrix | None = None,
        *,
        n_problems: int = 1,
    ) -> Trainer:
        """Check the solver's parameters, and compute what is stored of the Gram matrix."""
        limits = self._solver_limits()
        gram = choose_gram(operator, cache_size or self.cache_size, n_problems, matrix)
        return Trainer(gram, *limits, self.verbose)

    def _solver_limits(self) -> tuple[float, int]:
        """Return ``tol`` and ``max_iter``, checked."""
        max_iter = -1 if self.max_iter == -1 else check_integer("max_iter", self.max_iter, 0, 2**62)
        return check_number("tol", self.tol, 0), max_iter

    def _store_svms(
        self, data: TrainingSet, kernel: AnyKernel, trainer: Trainer, svms: Sequence[BinarySVM]
    ) -> None:
        support, coef = stack([svm.vector for svm in svms])
        if not len(support):  # a constant model; one idle row keeps its support from being empty
            support, coef = np.zeros(1, np.int64), np.zeros((1, len(svms)))
        self.dual_coef_, self.intercept_ = coef.T, np.array([svm.intercept for svm in svms])
        self.n_iter_, self.n_support_ = svms[0].n_iter, np.array([len(support)])
        self._store(data, kernel, trainer.gram.operator, support)
        self._scorer  # noqa: B018 (built now, so that predicting leaves the model as it is)

    @property
    def coef_(self) -> Floats:
        """Each binary SVM's weight for each input column. Only ``kernel="linear"`` has them."""
        self._check_fitted()
        if self.kernel_ != "linear":
            raise AttributeError("coef_ needs kernel='linear'; for texts, see top_features()")
        return self.dual_coef_ @ self.support_vectors_

    @cached_property
    def _scorer(self) -> Any:
        return self._build_scorer()

    def _build_scorer(self) -> Any:
        shape = (len(self._operator), len(self.intercept_))
        coef = np.ascontiguousarray(self.dual_coef_.T, dtype=np.float64)
        if coef.shape != shape or not np.isfinite(coef).all():  # native code trusts them
            raise ValueError(f"dual_coef_ must be finite, and have the shape {shape[::-1]}")
        support = self.support_vectors_
        return KernelExpansion(
            self._operator, coef, isinstance(support, list) and isinstance(support[0], str)
        )

    def _products(self, batch: Batch) -> Floats:
        return self._scorer(batch)

    def _scores(self, X: Any, finish: Callable[[Floats], Any] = np.asarray) -> Any:
        """Return ``finish`` of the scores, which have a column for each binary SVM."""
        return self._apply(X, lambda products: finish(products + self.intercept_))

    def _scores_and_evidence(self, X: Any) -> tuple[Floats, NDArray[np.bool_]]:
        products, has_evidence = self._apply_quietly(X)
        return products + self.intercept_, has_evidence

    def _in_place(
        self, X: Any, data: TrainingSet, folds: list[Fold], held_out: NDArray[Any]
    ) -> NDArray[Any]:
        """Return the folds' predictions, which come fold by fold, in the order of X."""
        rows = np.concatenate([test for _, test in folds])
        if not np.array_equal(np.sort(rows), np.arange(len(data))):
            raise ValueError("cv must hold each row out exactly once")
        # Rows of weight 0 are in no fold, but the final model was trained without them.
        is_whole = len(data) == data.n_given
        predicted = np.empty_like(held_out) if is_whole else self.predict(X)
        predicted[data.given_rows[rows]] = held_out
        return predicted
