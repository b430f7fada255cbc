"""Sequences with their norms, and the choice between the two routes."""

import math
from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.hamming import transform
from stringkernel.kernels.hamming.alphabets import DNA
from stringkernel.kernels.hamming.attribution import Attributor, WindowAttributor
from stringkernel.kernels.hamming.pairs import WindowPairs
from stringkernel.kernels.hamming.sequences import Sequences
from stringkernel.kernels.hamming.top_features import top_windows
from stringkernel.kernels.hamming.transform import Layout, WindowTable
from stringkernel.kernels.hamming.weights import Windows
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.threads import Task, check_stop, run, run_ranges, thread_limit
from stringkernel.text.inputs import Text

OperatorT = TypeVar("OperatorT", bound="SequenceOperator")

ALGORITHMS = ("auto", "transform", "pairs")
MAX_TABLE_BYTES = 1 << 30  # that a model keeps; with more outputs, each batch builds them anew
MAX_FLOAT32_REPEATS = 2048  # of a window in a sequence; so many cost an error of about 2e-5

# These decide which norms are taken by transform, alike on every machine. Centre weights cost far
# more in a repeat, where every pair of windows is within reach.
PAIR_SECONDS, WEIGHTED_PAIR_SECONDS = 2e-11, 1e-9


class SequenceOperator(KernelOperator):
    """Encoded sequences, under a raw kernel that may be turned into a cosine.

    Attributes
    ----------
    squares : ndarray
        The raw kernel of each sequence with itself.
    factors : ndarray
        What the raw kernel is multiplied by, for each side.
    """

    def __init__(self, sequences: Sequences, normalize: bool, n_jobs: int | None) -> None:
        self.normalize, self.n_jobs = normalize, n_jobs
        self._measure(sequences)

    @abstractmethod
    def _squares(self, sequences: Sequences) -> Floats:
        """Return the raw kernel of each sequence with itself."""

    def _measure(self, sequences: Sequences) -> None:
        with thread_limit(self.n_jobs):
            self.sequences, self.squares = sequences, self._squares(sequences)
        self.factors = (self.squares > 0).astype(np.float64)
        if self.normalize:
            np.divide(1, np.sqrt(self.squares), out=self.factors, where=self.squares > 0)

    def __len__(self) -> int:
        return len(self.sequences)

    def over(self: OperatorT, sequences: Sequences) -> OperatorT:
        """Return the same kernel on other sequences, whose symbols are numbered as these are."""
        other = copy(self)
        other._measure(sequences)
        return other

    def encode(self: OperatorT, X: list[Text]) -> OperatorT:
        return self.over(self.sequences.encode(X))

    def subset(self: OperatorT, rows: Indices) -> OperatorT:
        other = copy(self)
        other.sequences = self.sequences.subset(rows)
        other.squares, other.factors = self.squares[rows], self.factors[rows]
        return other

    def detach(self: OperatorT) -> OperatorT:
        other = copy(self)
        other.sequences = self.sequences.detach()
        return other

    def diagonal(self) -> Floats:
        return (self.squares > 0).astype(np.float64) if self.normalize else self.squares.copy()

    @abstractmethod
    def attributor(self, coef: Floats) -> Attributor: ...

    def hypothetical_attributor(self, coef: Floats) -> Callable[[list[Text]], list[Floats]]:
        return self.attributor(coef).hypothetical


class HammingOperator(SequenceOperator):
    """Sequences under a kernel that is a function of the Hamming distance between windows."""

    def __init__(
        self,
        windows: Windows,
        sequences: Sequences,
        normalize: bool,
        algorithm: str,
        n_jobs: int | None,
    ) -> None:
        can_transform = sequences.alphabet == DNA and windows.length <= transform.MAX_LENGTH
        if algorithm == "transform" and not can_transform:
            raise ValueError(
                f"algorithm='transform' needs DNA and a length of at most {transform.MAX_LENGTH}; "
                f"got alphabet={sequences.alphabet.name!r} and length={windows.length}"
            )
        self.windows, self.algorithm = windows, algorithm
        self.has_fast_matvec = can_transform and algorithm != "pairs"
        self._pairs = WindowPairs(windows, len(sequences.alphabet.letters) or 20)
        super().__init__(sequences, normalize, n_jobs)

    def _squares(self, sequences: Sequences) -> Floats:
        # The route depends on a sequence's own size alone, and so do the last bits of its norm.
        n_windows = sequences.n_windows(self.windows.length).astype(np.float64)
        seconds = transform.seconds(self.windows, 2 * n_windows, np.float64)
        each = WEIGHTED_PAIR_SECONDS if len(self.windows.centre_weights) > 1 else PAIR_SECONDS
        is_long = self.has_fast_matvec & (n_windows**2 * each > seconds)
        squares, short, long = np.empty(len(sequences)), *map(np.flatnonzero, (~is_long, is_long))
        squares[short] = self._pairs.squares(sequences.subset(short))

        def by_table(row: Any) -> float:
            one = sequences.subset(slice(row, row + 1)).detach()
            return WindowTable.of(self.windows, one, np.ones(1)).sums(one)[0]

        squares[long] = run([Task(partial(by_table, row), seconds[row]) for row in long], "norms")
        if (squares < 0).any():
            raise ValueError(
                f"a sequence of {sequences.sizes[squares.argmin()]:,} letters has a negative "
                "kernel with itself, because weighting='full' is cut off at max_mismatches; "
                "use weighting='truncated'"
            )
        return squares

    def _n_windows(self) -> int:
        return int(self.sequences.n_windows(self.windows.length).sum())

    def _seconds_by_route(self, rows: "HammingOperator | None", dtype: DTypeLike) -> list[float]:
        """Estimate ``accumulate`` by pairs and by transform. A route that is ruled out takes ∞."""
        by_pairs = by_transform = math.inf
        if self.algorithm != "transform":
            by_pairs = self._pairs.matrix_seconds(_sequences(rows), self.sequences)
        if self.has_fast_matvec:
            n_windows = self._n_windows() / (2 if rows is None else 1)
            n_tables = len(self if rows is None else rows)
            by_transform = n_tables * transform.seconds(self.windows, n_windows, dtype)
        return [by_pairs, by_transform]

    def gram_seconds(self) -> float:
        return min(self._seconds_by_route(None, np.float32))

    def matvec_seconds(self) -> float:
        if not self.has_fast_matvec:
            return math.inf
        return transform.seconds(self.windows, 2 * self._n_windows(), np.float32)

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        assert rows is None or isinstance(rows, HammingOperator)
        left, right, seconds = rows, self, self._seconds_by_route(rows, out.dtype)
        if rows is not None:
            turned = rows._seconds_by_route(self, out.dtype)
            if min(turned) < min(seconds):
                out, left, right, seconds = out.T, self, rows, turned
        left_side = _sequences(left), (right if left is None else left).factors * weight
        with thread_limit(self.n_jobs):
            if seconds[0] <= seconds[1]:
                self._pairs.accumulate(out, *left_side, right.sequences, right.factors)
            else:
                right._add_by_tables(out, *left_side, seconds[1])

    def _add_by_tables(
        self, out: Matrix, rows: Sequences | None, factors: Floats, seconds: float
    ) -> None:
        """Add each row's values from a table of that row alone."""
        left = self.sequences if rows is None else rows

        def add(some: range) -> None:
            for row in some:
                one, columns = slice(row, row + 1), slice(row if rows is None else 0, None)
                table = WindowTable.of(self.windows, left.subset(one), np.ones(1), out.dtype)
                sums = table.sums(self.sequences.subset(columns))
                out[row, columns] += sums * (factors[row] * self.factors[columns])
                check_stop()

        run_ranges(add, np.full(len(left), seconds / max(1, len(left))), "kernel")

    def _for_each_table(
        self, coef: Floats, dtype: DTypeLike, finish: Callable[[WindowTable], Any]
    ) -> list[Any]:
        """Return ``finish`` of the table of each column of ``coef``."""

        def work(column: Floats) -> Any:
            scaled = column * self.factors
            return finish(WindowTable.of(self.windows, self.sequences, scaled, dtype))

        seconds = transform.seconds(self.windows, self._n_windows(), dtype)
        with thread_limit(self.n_jobs):
            return run([Task(partial(work, column), seconds) for column in coef.T], "scores")

    def _as_products(self, sums: list[Floats]) -> Floats:
        """Return the sums of each table over these rows as the columns of ``K @ coef``."""
        return np.reshape(sums, (len(sums), len(self))).T * self.factors[:, None]

    def _products(self, coef: Floats, dtype: DTypeLike, rows: KernelOperator) -> Floats:
        assert isinstance(rows, HammingOperator)
        sums = partial(WindowTable.sums, sequences=rows.sequences)
        return rows._as_products(self._for_each_table(coef, dtype, sums))

    def multiply(self, rows: Indices, coef: Floats, columns: Indices, dtype: DTypeLike) -> Floats:
        if not self.has_fast_matvec:
            return self.subset(rows).matvec(coef)(self.subset(columns))
        some = self.subset(rows)
        return some._products(coef, dtype if some._suits_float32() else float, self.subset(columns))

    def _suits_float32(self) -> bool:
        """Rule out long repeats, whose rounding errors add up in one slot of the table."""
        n_windows = self.sequences.n_windows(self.windows.length)
        may_repeat = self.squares > self.windows.weights[0] * MAX_FLOAT32_REPEATS**2
        return not (may_repeat & (n_windows > MAX_FLOAT32_REPEATS)).any()

    def matvec(self, coef: Floats) -> Callable[[KernelOperator], Floats]:
        if not self.has_fast_matvec:
            return super().matvec(coef)
        if coef.shape[1] * Layout.of(self.windows).size * 8 > MAX_TABLE_BYTES:
            return partial(self._products, coef, np.float64)
        tables = self._for_each_table(coef, np.float64, lambda table: table)

        def score(rows: KernelOperator) -> Floats:
            assert isinstance(rows, HammingOperator)
            with thread_limit(self.n_jobs):
                return rows._as_products([table.sums(rows.sequences) for table in tables])

        return score

    def attributor(self, coef: Floats) -> Attributor:
        return WindowAttributor(self, coef)

    def top_features(self, coef: Floats, k: int) -> dict[str, float]:
        return top_windows(self, coef, k)


def _sequences(operator: SequenceOperator | None) -> Sequences | None:
    return None if operator is None else operator.sequences
