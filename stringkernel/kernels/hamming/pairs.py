"""The route for any alphabet: cut sequences into pieces, and compare a vector of them at a time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import comb
from typing import Any, NamedTuple

import numpy as np

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.hamming.sequences import Sequences, ragged_ranges
from stringkernel.kernels.hamming.weights import Windows
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.threads import run_ranges, stop_flag

MAX_LENGTH = 32  # of a window, as in walks.pxi
MAX_PIECE = 4096  # windows; the counts of two pieces then fit a tally

CLASS_SECONDS, PLANE_SECONDS = 1e-9, 5e-10  # for a vector of pairs: each distance, and symbol bit
MARK_SECONDS = 5e-9  # for each pair within reach, if windows have centre weights
SYMBOL_SECONDS = 5e-10  # to put a symbol into its lane
VALUE_SECONDS = 3e-9  # to read a value's counts


def native() -> Any:
    """Return the build of _pairs.pyx for the current instruction set."""
    return vector_module("kernels.hamming._pairs")


class Pieces(NamedTuple):
    """Stretches of sequences. A centre is the place of the owner's middle window in the piece."""

    starts: Indices
    sizes: Indices
    centres: Indices
    owners: Indices

    def take(self, which: Indices | slice) -> "Pieces":
        """Return some of the pieces."""
        return Pieces(*(values[which] for values in self))


def _division(n_windows: Indices, limit: int) -> tuple[Indices, Indices]:
    """Return into how many equal pieces each sequence is cut, and the windows in the longest."""
    counts = -(-n_windows // limit)
    return counts, -(-n_windows // np.maximum(counts, 1))


def cut(sequences: Sequences, length: int, limit: int) -> Pieces:
    """Share out the windows among pieces of at most ``limit``, the longest pieces first.

    The pieces of a sequence are consecutive. One that is shorter than a window has none.
    """
    n_windows = sequences.n_windows(length)
    counts, longest = _division(n_windows, limit)
    order = np.argsort(-longest, kind="stable")
    owners, numbers = np.repeat(order, counts[order]), ragged_ranges(counts[order])
    n, k = n_windows[owners], counts[owners]
    first, last = numbers * n // k, (numbers + 1) * n // k
    return Pieces(
        sequences.starts[owners] + first, last - first + length - 1, n // 2 - first, owners
    )


class Comparison(ABC):
    """A walk of walks.pxi: what it counts, how its counts are weighed, and what it costs."""

    length: int  # of the stretches that a skipped letter rules out
    weights: Floats  # of each class of counts

    @abstractmethod
    def walk(self, n_planes: int) -> Any:
        """Return a walk for the current thread."""

    @abstractmethod
    def seconds(self, left_size: Any, right_size: Any) -> Any:
        """Estimate one lane's share of the time to compare pieces of so many symbols."""

    def add_matrix(
        self,
        out: Matrix,
        rows: Sequences | None,
        row_factors: Floats,
        columns: Sequences,
        column_factors: Floats,
        limits: tuple[int, int],
    ) -> None:
        """Add to ``out`` as ``accumulate`` does. ``limits`` are those of each side's pieces."""
        left = columns if rows is None else rows
        n_planes, n_lanes = max(left.n_planes, columns.n_planes), native().N_LANES
        across = cut(columns, self.length, limits[1])
        down = cut(left, self.length, limits[0])
        if not (len(across.owners) and len(down.owners)):
            return
        batches = native().Batches(columns.symbols, across, self.length, n_planes)
        first_columns = np.zeros(len(left), np.int64)
        if rows is None:
            first_columns[across.owners[_first_pieces(across)]] = _first_pieces(across)
        # A task has whole rows, so each cell has one writer.
        bounds = np.append(_first_pieces(down), len(down.owners))
        n_pieces = len(across.owners) - first_columns[down.owners] + n_lanes / 2
        each = self.seconds(down.sizes, across.sizes.mean()) + VALUE_SECONDS

        def add(some: range) -> None:
            pieces = down.take(slice(bounds[some.start], bounds[some.stop]))
            left_side = left.symbols, pieces, row_factors, first_columns
            right_side = batches, across.owners, column_factors
            native().add_rows(out, self.walk(n_planes), self.weights, *left_side, *right_side)

        run_ranges(add, np.add.reduceat(each * n_pieces, bounds[:-1]), "kernel")

    def count_pairs(self, sequences: Sequences, left: Pieces, right: Pieces) -> Floats:
        """Return the counts of each left piece against the right piece of the same number."""
        module, n_planes = native(), sequences.n_planes
        counts, n_lanes = np.empty((len(left.owners), len(self.weights))), module.N_LANES

        def count(batches: range) -> None:
            some = slice(batches.start * n_lanes, batches.stop * n_lanes)
            sides = [
                module.Batches(sequences.symbols, side.take(some), self.length, n_planes)
                for side in ([left] if right is left else [left, right])
            ]
            counts[some] = module.count_in_lanes(self.walk(n_planes), sides[0], sides[-1])

        sizes = left.sizes[::n_lanes]
        run_ranges(count, (self.seconds(sizes, sizes) + sizes * SYMBOL_SECONDS) * n_lanes, "norms")
        return counts

    def weigh(self, counts: Floats, owners: Indices, n_sequences: int) -> Floats:
        """Return each sequence's weighted sum of its counts. Whole numbers are added first."""
        total = np.zeros(n_sequences)
        for weight, some in zip(self.weights, counts.T, strict=True):
            total += weight * np.bincount(owners, some, n_sequences)
        return total


def _first_pieces(pieces: Pieces) -> Indices:
    return np.flatnonzero(np.diff(pieces.owners, prepend=-1))


@dataclass(eq=False)
class WindowPairs(Comparison):
    """Compares every window of one sequence with every window of another."""

    windows: Windows
    n_letters: int

    def __post_init__(self) -> None:
        windows, a = self.windows, self.n_letters
        self.length, self.weights = windows.length, windows.weights
        step = max(4, len(self.weights)) * CLASS_SECONDS + (a - 1).bit_length() * PLANE_SECONDS
        self.pair_seconds = step / native().N_LANES
        if len(windows.centre_weights) > 1:
            near = sum(comb(self.length, m) * (a - 1) ** m for m in range(len(self.weights)))
            self.pair_seconds = 2 * self.pair_seconds + near / a**self.length * MARK_SECONDS
        self.pair_seconds *= 1 + windows.reverse_complement

    def walk(self, n_planes: int) -> Any:
        return native().WindowWalk(self.windows, n_planes, stop_flag())

    def seconds(self, left_size: Any, right_size: Any) -> Any:
        return left_size * right_size * self.pair_seconds

    def _limits(self, n_windows: Indices) -> list[int]:
        """Return the limits on pieces that are worth a thought. Short ones fill more lanes."""
        longest = min(int(n_windows.max(initial=1)), MAX_PIECE)
        if n_windows.sum() >= 32 * native().N_LANES * longest:
            return [MAX_PIECE]
        return [max(1, -(-longest >> k)) for k in range(10) if not k or longest >> k >= 8]

    def plan(self, columns: Sequences, is_triangle: bool) -> tuple[float, int]:
        """Return the lanes times positions that a row is compared with, and the limit for that."""
        n_windows, n_lanes, plans = columns.n_windows(self.length), native().N_LANES, []
        for limit in self._limits(n_windows):
            counts, longest = _division(n_windows, limit)
            sizes = longest + self.length - 1
            filled = counts @ sizes / (1 + is_triangle)
            plans.append((float(filled + n_lanes * sizes.max(initial=0)), limit))
        return min(plans)

    def matrix_seconds(self, rows: Sequences | None, columns: Sequences) -> float:
        """Estimate the time of ``accumulate``."""
        left = columns if rows is None else rows
        walking = self.seconds(float(left.sizes.sum()), self.plan(columns, rows is None)[0])
        return (
            walking
            + len(left) * len(columns) * VALUE_SECONDS
            + columns.sizes.sum() * SYMBOL_SECONDS
        )

    def accumulate(
        self,
        out: Matrix,
        rows: Sequences | None,
        row_factors: Floats,
        columns: Sequences,
        column_factors: Floats,
    ) -> None:
        """Add the raw kernel, times both factors. Without ``rows``, each pair is added once."""
        limits = MAX_PIECE, self.plan(columns, rows is None)[1]
        self.add_matrix(out, rows, row_factors, columns, column_factors, limits)

    def squares(self, sequences: Sequences) -> Floats:
        """Return the raw kernel of each sequence with itself."""
        n_windows = sequences.n_windows(self.length)

        def cost(limit: int) -> float:
            counts, longest = _division(n_windows, limit)
            sizes = longest + self.length - 1
            each = self.seconds(sizes, sizes) + sizes * SYMBOL_SECONDS
            return counts * (counts // 2 + 1) @ each + native().N_LANES * each.max(initial=0)

        pieces = cut(sequences, self.length, min(self._limits(n_windows), key=cost))
        firsts = _first_pieces(pieces)
        if len(firsts) == len(pieces.owners):
            counts = self.count_pairs(sequences, pieces, pieces)
            return self.weigh(counts, pieces.owners, len(sequences))
        # A sequence's pieces stand in a ring, and each meets those up to half way round.
        per_sequence = np.diff(firsts, append=len(pieces.owners))
        ring, first = np.repeat(per_sequence, per_sequence), np.repeat(firsts, per_sequence)
        left, apart = np.repeat(np.arange(len(ring)), ring // 2 + 1), ragged_ranges(ring // 2 + 1)
        right = first[left] + (left - first[left] + apart) % ring[left]
        counts = self.count_pairs(sequences, pieces.take(left), pieces.take(right))
        counts[(apart > 0) & (2 * apart < ring[left])] *= 2
        return self.weigh(counts, pieces.owners[left], len(sequences))
