"""The exact kernel by dynamic programming: cut the work into tasks for _dp.pyx."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from stringkernel._typing import Floats, Matrix
from stringkernel.kernels.subsequence.batches import MIN_FILL, Batches, make_batches
from stringkernel.kernels.subsequence.scaling import Scaling
from stringkernel.kernels.subsequence.texts import Texts
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.threads import Task, even_ranges, run, run_ranges, stop_flag

Side = tuple[Batches, Floats]  # texts, and the factor of each at each length

OPERATION_SECONDS = 7e-11  # one vector operation
EDGE_CELLS = 2  # each row and column of a table costs as much as this many cells
ATTRIBUTION_PASSES = 6  # attributing a score costs as much as computing it this many times
PAIR_SECONDS = 4e-9  # for writing one value


def cell_seconds(scaling: Scaling) -> float:
    """Estimate the time for one vector of cells."""
    longest = scaling.lengths[-1]
    operations = 2 * longest + max(1, longest - scaling.lengths[0]) + 1
    # Past length 8 the state does not fit in registers.
    slowdown = 4 if longest > 8 else 1 if scaling.deferred_steps else 1.8
    return operations * OPERATION_SECONDS * slowdown


def _prepare(rows: Texts, columns: Texts, dtype: Any) -> tuple[Scaling, Any, Batches, Batches]:
    scaling = rows.scaling(columns, dtype)
    native = vector_module("kernels.subsequence._dp", scaling.precision)
    return scaling, native, rows.batches(native.n_lanes), columns.batches(native.n_lanes)


def _vectors_of_cells(rows: Batches, columns: Batches) -> int:
    return int(rows.heights[-1]) * int(columns.widths[-1])


def matrix_seconds(rows: Texts, columns: Texts | None, dtype: Any) -> float:
    """Estimate the time of ``accumulate`` on one thread."""
    scaling, native, a, b = _prepare(rows, rows if columns is None else columns, dtype)
    vectors = min(_vectors_of_cells(a, b), _vectors_of_cells(b, a))
    edges = (int(a.heights[-1]) * len(b.order) + int(b.heights[-1]) * len(a.order)) / native.n_lanes
    seconds = (vectors + EDGE_CELLS * edges) * cell_seconds(scaling)
    seconds += len(a.order) * len(b.order) * PAIR_SECONDS
    # In a triangle, each batch is also compared with all of itself, and singletons cost more.
    return seconds * (0.5 + native.n_lanes / (len(rows) + 8)) if columns is None else seconds


def norm_seconds(texts: Texts) -> float:
    """Estimate the time of ``self_kernels`` on one thread."""
    scaling, native, _, _ = _prepare(texts, texts, texts.settings.dtype)
    sizes = texts.corpus.sizes.astype(np.float64)
    return float(np.square(sizes).sum()) / native.n_lanes * cell_seconds(scaling)


def _stoppable(function: Any, *arguments: Any) -> None:
    function(*arguments, stop_flag())


def self_kernels(texts: Texts, scaling: Scaling) -> Floats:
    """Return each text's kernel with itself at each length, times ``scaling.scale``."""
    native = vector_module("kernels.subsequence._dp", scaling.precision)
    batches = texts.batches(native.n_lanes)
    out = np.zeros((len(texts), len(scaling.lengths)))
    costs = (batches.widths[1:] - batches.widths[:-1]) * batches.longest() * cell_seconds(scaling)
    run_ranges(lambda r: native.self_kernels(scaling, batches, r, out, stop_flag()), costs, "norms")
    return out


def _pieces(
    rows: Batches, n_places: int, columns: Batches, wanted: range, triangular: bool, seconds: float
) -> Iterator[tuple[range, range, float]]:
    """Cut the first places against some batches into (places, batches, seconds) of similar cost."""
    widths = columns.widths[wanted.start : wanted.stop + 1]
    heights = rows.heights[rows.bounds[1:] if triangular else n_places]
    for part, cost in even_ranges((widths[1:] - widths[:-1]) * (heights * seconds)):
        some = wanted[part.start : part.stop]
        if len(some) > 1:
            yield range(n_places), some, cost
            continue
        tops = rows.heights[: (rows.bounds[some.stop] if triangular else n_places) + 1]
        for places, share in even_ranges((tops[1:] - tops[:-1]) * (cost / tops[-1])):
            yield places, some, share


def accumulate(
    out: Matrix, rows: Texts, row_factors: Floats, columns: Texts | None, column_factors: Floats
) -> None:
    """Add kernel values to ``out[:, row, column]``: one plane for all lengths, or one for each.

    Without ``columns``, the rows are compared with themselves, and each pair is added once.
    """
    scaling, native, down, across = _prepare(rows, rows if columns is None else columns, out.dtype)
    tasks = []

    def add_tasks(out: Matrix, a: Side, n_places: int, b: Side, wanted: range) -> None:
        """Compare the first texts of one side with the wanted batches of the other."""
        if n_places and wanted:
            is_triangle, each = columns is None, cell_seconds(scaling)
            for places, some, seconds in _pieces(a[0], n_places, b[0], wanted, is_triangle, each):
                arguments = (out, scaling, *a, places, *b, some, is_triangle)
                tasks.append(Task(partial(_stoppable, native.accumulate, *arguments), seconds))

    a, b = (down, row_factors), (across, column_factors)
    # The side that wastes less fills the lanes. On a tie that is the rows, which write locally.
    if _vectors_of_cells(across, down) <= _vectors_of_cells(down, across):
        a, b, out = b, a, out.swapaxes(1, 2)
    if columns is None:
        add_tasks(out, a, len(a[0].order), b, range(b[0].n_batches))
    else:
        add_tasks(out, a, len(a[0].order), b, range(b[0].n_singletons, b[0].n_batches))
        add_tasks(
            out.swapaxes(1, 2), b, b[0].n_singletons, a, range(a[0].n_singletons, a[0].n_batches)
        )
        add_tasks(out, a, a[0].n_singletons, b, range(b[0].n_singletons))
    run(tasks, "kernel")


def attributor(texts: Texts, coef: Floats) -> Callable[[Texts, Floats], Floats]:
    """Return a function of one text and its factors that attributes its score to its symbols.

    ``coef``, of shape (texts, lengths), weighs each text's unnormalised kernel at each length.
    """
    lengths = np.array(texts.settings.lengths)
    native = vector_module("kernels.subsequence._attribution")
    # Strips fill the lanes but lag, so a short query is faster against padded batches.
    layouts = [make_batches(texts.corpus, lengths[0], native.n_lanes, f) for f in (0, MIN_FILL)]
    widths = [np.diff(batches.widths) for batches in layouts]
    lags = [(np.diff(batches.bounds) == 1) * native.strip_lag for batches in layouts]

    def attribute(query: Texts, factors: Floats) -> Floats:
        size = query.extent.size
        scaling = query.scaling(texts, coef.dtype)
        if scaling.scale < 1:
            raise OverflowError(
                "these texts are too long to explain; lower the decay or the length"
            )
        weights = np.zeros((len(texts), lengths[-1]))
        weights[:, lengths - 1] = coef * factors / lengths
        if size < lengths[0]:
            return np.zeros(size)
        cells = [width * (size + lag) for width, lag in zip(widths, lags, strict=True)]
        vectors, batches = min(zip(cells, layouts, strict=True), key=lambda pair: pair[0].sum())

        def part(wanted: range) -> Floats:
            out = np.zeros(size)
            native.attribute(out, scaling, query.batches(1), batches, weights, wanted, stop_flag())
            return out

        costs = vectors * (ATTRIBUTION_PASSES * cell_seconds(scaling))
        return np.sum(run_ranges(part, costs, "explaining"), axis=0)

    return attribute
