"""The dynamic-programming route: cut the work into tasks for the native sweep."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from stringkernel._typing import Floats, Matrix
from stringkernel.kernels.subsequence.batches import Lineup, line_up
from stringkernel.kernels.subsequence.scaling import Scaling
from stringkernel.kernels.subsequence.texts import Texts
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.threads import Task, even_ranges, run, stop_flag

OPERATION_SECONDS = 7e-11  # one vector operation
EDGE_CELLS = 2  # each row and column of a table costs as much as this many cells
SPLIT_SWEEPS = 6  # splitting a score costs as much as this many sweeps
PAIR_SECONDS = 4e-9  # for writing one value


def cell_seconds(scaling: Scaling) -> float:
    """Estimate the time for one vector of cells."""
    longest = scaling.lengths[-1]
    operations = 2 * longest + max(1, longest - scaling.lengths[0]) + 1
    return operations * OPERATION_SECONDS * (1 if scaling.quick_rows and longest <= 8 else 1.8)


def _prepare(rows: Texts, columns: Texts, dtype: Any) -> tuple[Scaling, Any, Lineup, Lineup]:
    scaling = rows.scaling(columns, dtype)
    native = vector_module("kernels.subsequence._dp", scaling.precision)
    return scaling, native, rows.lineup(native.n_lanes), columns.lineup(native.n_lanes)


def _vectors_of_cells(rows: Lineup, columns: Lineup) -> int:
    return int(rows.heights[-1]) * int(columns.widths[-1])


def matrix_seconds(rows: Texts, columns: Texts | None, dtype: Any) -> float:
    """Estimate the time of ``accumulate`` on one thread."""
    scaling, native, a, b = _prepare(rows, rows if columns is None else columns, dtype)
    vectors = min(_vectors_of_cells(a, b), _vectors_of_cells(b, a))
    edges = (int(a.heights[-1]) * len(b.order) + int(b.heights[-1]) * len(a.order)) / native.n_lanes
    seconds = (vectors + EDGE_CELLS * edges) * cell_seconds(scaling)
    seconds += len(a.order) * len(b.order) * PAIR_SECONDS
    # In a triangle, each group meets all of itself, and loners meet less efficiently.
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
    lineup = texts.lineup(native.n_lanes)
    out = np.zeros((len(texts), len(scaling.lengths)))
    costs = (lineup.widths[1:] - lineup.widths[:-1]) * lineup.longest() * cell_seconds(scaling)
    work = partial(_stoppable, native.self_kernels, scaling, lineup)
    run([Task(partial(work, groups, out), cost) for groups, cost in even_ranges(costs)], "norms")
    return out


def _pieces(
    rows: Lineup, n_places: int, columns: Lineup, groups: range, triangular: bool, seconds: float
) -> Iterator[tuple[range, range, float]]:
    """Cut the first places against some groups into (places, groups, seconds) of similar cost."""
    widths = columns.widths[groups.start : groups.stop + 1]
    heights = rows.heights[rows.bounds[1:] if triangular else n_places]
    for part, cost in even_ranges((widths[1:] - widths[:-1]) * (heights * seconds)):
        some = groups[part.start : part.stop]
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

    Without ``columns``, the rows meet themselves and each pair is added once.
    """
    scaling, native, down, across = _prepare(rows, rows if columns is None else columns, out.dtype)
    tasks = []

    def meet(
        out: Matrix,
        a: tuple[Lineup, Floats],
        n_places: int,
        b: tuple[Lineup, Floats],
        groups: range,
    ) -> None:
        if n_places and groups:
            for places, some, seconds in _pieces(
                a[0], n_places, b[0], groups, columns is None, cell_seconds(scaling)
            ):
                arguments = (out, scaling, *a, places, *b, some, columns is None)
                tasks.append(Task(partial(_stoppable, native.accumulate, *arguments), seconds))

    a, b = (down, row_factors), (across, column_factors)
    # The side that wastes less fills the lanes. On a tie that is the rows, which write locally.
    if _vectors_of_cells(across, down) <= _vectors_of_cells(down, across):
        a, b, out = b, a, out.swapaxes(1, 2)
    if columns is None:
        meet(out, a, len(a[0].order), b, range(b[0].n_groups))
    else:
        meet(out, a, len(a[0].order), b, range(b[0].n_loners, b[0].n_groups))
        meet(out.swapaxes(1, 2), b, b[0].n_loners, a, range(a[0].n_loners, a[0].n_groups))
        meet(out, a, a[0].n_loners, b, range(b[0].n_loners))
    run(tasks, "kernel")


def splitter(texts: Texts, coef: Floats) -> Callable[[Texts, Floats], Floats]:
    """Return a function of one text and its factors that splits its score over its symbols.

    ``coef``, of shape (texts, lengths), weighs each text's unnormalised kernel at each length.
    """
    lengths = np.array(texts.settings.lengths)
    native = vector_module("kernels.subsequence._attribution")
    lineup = line_up(texts.corpus, lengths[0], native.n_lanes, least_fill=0)
    widths = lineup.longest()

    def split(query: Texts, factors: Floats) -> Floats:
        size = query.extent.size
        scaling = query.scaling(texts, coef.dtype)
        if scaling.scale < 1:
            raise OverflowError(
                "these texts are too long to explain; lower the decay or the length"
            )
        shares = np.zeros((len(texts), lengths[-1]))
        shares[:, lengths - 1] = coef * factors / lengths
        if size < lengths[0]:
            return np.zeros(size)

        def part(groups: range) -> Floats:
            out = np.zeros(size)
            native.split(out, scaling.decay, query.lineup(1), lineup, shares, groups, stop_flag())
            return out

        parts = even_ranges(widths * (size * SPLIT_SWEEPS * cell_seconds(scaling)))
        results = run([Task(partial(part, groups), cost) for groups, cost in parts], "explaining")
        return np.sum(results, axis=0)

    return split
