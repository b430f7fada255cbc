"""The support vector classifiers."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats, Indices
from stringkernel.base import Training
from stringkernel.multiclass.class_trees import Split
from stringkernel.runtime.checks import check_number
from stringkernel.solver import problem as problems
from stringkernel.solver.gram import KernelValues, Term
from stringkernel.solver.problem import Problem
from stringkernel.solver.smo import NARROWEST_MARGIN, Descent
from stringkernel.svm.base import check_cost
from stringkernel.svm.classifier import Job, SupportVectorClassifier, Trial
from stringkernel.text.inputs import describe_rows

BALANCED_NU = 0.2


class SVC(SupportVectorClassifier):
    """A support vector classifier for texts, vectors or precomputed kernel values.

    Parameters
    ----------
    kernel : Kernel or {"auto", "precomputed", "linear", "poly", "rbf"}, default="auto"
        "auto" chooses a subsequence kernel from the training texts, and is "rbf" on vectors.
    C : float or "auto", default="auto"
        The cost of an error. "auto" suits the kernel that ``kernel="auto"`` chose, or else is 1.
    class_weight : dict or "balanced", optional
        A factor on the weights of each class's rows.
    multiclass : {"ovr", "ovo", "end"}, default="ovr"
        One against the rest, one against one, or an ensemble of nested dichotomies.
    probability : bool, default=False
        Offer ``predict_proba``, from a temperature fitted out of fold.
    preprocess : "auto", None or TextCleaner, default="auto"
        What to apply to texts first. "auto" is ``TextCleaner()``; None is NFC alone.
    cache_size : float, optional
        The memory for kernel values, in MB; by default half of what is available. A Gram matrix
        that does not fit is computed piece by piece, which changes only the time.
    tol : float, default=1e-3
        The solver's tolerance, as in LIBSVM.
    max_iter : int, default=-1
        The most pair updates for each machine. -1 is ten million plus 100 for each row.
    gamma, degree, coef0
        The parameters of "poly" and "rbf", as in scikit-learn.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        With ``multiclass="ovo"``, "ovo" gives a score for each pair of classes.
    random_state : int, RandomState or None, default=0
        Shuffles the folds and draws the nested dichotomies.
    n_jobs : int, optional
        The number of threads; by default every usable core. Results do not depend on it.
    verbose : bool, default=False
        Print a line for each problem solved.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    kernel_ : Kernel or str
        The kernel used.
    C_ : float
        The cost used.
    support_, support_vectors_, n_support_
        The rows that the model keeps, their cleaned texts or vectors, and each class's count.
    dual_coef_ : ndarray of shape (machines, support)
    intercept_, n_iter_ : ndarray of shape (machines,)

    Examples
    --------
    >>> from stringkernel import SubsequenceKernel
    >>> model = SVC(SubsequenceKernel(2)).fit(["aaaa", "aaab", "bbbb", "bbba"], list("AABB"))
    >>> model.predict(["abaa", "bbab"]).tolist()
    ['A', 'B']
    """

    C: Any

    def __init__(
        self,
        kernel: Any = "auto",
        C: Any = "auto",
        *,
        class_weight: Any = None,
        multiclass: str = "ovr",
        probability: bool = False,
        preprocess: Any = "auto",
        cache_size: float | None = None,
        tol: float = 1e-3,
        max_iter: int = -1,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        decision_function_shape: str = "ovr",
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._remember(locals())

    def _job(self, training: Training, codes: Indices) -> tuple[Job, Trial | None]:
        self.C_ = check_cost(self.C, training)
        return Job(training, codes, KernelValues.of(training.basis, self.cache_size), self.C_), None

    def _problem(self, job: Job, split: Split, rows: Indices, is_positive: NDArray[Any]) -> Problem:
        return problems.classification(rows, is_positive, job.C * job.training.weights[rows])


class NuSVC(SupportVectorClassifier):
    """A ν-SVM, or with a ν for each class the dual-ν SVM, which suits unbalanced classes.

    ν is an upper bound on the share of rows that break the margin, and a lower bound on the share
    of support vectors. The other parameters and the attributes are those of ``SVC``.

    Parameters
    ----------
    nu : float, dict or "balanced", default="balanced"
        A float bounds the shares of all the rows, and can be at most twice the smaller side's
        share. A dict from class to ν in (0, 1] bounds each class's own shares, whatever the
        imbalance. "balanced" is 0.2 for every class; where classes overlap too much for that to
        leave a margin, it rises in steps of 0.2, with a warning.

    Attributes
    ----------
    nu_ : ndarray of shape (machines, 2)
        The ν of each machine's negative and positive sides.

    Examples
    --------
    >>> model = NuSVC({"few": 0.5, "many": 0.3}, kernel="linear")
    >>> model.fit([[0], [1], [2], [3], [9]], ["many"] * 4 + ["few"]).predict([[8]]).tolist()
    ['few']
    """

    nu: Any

    def __init__(
        self,
        nu: Any = "balanced",
        kernel: Any = "auto",
        *,
        class_weight: Any = None,
        multiclass: str = "ovr",
        probability: bool = False,
        preprocess: Any = "auto",
        cache_size: float | None = None,
        tol: float = 1e-3,
        max_iter: int = -1,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        decision_function_shape: str = "ovr",
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self._remember(locals())

    def _check_problem(self, y: NDArray[Any], weights: Floats) -> None:
        super()._check_problem(y, weights)
        sizes = np.bincount(np.searchsorted(self.classes_, y), weights)
        splits = self.strategy_.forest.splits

        def by_side(values: NDArray[Any]) -> Floats:
            return np.array([[values[list(side)].sum() for side in split] for split in splits])

        totals = by_side(sizes)
        if isinstance(self.nu, str | Mapping):
            self.nu_ = np.minimum(by_side(self._class_nus() * sizes) / totals, 1)
            return
        nu = check_number("nu", self.nu, 0, 1)
        limits = 2 * totals / totals.sum(axis=1, keepdims=True)
        if nu > limits.min() * (1 + 1e-12):
            raise ValueError(
                f"nu={nu:g} is infeasible: these class sizes allow at most {limits.min():.3g}. "
                "Lower it, or give a ν per class: nu='balanced', or a dict from class to ν"
            )
        self.nu_ = np.minimum(nu / limits, 1)

    def _class_nus(self) -> Floats:
        classes = self.classes_.tolist()
        nus = dict.fromkeys(classes, BALANCED_NU) if self.nu == "balanced" else self.nu
        if isinstance(nus, str) or not all(label in nus for label in classes):
            raise ValueError(
                f"nu must be a number, 'balanced', or a dict with a value for each of {classes}; "
                f"got {self.nu!r}"
            )
        if self.class_weight is not None:
            raise ValueError(
                "class_weight needs a single number for nu. A ν per class already sets the "
                "balance: give a smaller ν to the class whose errors cost more"
            )
        return np.array([check_number(f"nu[{label!r}]", nus[label], 0, 1) for label in classes])

    def _job(self, training: Training, codes: Indices) -> tuple[Job, Trial | None]:
        return Job(training, codes, KernelValues.of(training.basis, self.cache_size), 1.0), None

    def _problem(self, job: Job, split: Split, rows: Indices, is_positive: NDArray[Any]) -> Problem:
        nus = self.nu_[self.strategy_.forest.splits.index(split)]
        return problems.nu_classification(
            rows[~is_positive], rows[is_positive], job.training.weights, *nus
        )

    def _train(self, job: Job) -> list[Descent]:
        descents = super()._train(job)
        if self.nu != "balanced":
            return descents
        for nu in np.linspace(2 * BALANCED_NU, 1, 4):
            if not (flat := [m for m, d in enumerate(descents) if self._lacks_margin(job, d)]):
                break
            self.nu_[flat] = nu
            wider = self._problems(job, np.arange(len(job.codes)))
            for m, descent in zip(
                flat, self._solve(job.values, [wider[m] for m in flat]), strict=True
            ):
                descents[m] = descent
        if (nu := self.nu_.max()) > 1.5 * BALANCED_NU:
            message = f"the classes overlap too much for ν = {BALANCED_NU}; it rose to {nu:.1f}"
            warnings.warn(message, stacklevel=4)
        return descents

    def _lacks_margin(self, job: Job, descent: Descent) -> bool:
        is_cut_short = descent.n_iter == self.max_iter
        return descent.margin() <= NARROWEST_MARGIN * job.values.spread and not is_cut_short

    def _machine(self, job: Job, descent: Descent, *, is_final: bool) -> tuple[Term, float]:
        rows, margin = descent.problem.rows, descent.margin()
        if self._lacks_margin(job, descent):
            if is_final:
                raise ValueError(_describe_overlap(job, descent))
            return (rows, 0 * descent.coef), 0.0
        margin = max(margin, descent.gap)  # a solver that was cut short may not have found it
        return (rows, descent.coef / margin), float(np.mean(descent.levels())) / margin


def _describe_overlap(job: Job, descent: Descent, most: int = 2000) -> str:
    """Say why a ν-SVM has no margin, naming rows that are alike but on opposite sides."""
    heaviest = np.argsort(-np.abs(descent.coef), kind="stable")[:most]
    rows, coef = descent.problem.rows[heaviest], descent.coef[heaviest]
    gram = job.values.block(rows)
    sums = gram.diagonal() + gram.diagonal()[:, None]
    clashes = (sums - 2 * gram <= 1e-6 * job.values.spread) & (coef * coef[:, None] < 0)
    message = "the classes overlap so much that this nu leaves no margin; raise nu, or use SVC"
    if clashing := sorted(job.training.rows[rows[clashes.any(axis=1)]].tolist()):
        message += f". The same input has conflicting labels in {describe_rows(clashing, 10)}"
    return message
