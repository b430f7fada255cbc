"""Small seeded problems, and a kernel that counts its work."""

from collections import Counter

import numpy as np

from stringkernel import Kernel, SubsequenceKernel
from stringkernel.kernels.operator import KernelOperator


def vectors(n_rows=120, n_classes=2, seed=0):
    """Return overlapping clouds of uneven sizes."""
    rng = np.random.default_rng(seed)
    shares = np.arange(n_classes + 1, 1, -1)
    y = rng.choice(n_classes, n_rows, p=shares / shares.sum())
    return rng.normal(size=(n_rows, 6)) + 1.5 * np.eye(6)[y], y


def texts(n_rows=120, n_classes=2, seed=0):
    """Return random texts in which each class favours one letter."""
    rng = np.random.default_rng(seed)
    y = vectors(n_rows, n_classes, seed)[1]
    shares = (1 + 2 * np.eye(8)) / 10
    letters = list("abcdefgh")
    return ["".join(rng.choice(letters, rng.integers(8, 24), p=shares[c])) for c in y], y


def gram(n_rows=120, n_classes=2, seed=0):
    X, y = texts(n_rows, n_classes, seed)
    return SubsequenceKernel((2, 3))(X), y


class CountingKernel(Kernel):
    """Counts the pairs that are computed and the texts that are packed, and the largest block."""

    work = Counter()  # noqa: RUF012 (models clone their kernel, so the count lives in the class)

    def prepare(self, texts, *, fit=False):
        return _Counted(SubsequenceKernel((2, 3)).prepare(texts))


class _Counted(KernelOperator):
    def __init__(self, operator):
        self.operator = operator

    def __len__(self):
        return len(self.operator)

    def encode(self, X):
        CountingKernel.work["encoded"] += len(X)
        return _Counted(self.operator.encode(X))

    def subset(self, rows):
        return _Counted(self.operator.subset(rows))

    def diagonal(self):
        return self.operator.diagonal()

    def accumulate(self, out, rows, weight):
        work = CountingKernel.work
        work["pairs"] += len(self) * (len(self) + 1) // 2 if rows is None else out.size
        work["largest"] = max(work["largest"], out.nbytes)
        self.operator.accumulate(out, None if rows is None else rows.operator, weight)
