"""The dynamic-programming route: cut the work into tasks for the native sweep."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from stringkernel.kernels.basis import Floats, Matrix
from stringkernel.kernels.exact.lineup import Lineup
from stringkernel.kernels.exact.scaling import Scaling
from stringkernel.kernels.exact.texts import Texts
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.threads import Task, even_ranges, run, stop_flag

OPERATION_SECONDS = 8e-11  # one vector operation


def cell_seconds(scaling: Scaling) -> float:
    """Estimate the time for one vector of cells."""
    longest = scaling.lengths[-1]
    operations = 2 * longest + max(1, longest - scaling.lengths[0]) + 1
    return operations * OPERATION_SECONDS * (1 if scaling.quick_rows and longest <= 8 else 1.8)


def _stoppable(function: Any, *arguments: Any) -> None:
    function(*arguments, stop_flag())


def self_kernels(texts: Texts, scaling: Scaling) -> Floats:
    """Return each text's kernel with itself at each length, times ``scaling.scale``."""
    native = vector_module("_dp", scaling.precision)
    lineup = texts.lineup(native.n_lanes)
    out = np.zeros((len(texts), len(scaling.lengths)))
    longest = texts.corpus.sizes[lineup.order[lineup.bounds[1:] - 1]]
    costs = (lineup.widths[1:] - lineup.widths[:-1]) * longest * cell_seconds(scaling)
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
    scaling = rows.scaling(rows if columns is None else columns, out.dtype)
    native = vector_module("_dp", scaling.precision)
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

    a = rows.lineup(native.n_lanes), row_factors
    b = a[0] if columns is None else columns.lineup(native.n_lanes), column_factors
    # The side that wastes less fills the lanes. On a tie that is the rows, which write locally.
    if int(a[0].widths[-1]) * int(b[0].heights[-1]) <= int(b[0].widths[-1]) * int(a[0].heights[-1]):
        a, b, out = b, a, out.swapaxes(1, 2)
    if columns is None:
        meet(out, a, len(a[0].order), b, range(b[0].n_groups))
    else:
        meet(out, a, len(a[0].order), b, range(b[0].n_loners, b[0].n_groups))
        meet(out.swapaxes(1, 2), b, b[0].n_loners, a, range(a[0].n_loners, a[0].n_groups))
        meet(out, a, a[0].n_loners, b, range(b[0].n_loners))
    run(tasks, "kernel")
