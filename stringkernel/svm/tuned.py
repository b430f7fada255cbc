"""Choose C, lengths and decay by cross-validation on shared kernel values."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer

from stringkernel._typing import Seed
from stringkernel.base import uses_labels
from stringkernel.kernels.auto import choose_kernel
from stringkernel.kernels.base import Kernel
from stringkernel.multiclass.strategies import Strategy
from stringkernel.runtime.checks import check_number, is_auto
from stringkernel.runtime.progress import progress
from stringkernel.selection.search import Selection
from stringkernel.svm.candidate import CostFormulation, KernelCandidate
from stringkernel.svm.classifier import CALIBRATION_FOLDS, Search
from stringkernel.svm.kernel_grid import KernelGrid, listed
from stringkernel.svm.svc import SVC
from stringkernel.text.cleaner import TextCleaner
from stringkernel.validation.training_set import TrainingSet

C_FACTORS = (0.1, 0.3, 1, 3, 10)


class TunedSVC(SVC):
    """A kernel SVM that cross-validates its settings, and is then fitted with the best.

    All folds and values of ``C`` share one Gram matrix, and each ``C`` starts from the last one's
    solution. The lengths of a lone subsequence or spectrum kernel share one pass. Parameters not
    listed are those of ``SVC``.

    Parameters
    ----------
    C : list of float or "auto", default="auto"
        The costs to try. "auto" is 0.1, 0.3, 1, 3 and 10 times the cost that suits the kernel.
    length : list, optional
        Values to try for the kernel's ``length``, such as ``[3, 5, range(2, 6)]``. In a combined
        kernel they go to the first part.
    decay : list of float, optional
        Values to try for the ``decay`` of every part of the kernel.
    cv : int, splitter or list of (train, test), default=5
        A number gives shuffled, stratified folds. They keep the ``groups`` of ``fit`` whole.
    scoring : str or scorer, default="accuracy"
        A scikit-learn scorer, such as "f1_macro".

    Attributes
    ----------
    best_params_, best_score_, best_index_, best_estimator_, cv_results_
        As in ``GridSearchCV``. Of equal settings, the first wins.

    Examples
    --------
    >>> from stringkernel import SpectrumKernel
    >>> texts = ["abab", "baba", "ababab", "aabb", "bbaa", "aaabbb"]
    >>> model = TunedSVC(SpectrumKernel(), C=[10], length=[1, 2], cv=3)
    >>> model.fit(texts, [0, 0, 0, 1, 1, 1]).best_params_
    {'C': 10.0, 'length': 2}
    """

    length: Any
    decay: Any
    cv: Any
    scoring: Any

    def __init__(
        self,
        kernel: Kernel | str = "auto",
        C: Any = "auto",
        *,
        length: Any = None,
        decay: Any = None,
        cv: Any = 5,
        scoring: Any = "accuracy",
        loss: str = "auto",
        class_weight: Mapping[Any, float] | str | None = None,
        multiclass: str = "ovr",
        probability: bool = False,
        preprocess: TextCleaner | str | None = "auto",
        cache_size: float | None = None,
        tol: float = 1e-3,
        max_iter: int = -1,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        decision_function_shape: str = "ovr",
        random_state: Seed = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._set_parameters(locals())

    @property
    def best_estimator_(self) -> "TunedSVC":
        """The model itself, which is fitted with the best setting."""
        self._check_fitted()
        return self

    def _search(self, data: TrainingSet, strategy: Strategy) -> Search:
        # Lengths and decays are those of subsequences, on DNA and proteins too.
        has_grid = self.length is not None or self.decay is not None
        is_subsequence = has_grid and data.kind == "texts" and is_auto(self.kernel)
        kernel, C = choose_kernel(data.X) if is_subsequence else self._choose_kernel(data)
        costs = [C * factor for factor in C_FACTORS] if is_auto(self.C) else listed("C", self.C)
        costs = [check_number("C", C, 0) for C in costs]
        grid = KernelGrid(kernel, self.decay, self.length, is_automatic=is_auto(self.kernel))
        candidates = self._candidates(data, strategy, grid, costs)
        return Search(candidates, self.cv, get_scorer(self.scoring or "accuracy"))

    def _candidates(
        self, data: TrainingSet, strategy: Strategy, grid: KernelGrid, costs: list[float]
    ) -> Iterator[KernelCandidate]:
        """Yield each kernel with each C, rising, and numbered in the order of ``GridSearchCV``."""
        loss, n_kernels = self._loss("hinge"), len(grid.settings)
        with progress("tuning", n_kernels * len(costs)) as advance:
            n_problems = self._count_problems(data) * len(costs) * CALIBRATION_FOLDS
            trainers = grid.trainers(
                data, self.cache_size, partial(self._trainer, n_problems=n_problems)
            )
            for k, setting in enumerate(grid.settings):
                kernel, trainer = next(trainers)
                warm: dict[Any, Any] = {}
                for c in np.argsort(costs).tolist():
                    formulation = CostFormulation(
                        loss, costs[c], None if uses_labels(kernel) else warm
                    )
                    params, index = {"C": costs[c], **setting}, c * n_kernels + k
                    yield KernelCandidate(
                        data, strategy, kernel, trainer, formulation, params, index
                    )
                    advance(1)
                warm.clear()
                del trainer  # before the next kernel's values are computed

    def _store_best(self, data: TrainingSet, selection: Selection[Any]) -> None:
        super()._store_best(data, selection)
        self.best_index_, self.best_params_ = selection.best.index, selection.best.params
        self.best_score_ = float(selection.merits[self.best_index_].mean())
        self.cv_results_ = selection.cv_results()
