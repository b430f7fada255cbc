"""Class strategies: which binary SVMs to train, and how their scores become those of classes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import expit, softmax

from stringkernel._typing import Floats, Indices
from stringkernel.multiclass.calibration import fit_temperature
from stringkernel.multiclass.class_trees import ClassTrees, random_dichotomies
from stringkernel.runtime.checks import check_choice

Signs = NDArray[np.int8]  # a binary task: 1 or -1 for a row's side, and 0 if it takes no part


def class_indicators(codes: Indices) -> csc_array:
    """Return the matrix that is True where a row has a class, from each row's one class."""
    sizes = np.bincount(codes)
    rows = np.argsort(codes.astype(np.min_scalar_type(len(sizes))), kind="stable")  # a radix sort
    parts = np.ones(len(codes), bool), rows, np.concatenate([[0], sizes.cumsum()])
    return csc_array(parts, shape=(len(codes), len(sizes)))


def _members(indicators: csc_array, *classes: int) -> Signs:
    """Return 1 for each row that has one of these classes, and 0 for the others."""
    marks, bounds = np.zeros(indicators.shape[0], np.int8), indicators.indptr
    for c in classes:
        marks[indicators.indices[bounds[c] : bounds[c + 1]]] = 1
    return marks


class Strategy(ABC):
    """``scores`` always has a row for each query, and a column for each binary task."""

    needs_temperatures = False  # even to predict a class
    is_explainable = False  # each class has a binary score of its own

    @abstractmethod
    def binary_tasks(self, indicators: csc_array) -> Iterator[Signs]:
        """Yield each task in turn, from the matrix that marks each row's classes."""

    @abstractmethod
    def class_scores(self, scores: Floats, temperatures: Floats) -> Floats:
        """Return a score for each class, of which the greatest wins."""

    def decide(self, scores: Floats, temperatures: Floats, classes: NDArray[Any]) -> NDArray[Any]:
        """Return each query's prediction."""
        return classes[self.class_scores(scores, temperatures).argmax(axis=1)]

    def accepts(self, scores: Floats, temperatures: Floats) -> NDArray[np.bool_]:
        """Mark the classes that accept each query, where there are no probabilities to go by."""
        by_class = self.class_scores(scores, temperatures)
        return by_class.argmax(axis=1)[:, None] == np.arange(by_class.shape[1])

    def calibrate(self, scores: Floats, codes: Indices, weights: Floats) -> Floats:
        """Return the temperatures that suit these out-of-fold scores."""
        return np.array([fit_temperature(self.logits(scores, np.ones(1)), codes, weights)])

    def probabilities(self, scores: Floats, temperatures: Floats) -> Floats:
        """Return each class's probability. The class with the top score has the greatest."""
        proba = softmax(self.logits(scores, temperatures), axis=1)
        # If another class leads, by rounding or by a cycle of pairwise votes, the two trade places.
        winners, leaders = self.class_scores(scores, temperatures).argmax(1), proba.argmax(1)
        rows = np.flatnonzero(leaders != winners)
        winner, leader = (rows, winners[rows]), (rows, leaders[rows])
        proba[winner], proba[leader] = np.nextafter(proba[leader], 1), proba[winner]
        return proba

    def logits(self, scores: Floats, temperatures: Floats) -> Floats:
        """Return the classes' log probabilities, less a constant for each query."""
        return self.class_scores(scores, temperatures) / temperatures


@dataclass(frozen=True)
class Binary(Strategy):
    """One task, whose score is positive for the second class."""

    is_explainable = True

    def binary_tasks(self, indicators: csc_array) -> Iterator[Signs]:
        yield 2 * _members(indicators, 1) - 1

    def class_scores(self, scores: Floats, temperatures: Floats) -> Floats:
        return scores * [-0.5, 0.5]


@dataclass(frozen=True)
class OneVsRest(Strategy):
    """Each class against all the others."""

    is_explainable = True

    def binary_tasks(self, indicators: csc_array) -> Iterator[Signs]:
        return (2 * _members(indicators, c) - 1 for c in range(indicators.shape[1]))

    def class_scores(self, scores: Floats, temperatures: Floats) -> Floats:
        return scores

    def accepts(self, scores: Floats, temperatures: Floats) -> NDArray[np.bool_]:
        return super().accepts(scores, temperatures) & (scores > 0)


@dataclass(frozen=True)
class MultiLabel(OneVsRest):
    """Each label against the rows that lack it. A query gets every label that scores above 0."""

    as_lists: bool  # whether the user's targets are lists of labels, and not an indicator matrix

    def decide(self, scores: Floats, temperatures: Floats, classes: NDArray[Any]) -> NDArray[Any]:
        return self.accepts(scores, temperatures).astype(np.int64)

    def accepts(self, scores: Floats, temperatures: Floats) -> NDArray[np.bool_]:
        return scores > 0

    def calibrate(self, scores: Floats, codes: Indices, weights: Floats) -> Floats:
        """Here ``codes`` is the indicator matrix, and ``weights`` has a column for each label."""
        columns = zip(scores.T, codes.T.astype(np.int64), weights.T, strict=True)
        return np.array([Binary().calibrate(s[:, None], *rest)[0] for s, *rest in columns])

    def probabilities(self, scores: Floats, temperatures: Floats) -> Floats:
        return expit(scores / temperatures)


@dataclass(frozen=True)
class OneVsOne(Strategy):
    """Each pair of classes, in LIBSVM's order. A score is positive for the pair's first class."""

    n_classes: int

    def _pairs(self) -> Iterator[tuple[int, int]]:
        return combinations(range(self.n_classes), 2)

    def binary_tasks(self, indicators: csc_array) -> Iterator[Signs]:
        return (_members(indicators, a) - _members(indicators, b) for a, b in self._pairs())

    def class_scores(self, scores: Floats, temperatures: Floats) -> Floats:
        first, second = np.eye(self.n_classes)[np.array(list(self._pairs())).T]
        votes = (scores >= 0) @ first + (scores < 0) @ second
        leads = scores @ (first - second)
        return votes + leads / (3 * (np.abs(leads) + 1))  # too little to outweigh a vote

    def logits(self, scores: Floats, temperatures: Floats) -> Floats:
        """Votes are too coarse for probabilities, so each class gets its worst pairwise score."""
        worst = np.full((self.n_classes, len(scores)), np.inf)
        for (first, second), column in zip(self._pairs(), scores.T, strict=True):
            worst[first] = np.minimum(worst[first], column)
            worst[second] = np.minimum(worst[second], -column)
        return worst.T / temperatures


@dataclass(frozen=True)
class Dichotomies(Strategy):
    """An ensemble of nested dichotomies. Class scores are log probabilities."""

    trees: ClassTrees
    needs_temperatures = True

    def binary_tasks(self, indicators: csc_array) -> Iterator[Signs]:
        for negative, positive in self.trees.partitions:
            yield _members(indicators, *positive) - _members(indicators, *negative)

    def class_scores(self, scores: Floats, temperatures: Floats) -> Floats:
        by_branch = expit((scores / temperatures).T[:, :, None] * [-1, 1])
        return np.log(np.maximum(self.trees.multiply(list(by_branch)), 1e-300))

    def calibrate(self, scores: Floats, codes: Indices, weights: Floats) -> Floats:
        temperatures = np.ones(scores.shape[1])
        for k, partition in enumerate(self.trees.partitions):
            sides = self.trees.branches(partition, codes)
            if (inside := sides >= 0).any():
                task = scores[inside, k, None], sides[inside], weights[inside]
                (temperatures[k],) = Binary().calibrate(*task)
        return temperatures

    def logits(self, scores: Floats, temperatures: Floats) -> Floats:
        return self.class_scores(scores, temperatures)


def choose_strategy(multiclass: Any, n_classes: int, random_state: Any) -> Strategy:
    """Return the strategy that ``multiclass`` names. Two classes always need just one task."""
    name = check_choice("multiclass", multiclass, ("ovr", "ovo", "end"))
    if n_classes == 2:
        return Binary()
    if name == "end":
        return Dichotomies(random_dichotomies(n_classes, random_state=random_state))
    return OneVsRest() if name == "ovr" else OneVsOne(n_classes)
