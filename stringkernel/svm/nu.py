"""The ν-support vector classifier, and the search for its margin."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from stringkernel._typing import Floats, Seed
from stringkernel.base import fit_kernel
from stringkernel.kernels.base import Kernel
from stringkernel.multiclass.strategies import Strategy, class_indicators
from stringkernel.runtime.checks import check_number
from stringkernel.selection.search import Selection
from stringkernel.solver.problem import DualVector, Solution
from stringkernel.svm.candidate import BinaryTask, KernelCandidate
from stringkernel.svm.classifier import Search, SupportVectorClassifier
from stringkernel.svm.problems import nu_classification
from stringkernel.svm.trainer import BinarySVM, Trainer
from stringkernel.text.cleaner import TextCleaner
from stringkernel.text.inputs import describe_rows
from stringkernel.validation.training_set import TrainingSet

BALANCED_NU = 0.2
MIN_MARGIN = 1e-5  # times the variance in feature space; a ν-SVM with less has none
FIRST_TOL = 1e-3  # the solver stops here first, to learn the margin
MAX_COMPARED_ROWS = 2000  # in the search for conflicting labels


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
    nu_ : ndarray of shape (binary SVMs, 2)
        The ν of each binary SVM's negative and positive sides.

    Examples
    --------
    >>> model = NuSVC({"few": 0.5, "many": 0.3}, kernel="linear")
    >>> model.fit([[0], [1], [2], [3], [9]], ["many"] * 4 + ["few"]).predict([[8]]).tolist()
    ['few']
    """

    nu: Any

    def __init__(
        self,
        nu: float | Mapping[Any, float] | str = "balanced",
        kernel: Kernel | str = "auto",
        *,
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

    def _search(self, data: TrainingSet, strategy: Strategy) -> Search:
        formulation = NuFormulation(self._side_nus(data, strategy), self.nu == "balanced")
        kernel, _ = self._choose_kernel(data)
        trainer = self._trainer(fit_kernel(kernel, data), n_problems=self._count_problems(data))
        candidate = KernelCandidate(data, strategy, kernel, trainer, formulation)
        return Search([formulation.settle(candidate)])

    def _store_best(self, data: TrainingSet, selection: Selection[Any]) -> None:
        super()._store_best(data, selection)
        self.nu_ = selection.best.formulation.nus

    def _side_nus(self, data: TrainingSet, strategy: Strategy) -> Floats:
        """Return the ν of each task's negative and positive side."""
        sizes = np.bincount(data.codes, data.weights)
        one_of_each = class_indicators(np.arange(len(sizes)))

        def by_side(values: Any) -> Floats:
            tasks = strategy.binary_tasks(one_of_each)
            return np.array([np.bincount(signs + 1, values, 3)[::2] for signs in tasks])

        totals = by_side(sizes)
        if isinstance(self.nu, str | Mapping):
            return np.minimum(by_side(self._class_nus(data.classes.tolist()) * sizes) / totals, 1)
        nu = check_number("nu", self.nu, 0, 1)
        limits = 2 * totals / totals.sum(axis=1, keepdims=True)
        if nu > limits.min() * (1 + 1e-12):
            raise ValueError(
                f"nu={nu:g} is infeasible: these class sizes allow at most {limits.min():.3g}. "
                "Lower it, or give a ν per class: nu='balanced', or a dict from class to ν"
            )
        return np.minimum(nu / limits, 1)

    def _class_nus(self, classes: list[Any]) -> Floats:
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


@dataclass(eq=False)
class NuFormulation:
    """The ν-SVM, whose scores are divided by the margin that it finds."""

    nus: Floats  # for each task's two sides
    may_rise: bool  # where there is no margin
    final_svms: list[BinarySVM] | None = None

    def settle(self, candidate: KernelCandidate) -> KernelCandidate:
        """Train on all the rows first, because the folds must use any ν that had to rise."""
        self.final_svms = candidate.train()
        if self.may_rise and (nu := self.nus.max()) > 1.5 * BALANCED_NU:
            message = f"the classes overlap too much for ν = {BALANCED_NU}; it rose to {nu:.1f}"
            warnings.warn(message, stacklevel=5)
        return candidate

    def train(
        self, trainer: Trainer, data: TrainingSet, tasks: list[BinaryTask]
    ) -> list[BinarySVM]:
        if tasks[0].fold is None and self.final_svms:
            return [self.final_svms[task.number] for task in tasks]
        svms = []
        for task, solution in zip(tasks, self._solve(trainer, data, tasks), strict=True):
            while task.fold is None and _lacks_margin(trainer, solution):
                if not self.may_rise or (nu := self.nus[task.number].max()) > 1 - 1e-9:
                    raise ValueError(_describe_overlap(trainer, data, solution))
                self.nus[task.number] = min(round(nu + BALANCED_NU, 9), 1)
                (solution,) = self._solve(trainer, data, [task])
            (rows, coef), margin = solution.vector, _score_size(solution)
            scale = 0 if _lacks_margin(trainer, solution) else 1 / margin
            intercept = scale * float(np.mean(solution.biases))
            svms.append(BinarySVM(DualVector(rows, scale * coef), intercept, solution.n_iter))
        return svms

    def _solve(
        self, trainer: Trainer, data: TrainingSet, tasks: list[BinaryTask]
    ) -> list[Solution]:
        """Solve roughly, and then as finely as each margin needs."""
        problems = [
            nu_classification(rows[signs < 0], rows[signs > 0], data.weights, *self.nus[number])
            for number, _, rows, signs in tasks
        ]
        first = max(trainer.tol, FIRST_TOL) * trainer.resolve_variance()
        solutions = trainer.solve(problems, [first] * len(tasks), (), _score_size)
        while finer := {
            k: t for k, s in enumerate(solutions) if (t := _next_tolerance(trainer, s))
        }:
            warm = [solutions[k] for k in finer]
            better = trainer.solve([s.problem for s in warm], [*finer.values()], warm, _score_size)
            for k, solution in zip(finer, better, strict=True):
                solutions[k] = solution
        return solutions


def _margin(solution: Solution) -> float:
    negative, positive = solution.biases
    return (negative - positive) / 2


def _score_size(solution: Solution) -> float:
    return max(_margin(solution), solution.violation)  # a solver cut short may not have found it


def _lacks_margin(trainer: Trainer, solution: Solution) -> bool:
    is_flat = _margin(solution) <= MIN_MARGIN * trainer.resolve_variance()
    return is_flat and solution.n_iter != trainer.max_iter


def _next_tolerance(trainer: Trainer, solution: Solution) -> float | None:
    """Return a finer tolerance, if the margin is so narrow that the scores need one."""
    margin, variance = _margin(solution), trainer.resolve_variance()
    wanted = trainer.tol * min(10 * margin, variance)
    if margin <= MIN_MARGIN * variance:
        wanted = MIN_MARGIN * variance / 10
    if not wanted < solution.violation <= solution.tolerance:
        return None
    return max(0.9 * wanted, solution.violation / 100)


def _describe_overlap(trainer: Trainer, data: TrainingSet, solution: Solution) -> str:
    """Say why there is no margin, naming rows that are alike but on opposite sides."""
    heaviest = np.argsort(-np.abs(solution.coef), kind="stable")[:MAX_COMPARED_ROWS]
    rows, coef = solution.problem.rows[heaviest], solution.coef[heaviest]
    gram = trainer.gram.block(rows)
    distances = gram.diagonal() + gram.diagonal()[:, None] - 2 * gram
    clashes = (distances <= 1e-6 * trainer.resolve_variance()) & (coef * coef[:, None] < 0)
    message = "the classes overlap so much that this nu leaves no margin; raise nu, or use SVC"
    if clashing := sorted(data.given_rows[rows[clashes.any(axis=1)]].tolist()):
        message += f". The same input has conflicting labels in {describe_rows(clashing, 10)}"
    return message
