"""The route for DNA: sum windows into a table, convolve it, and look other windows up in it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from stringkernel._typing import Floats, Matrix
from stringkernel.kernels.hamming.sequences import Sequences
from stringkernel.kernels.hamming.weights import Windows, eigenvalues
from stringkernel.runtime.caching import cached_property
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.threads import check_stop, even_ranges, run_ranges

MAX_LENGTH = 12  # a table then has 17 million slots
GROUP = 16  # as in _transform.pyx
HUGE_PAGE = 2 << 20
ROUNDING = 4e-15  # above the error of a float64 table, as a share of its largest value

# For float32; float64 takes about twice as long.
SLOT_SECONDS = 7e-10  # to clear and convolve a slot
WINDOW_SECONDS = 8e-10  # to scatter or gather a window
CALL_SECONDS = 1e-4
SHARD_SECONDS = 0.02


class Layout(NamedTuple):
    """How windows are placed in a table; _transform.pyx describes it."""

    length: int
    half_bits: int
    row_bits: int
    is_halved: bool
    size: int

    @classmethod
    def of(cls, windows: Windows) -> "Layout":
        """Return the layout for these windows. Very short ones get spare bits to fill a vector."""
        half_bits, has_middle = windows.length // 2 * 2, windows.length % 2
        row_bits, is_halved = max(half_bits, 4), bool(has_middle and windows.reverse_complement)
        size = 1 << (2 * has_middle - is_halved + half_bits + row_bits)
        return cls(windows.length, half_bits, row_bits, is_halved, size)


def seconds(windows: Windows, n_windows: Any, dtype: DTypeLike) -> Any:
    """Estimate the time to make one table, and to scatter and gather so many windows in all."""
    table = Layout.of(windows).size * SLOT_SECONDS * np.dtype(dtype).itemsize / 4
    return CALL_SECONDS + table + n_windows * WINDOW_SECONDS


@lru_cache(maxsize=32)
def spectral_factors(
    layout: Layout, weights: tuple[float, ...], has_two_strands: bool, dtype: np.dtype[Any]
) -> Matrix:
    """Return what a frequency (α, β), and its mirror image (α, β ^ α), add to the result at (α, β).

    The axes are: whether the middle letter is not 0; the last two letters of α; the number of
    letters that are not 0 before the last two, in β and β ^ α; own or mirrored; the last two of β.
    """
    n_orders = 2 * (layout.row_bits - 4) // 2 + 1
    middle, alpha, order, beta = np.ogrid[:2, :GROUP, :n_orders, :GROUP]
    used = (1 << layout.half_bits) - 1
    for letters in (beta & used, (beta ^ alpha) & used):
        order = order + (letters % 4 > 0) + (letters > 3)
    values = eigenvalues(layout.length, weights) / layout.size
    own = values.take(order + middle, mode="clip")
    mirrored = own * has_two_strands
    if layout.is_halved:  # the middle letter's dropped bit is 0 or 1 in the whole spectrum
        with_bit = values.take(order + 1, mode="clip")
        own, mirrored = (own + with_bit) / 2, (own - with_bit) / 2
    return np.ascontiguousarray(np.stack([own, mirrored], axis=3), dtype)


def _native(dtype: DTypeLike = np.float64) -> Any:
    return vector_module("kernels.hamming._transform", np.dtype(dtype).name)


def _slots(sequences: Sequences, layout: Layout) -> NDArray[np.uint32]:
    if layout not in sequences.shared:
        sequences.shared[layout] = _native().find_slots(layout, sequences.symbols)
    return sequences.shared[layout]


def _zeros(size: int, dtype: DTypeLike) -> Matrix:
    """Return zeros that start on a cache line, or on a huge page, which speeds random access."""
    n_bytes = size * np.dtype(dtype).itemsize
    alignment = HUGE_PAGE if n_bytes > HUGE_PAGE else 64
    memory = np.empty(n_bytes + 2 * alignment, np.uint8)
    zeros = memory[-memory.ctypes.data % alignment :][:n_bytes]
    zeros.fill(0)
    return zeros.view(dtype)


@dataclass(frozen=True, eq=False)
class WindowTable:
    """For every window u, ``Σ coef[v] Σ_j w(j) weights[distance(u, window j of sequence v)]``.

    With reverse complements, j runs over both strands. The last value is 0, for skipped windows.
    """

    windows: Windows
    values: Matrix

    @classmethod
    def of(
        cls, windows: Windows, sequences: Sequences, coef: Floats, dtype: DTypeLike = np.float64
    ) -> "WindowTable":
        """Build the table of DNA sequences, with one coefficient each."""
        layout, native, dtype = Layout.of(windows), _native(dtype), np.dtype(dtype)
        values, slots = _zeros(layout.size + 1, dtype), _slots(sequences, layout)
        n_windows, coef = sequences.n_windows(windows.length), np.ascontiguousarray(coef, float)
        for rows, _ in even_ranges(n_windows * WINDOW_SECONDS, SHARD_SECONDS):
            some = slice(rows.start, rows.stop)
            places = slots, sequences.starts[some], n_windows[some]
            native.scatter(values, *places, windows.centre_weights, coef[some])
            check_stop()
        weights = tuple(windows.weights.tolist())
        factors = spectral_factors(layout, weights, windows.reverse_complement, dtype)
        native.convolve(values, layout, factors)
        return cls(windows, values)

    @cached_property
    def _rounding(self) -> float:
        return ROUNDING * max(self.values.max(), -self.values.min())

    def at(self, codes: ArrayLike) -> Matrix:
        """Return the values of windows, given as base-4 numbers with the first letter highest."""
        flat = np.ascontiguousarray(codes, np.int64).ravel()
        slots = _native().slots_of_codes(Layout.of(self.windows), flat)
        return self.values[slots].reshape(np.shape(codes))

    def sums(self, sequences: Sequences) -> Floats:
        """Return ``Σ w(i) table[window i]`` for each sequence."""
        windows, out = self.windows, np.empty(len(sequences))
        slots, n_windows = (
            _slots(sequences, Layout.of(windows)),
            sequences.n_windows(windows.length),
        )
        gather = _native(self.values.dtype).gather

        def look_up(rows: range) -> None:
            some = slice(rows.start, rows.stop)
            places = slots, sequences.starts[some], n_windows[some]
            gather(out[some], self.values, *places, windows.centre_weights)

        run_ranges(look_up, n_windows * WINDOW_SECONDS, "scores")
        if self.values.dtype == np.float64:  # a sequence with no window in reach gives exactly 0
            out[abs(out) < self._rounding * n_windows * windows.centre_weights[0]] = 0
        return out
