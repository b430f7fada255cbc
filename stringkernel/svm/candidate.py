"""One setting of a support vector classifier: its binary SVMs, on all the rows or on folds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
from sklearn.base import clone

from stringkernel._typing import Floats, Indices
from stringkernel.base import AnyKernel, fit_kernel, uses_labels
from stringkernel.multiclass.strategies import Strategy
from stringkernel.selection.folds import Fold
from stringkernel.solver.gram import choose_gram
from stringkernel.solver.problem import Solution
from stringkernel.svm.problems import LOSSES
from stringkernel.svm.trainer import BinarySVM, Trainer
from stringkernel.validation.training_set import TrainingSet

BATCH_VARIABLES = 1 << 22  # in the problems that are solved at once
MIN_BATCH_TASKS = 16


class BinaryTask(NamedTuple):
    """The rows of one binary SVM, and their sides."""

    number: int  # among the strategy's tasks
    fold: int | None  # None for the final model
    rows: Indices
    signs: Floats


class Formulation(Protocol):
    """What a binary SVM minimises."""

    def train(
        self, trainer: Trainer, data: TrainingSet, tasks: list[BinaryTask]
    ) -> list[BinarySVM]:
        """Pose and solve each task's problem."""


@dataclass(frozen=True, eq=False)
class CostFormulation:
    """The C-SVM. Rising values of C can share ``warm``, so that each starts from the last."""

    loss: str
    C: float
    warm: dict[tuple[int, int | None], Solution] | None = None

    def train(
        self, trainer: Trainer, data: TrainingSet, tasks: list[BinaryTask]
    ) -> list[BinarySVM]:
        pose = LOSSES[self.loss]
        problems = [
            pose(t.rows, t.signs, self.C * data.task_weights(t.rows, t.number)) for t in tasks
        ]
        keys = [(task.number, task.fold) for task in tasks]
        warm = [self.warm[key] for key in keys] if self.warm and keys[0] in self.warm else []
        solutions = trainer.solve(problems, [trainer.tol] * len(tasks), warm)
        if self.warm is not None:
            self.warm.update(zip(keys, solutions, strict=True))
        return list(map(BinarySVM.of, solutions))


def held_out_scores(trainer: Trainer, svms: list[BinarySVM], tests: list[Indices]) -> list[Floats]:
    """Return each SVM's scores of its own test rows of the Gram matrix."""
    products = trainer.gram.multiply([svm.vector for svm in svms], tests)
    return [product + svm.intercept for svm, product in zip(svms, products, strict=True)]


@dataclass(frozen=True, eq=False)
class KernelCandidate:
    """A fitted kernel, whose Gram matrix ``trainer`` holds, and a formulation."""

    data: TrainingSet
    strategy: Strategy
    kernel: AnyKernel
    trainer: Trainer
    formulation: Formulation
    params: dict[str, Any] = field(default_factory=dict)
    index: int = 0

    def train(self) -> list[BinarySVM]:
        """Return the binary SVMs of all the rows."""
        tasks = self._tasks(None, np.arange(len(self.data)))
        return [svm for batch in self._batches(tasks) for svm in self._train(batch)]

    def cross_validate(self, folds: list[Fold]) -> list[Floats]:
        """Return the binary scores of each fold's held-out rows."""
        if not uses_labels(self.kernel):
            return self._held_out_scores(dict(enumerate(folds)))
        return [self._refit(fold[0])._held_out_scores({k: fold})[0] for k, fold in enumerate(folds)]

    def _refit(self, rows: Indices) -> "KernelCandidate":
        """Return the candidate with a kernel that has seen only these rows' labels."""
        operator = fit_kernel(clone(self.kernel), self.data, rows)
        gram = choose_gram(operator, self.trainer.gram.budget / 2**20)
        return replace(self, trainer=replace(self.trainer, gram=gram))

    def _held_out_scores(self, folds: dict[Any, Fold]) -> list[Floats]:
        columns: dict[Any, dict[int, Floats]] = {k: {} for k in folds}

        def two_sided_tasks() -> Iterator[BinaryTask]:
            for k, (train, test) in folds.items():
                for task in self._tasks(k, train):
                    if abs(total := task.signs.sum()) < len(task.signs):
                        yield task
                    else:  # this fold lacks a rare class, so the other side always wins
                        columns[k][task.number] = np.full(len(test), np.sign(total))

        for batch in self._batches(two_sided_tasks()):
            svms, tests = self._train(batch), [folds[task.fold][1] for task in batch]
            for task, scores in zip(batch, held_out_scores(self.trainer, svms, tests), strict=True):
                columns[task.fold][task.number] = scores
        return [np.column_stack([fold[n] for n in sorted(fold)]) for fold in columns.values()]

    def _tasks(self, fold: int | None, rows: Indices) -> Iterator[BinaryTask]:
        for number, signs in enumerate(self.strategy.binary_tasks(self.data.indicators)):
            inside = rows[signs[rows] != 0]
            yield BinaryTask(number, fold, inside, signs[inside].astype(np.float64))

    def _batches(self, tasks: Iterable[BinaryTask]) -> Iterator[list[BinaryTask]]:
        tasks, size = iter(tasks), max(MIN_BATCH_TASKS, BATCH_VARIABLES // len(self.data))
        return iter(lambda: list(islice(tasks, size)), [])

    def _train(self, tasks: list[BinaryTask]) -> list[BinarySVM]:
        return self.formulation.train(self.trainer, self.data, tasks)
