"""Choose among the kernels for DNA and proteins, by cross-validation on a sample of the rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, is_regressor

from stringkernel._typing import Floats, Indices
from stringkernel.kernels.auto_sequences import MAX_PAIRED_LETTERS, SequenceKernels
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.combined import ScaledKernel
from stringkernel.multiclass.strategies import choose_strategy
from stringkernel.selection.folds import Fold, make_folds
from stringkernel.selection.search import select
from stringkernel.solver.gram import choose_gram
from stringkernel.svm.candidate import CostFormulation, KernelCandidate
from stringkernel.svm.trainer import Trainer
from stringkernel.text.inputs import sizes_of
from stringkernel.validation.rows import take
from stringkernel.validation.training_set import TrainingSet, validate

FOLDS = 5
MAX_CLASSES = 8  # the largest, which stand for the rest
MIN_ROWS, MAX_ROWS = 200, 3000
MAX_BASES, MAX_RESIDUES = 600_000, 150_000  # proteins are compared pair by pair
TOL = 0.01
MIN_GAIN = 0.001  # of AUC, for which a later kernel may replace an earlier
MIN_PART = 0.5  # a sum is tried if its weaker part is this far from chance, beside the stronger


def _classes(data: TrainingSet, is_regression: bool) -> Indices:
    """Return a class for each row: its own, its half of the numbers, or whether it has a label."""
    if is_regression:
        return (rankdata(data.y) > (len(data) + 1) / 2).astype(np.int64)
    if data.label_sets:
        most_even = np.abs(data.indicators.mean(axis=0) - 0.5).argmin()
        return data.indicators[:, [most_even]].toarray()[:, 0].astype(np.int64)
    return data.codes


def _sample(codes: Indices, n_rows: int) -> Indices:
    """Return rows of the largest classes, in numbers as equal as they can be."""
    counts, shuffled = np.bincount(codes), np.random.default_rng(0).permutation(len(codes))
    largest = np.argsort(-counts, kind="stable")[:MAX_CLASSES]
    rows = shuffled[np.isin(codes[shuffled], largest[counts[largest] >= FOLDS])]
    turns = rankdata(codes[rows], "ordinal") - rankdata(codes[rows], "min")
    return rows[np.argsort(turns, kind="stable")[:n_rows]]


def _aucs(sample: TrainingSet, folds: list[Fold], held_out: list[Floats]) -> list[float]:
    """Return each fold's mean AUC, over the binary SVMs that have both sides in it."""
    means = []
    for (_, test), scores in zip(folds, held_out, strict=True):
        is_member = sample.indicators.toarray()[test, -scores.shape[1] :]
        n_members = is_member.sum(axis=0)
        wins = (rankdata(scores, axis=0) * is_member).sum(axis=0) - n_members * (n_members + 1) / 2
        n_pairs = n_members * (len(test) - n_members)
        means.append(np.mean(wins[n_pairs > 0] / n_pairs[n_pairs > 0]) if n_pairs.any() else 0.5)
    return means


def _first_as_good(merits: Floats) -> int:
    """Return the first row whose mean is within a standard error of the best one's."""
    losses = merits[merits.mean(axis=1).argmax()] - merits
    errors = losses.std(axis=1, ddof=1) / np.sqrt(merits.shape[1])
    return int(np.argmax(losses.mean(axis=1) <= np.maximum(errors, MIN_GAIN)))


def select_kernel(model: Any, data: TrainingSet, options: SequenceKernels) -> Kernel:
    """Return the unfitted kernel that ranks held-out rows best, or the first if none can be."""
    kernels = [*options.anywhere, options.aligned]
    max_letters = MAX_BASES if kernels[0].prepare([]).has_fast_matvec else MAX_RESIDUES
    codes, sizes = _classes(data, is_regressor(model)), sizes_of(data.X)
    rows = _sample(codes, int(np.clip(max_letters / sizes.mean(), MIN_ROWS, MAX_ROWS)))
    names, groups = np.unique(data.groups[rows], return_inverse=True)
    if len(set(codes[rows])) < 2 or len(names) < FOLDS:
        return kernels[0]
    sample = validate(BaseEstimator(), take(data.X, rows), codes[rows], kind="texts")
    folds = make_folds(FOLDS, sample.codes, groups, sample.given_rows, random_state=0)
    strategy = choose_strategy("ovr", len(sample.classes), random_state=0)
    formulation, n_problems = CostFormulation("hinge", options.C), FOLDS * len(sample.classes)

    def candidates(some: list[Kernel]) -> Iterator[KernelCandidate]:
        for index, kernel in enumerate(some):
            operator, cache_size = kernel.prepare(sample.X), getattr(model, "cache_size", None)
            trainer = Trainer(choose_gram(operator, cache_size, n_problems), TOL, -1, verbose=False)
            yield KernelCandidate(sample, strategy, kernel, trainer, formulation, index=index)

    judge = partial(_aucs, sample, folds)
    merits = select(candidates(kernels), folds, judge).merits
    best = _first_as_good(merits[:-1])
    skills = merits[[best, -1]].mean(axis=1) - 0.5
    if skills.min() > MIN_PART * skills.max() and sizes.sum() <= MAX_PAIRED_LETTERS:
        kernels.append(ScaledKernel(kernels[best] + kernels[-1], 0.5))
        merits = np.vstack([merits, select(candidates(kernels[-1:]), folds, judge).merits])
    return kernels[_first_as_good(merits)]
