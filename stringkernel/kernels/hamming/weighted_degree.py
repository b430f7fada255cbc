"""The weighted-degree kernel: the pair route, on the main diagonal and those near it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stringkernel._typing import Floats, Matrix
from stringkernel.kernels.hamming.attribution import Attributor, DegreeAttributor
from stringkernel.kernels.hamming.operator import SequenceOperator
from stringkernel.kernels.hamming.pairs import MAX_PIECE, Comparison, cut, native
from stringkernel.kernels.hamming.sequences import Sequences
from stringkernel.kernels.hamming.top_features import top_runs
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.threads import stop_flag, thread_limit

MAX_DEGREE = 100
MAX_SHIFTS = 1000
RUN_SECONDS = 1e-9  # for a vector of runs of one length at one position


class DegreePairs(Comparison):
    """Compares the runs of up to ``degree`` letters that start at nearly the same position."""

    length = 1

    def __init__(self, run_weights: Floats, factors: Floats) -> None:
        self.degree, self.shifts = len(run_weights), len(factors) - 1
        self.weights = factors * run_weights[-1]  # the walk counts in units of the longest run
        self.block_size = (
            MAX_PIECE + self.shifts + self.degree
        )  # what the runs of one block can reach

    def walk(self, n_planes: int) -> Any:
        return native().DegreeWalk(self.degree, self.shifts, MAX_PIECE, n_planes, stop_flag())

    def seconds(self, left_size: Any, right_size: Any) -> Any:
        n_runs = (np.minimum(left_size, right_size) + 64) * self.degree * (2 * self.shifts + 1)
        return n_runs * RUN_SECONDS / native().N_LANES

    def blocks(self, *sides: Sequences) -> Iterator[list[Sequences]]:
        """Yield the same stretch of every side's sequences, for MAX_PIECE positions at a time."""
        for first in range(0, min(side.sizes.max(initial=0) for side in sides), MAX_PIECE):
            yield [side.stretch(first, self.block_size) for side in sides]


class WeightedDegreeOperator(SequenceOperator):
    """Sequences under the weighted-degree kernel.

    Attributes
    ----------
    run_weights : ndarray
        The weights of runs of 1 to ``degree`` letters.
    shift_factors : dict
        The factor of each shift, in either direction. ``shift_weights`` has those from 1 on.
    """

    def __init__(
        self,
        degree: int,
        shift_weights: Floats,
        sequences: Sequences,
        normalize: bool,
        n_jobs: int | None,
    ) -> None:
        factors, shifts = np.append(1.0, shift_weights), len(shift_weights)
        self.run_weights = np.arange(degree, 0, -1) * 2 / (degree * (degree + 1))
        self.shift_factors = {shift: factors[abs(shift)] for shift in range(-shifts, shifts + 1)}
        self._pairs = DegreePairs(self.run_weights, factors)
        super().__init__(sequences, normalize, n_jobs)

    def _squares(self, sequences: Sequences) -> Floats:
        pairs, squares = self._pairs, np.zeros(len(sequences))
        for (block,) in pairs.blocks(sequences):
            pieces = cut(block, 1, pairs.block_size)
            counts = pairs.count_pairs(block, pieces, pieces)
            squares += pairs.weigh(counts, pieces.owners, len(sequences))
        return squares

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        left, right, pairs = self if rows is None else rows, self, self._pairs
        assert isinstance(left, WeightedDegreeOperator)
        if len(left) > len(right):  # the longer side fills the lanes
            out, left, right = out.T, right, left
        factors, limits = left.factors * weight, (pairs.block_size, pairs.block_size)
        with thread_limit(self.n_jobs):
            for down, across in pairs.blocks(left.sequences, right.sequences):
                some = None if rows is None else down
                pairs.add_matrix(out, some, factors, across, right.factors, limits)

    def attributor(self, coef: Floats) -> Attributor:
        return DegreeAttributor(self, coef)

    def top_features(self, coef: Floats, k: int) -> dict[str, float]:
        return top_runs(self, coef, k)
