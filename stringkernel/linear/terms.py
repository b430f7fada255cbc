"""The terms of one view, which are linear models: an SVM for each C, and then naive Bayes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.runtime.threads import Task, run, thread_count
from stringkernel.solver.linear import BATCH_WIDTH, SOLVE_SECONDS, SparseRows, solve_linear

SMOOTHING = 0.1  # of naive Bayes, as a fraction of the mean entry


class Piece(NamedTuple):
    """The wanted terms' weights for some of the outputs."""

    outputs: slice
    coefs: list[Matrix]  # each of shape (features, outputs)
    intercepts: list[Matrix]
    n_epochs: int
    has_converged: bool


@dataclass(frozen=True)
class Terms:
    """Each term sets one class against the rest. Two classes have one output, for the second."""

    n_classes: int
    costs: tuple[float, ...]
    loss: Any
    bias: float
    tol: float
    max_epochs: int
    signs: Matrix | None = None  # of the label sets, if that is what the codes stand for

    @property
    def n_outputs(self) -> int:
        """The number of scores that a text gets."""
        return 1 if self.n_classes == 2 and self.signs is None else self.n_classes

    @property
    def are_rivals(self) -> bool:
        """Whether the outputs compete, so that only the differences between them count."""
        return self.n_outputs > 1 and self.signs is None

    def train(
        self, X: SparseRows, codes: Indices, weights: Floats, is_wanted: Any
    ) -> Iterator[Piece]:
        """Yield the wanted terms in pieces, so that memory does not grow as rows × classes."""
        costs = [C for C, wanted in zip(self.costs, is_wanted, strict=False) if wanted]
        has_naive_bayes = any(is_wanted[len(self.costs) :])
        naive_bayes = self._naive_bayes(X, codes, weights) if has_naive_bayes else None

        def train_piece(first: int) -> Piece:
            outputs = slice(first, min(first + width, self.n_outputs))
            piece = Piece(outputs, [], [], 0, True)
            if costs:
                piece = self._svms(X, outputs, codes, np.outer(weights, costs))
            if naive_bayes:
                piece.coefs.append(naive_bayes(outputs))
                piece.intercepts.append(np.zeros(outputs.stop - first, np.float32))
            return piece

        width, seconds = BATCH_WIDTH // max(len(costs), 1), SOLVE_SECONDS * len(X.values)
        tasks = [Task(partial(train_piece, k), seconds) for k in range(0, self.n_outputs, width)]
        for first in range(0, len(tasks), n_threads := thread_count()):
            yield from run(tasks[first : first + n_threads], "training")

    def _svms(self, X: SparseRows, outputs: slice, codes: Indices, costs: Floats) -> Piece:
        """Train an SVM for each output and each column of the rows' costs."""
        if self.signs is None:
            classes = np.arange(self.n_classes)
            is_own = classes[:, None] == classes[-self.n_outputs :][outputs]
            signs = np.where(is_own, np.float32(1), np.float32(-1))
        else:
            signs = self.signs[:, outputs]
        signed = costs.astype(np.float32)[:, :, None] * signs[codes, None]
        found = solve_linear(
            X,
            signed.reshape(len(codes), -1),
            loss=self.loss,
            bias=self.bias,
            tol=self.tol,
            max_epochs=self.max_epochs,
        )
        coefs, intercepts = (np.split(each, costs.shape[1], axis=-1) for each in found[:2])
        return Piece(outputs, coefs, intercepts, found.n_epochs.max(), bool(found.converged.all()))

    def _naive_bayes(
        self, X: SparseRows, codes: Indices, weights: Floats
    ) -> Callable[[slice], Matrix]:
        """Multinomial, on the weighted features, and without a prior: the stack learns offsets."""
        sums = feature_sums(X.as_matrix(), codes, weights, self.n_classes)
        smoothing = smoothing_of(X)
        totals = np.ravel(sums.sum(axis=1)) + smoothing * max(X.n_features, 1)
        totals[np.bincount(codes, minlength=self.n_classes) == 0] = totals.max()  # so never best
        floors = np.log(smoothing / totals).astype(np.float32)  # of a feature that a class lacks
        sums.data = np.log1p(sums.data / np.float32(smoothing))

        def log_likelihoods(outputs: slice) -> Matrix:
            classes = slice(0, 2) if self.n_outputs == 1 else outputs
            logs = sums[classes].T.toarray(order="C")
            logs += floors[classes]
            return np.diff(logs) / 2 if self.n_outputs == 1 else logs

        return log_likelihoods


def feature_sums(matrix: csr_matrix, codes: Indices, weights: Floats, n_codes: int) -> csr_matrix:
    """Return the weighted sum of each code's rows."""
    entries = (weights / weights.mean()).astype(np.float32), (codes, np.arange(len(codes)))
    return csr_matrix(entries, (n_codes, len(codes))) @ matrix


def smoothing_of(X: SparseRows) -> float:
    """Return what naive Bayes adds to every sum."""
    return SMOOTHING * float(X.values.mean()) if len(X.values) else 1.0
