"""Turn rows of cells into records, whatever file they came from."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

from stringkernel.datasets.column_names import is_ours
from stringkernel.datasets.columns import SAMPLE_ROWS, Row, find_layout
from stringkernel.datasets.formulas import unescape_cell
from stringkernel.datasets.layout import Layout, Record
from stringkernel.datasets.options import ReadOptions
from stringkernel.datasets.streams import warn
from stringkernel.text.inputs import describe_rows

T = TypeVar("T")


@dataclass
class Source:
    """One file while it is read."""

    name: str
    options: ReadOptions
    labels: bool  # whether labels are sought
    is_streamed: bool  # whether only a part of it may be held in memory
    is_one_of_several: bool = False
    folder_label: str | None = None  # None unless it was found in a folder
    advance: Callable[[float], object] = bool  # may be told of the bytes that are read
    layout: Layout | None = None  # set once a table's columns are chosen


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Leave out the rows that are empty."""
    return (row for row in rows if row[1] and (row[1][0].strip() or "".join(row[1]).strip()))


def lay_out(
    rows: Iterator[T], judge: Callable[[list[T]], Layout], source: Source
) -> tuple[list[T], Layout | None]:
    """Choose the columns and report them. Return the rows that this took, and the layout.

    Names in the first rows settle it. A choice by shape takes every row, if they may be held.
    """
    if not (head := list(islice(rows, SAMPLE_ROWS))):
        return head, None
    layout = None
    with suppress(ValueError):
        layout = judge(head)
    if layout is None or (layout.is_by_shape and not source.is_streamed):
        head += [] if source.is_streamed else rows
        layout = judge(head)
    source.layout = layout
    if source.options.report:
        source.options.report(f"read {source.name}: {layout.describe()}")
    return head, layout


def _report_header(name: str, head: list[Row], layout: Layout) -> None:
    if not layout.header:
        return
    *above, (number, _) = head[: layout.start]
    if above:
        skipped = describe_rows([row[0] for row in above])
        warn(f"{name}: skipped {skipped}, above the column names in row {number}")
    # Only a program's name for a column, such as "v2" or "0", cannot be somebody's short text.
    if not layout.is_named and not re.fullmatch(
        r"([A-Za-z_]*\d)?", layout.name_of(layout.texts[0])
    ):
        warn(f"{name}: took row {number} for column names; if it is data, give --header-row 0")


def _records(
    rows: Iterable[Row], head: list[Row], layout: Layout, name: str, delimiter: str
) -> Iterator[Record]:
    names, width, body = layout.header, layout.width, head[layout.start :]
    text, label = max(layout.texts), min(layout.labels, default=None)
    is_escaped = bool(delimiter) and is_ours(names)
    # A spreadsheet pads every row of a lone column alike, and a text's own comma is in just some.
    n_cells = len(names) or (min(len(cells) for _, cells in body) if width == 1 else width)
    known = {
        cells[label].strip()
        for _, cells in body
        if label is not None and label < len(cells) <= n_cells
    }
    used = range(width) if label is None else (text, label)
    spilled = []
    for number, cells in chain(body, rows):
        if len(cells) != width:
            is_split = bool(delimiter) and len(cells) > n_cells
            is_spilled = bool("".join(cells[width:]).strip())
            if is_split and text == n_cells - 1 and (is_spilled or width == 1):
                cells[text] = delimiter.join(cells[text:])  # the last column, left unquoted
            elif is_spilled and (
                (delimiter and width == 1)
                or (is_split and label is not None and cells[label].strip() not in known)
            ):
                raise ValueError(
                    f"{name}: row {number} has {len(cells)} cells, not {width}; put a text that "
                    f"holds {delimiter!r} in double quotes, or name every column"
                )
            elif is_spilled:
                spilled.append(number)
            cells += [""] * (width - len(cells))
        if cells[text] in names and all(cells[k : k + 1] == names[k : k + 1] for k in used):
            continue  # the header again, as in joined files
        yield layout.record(number, list(map(unescape_cell, cells)) if is_escaped else cells)
    if spilled:
        warn(f"{name}: cells beyond the last column were not used in {describe_rows(spilled)}")


def table_records(rows: Iterator[Row], source: Source, delimiter: str = "") -> Iterator[Record]:
    """Return the text and label of each row of data. Pass ``delimiter`` if it split the cells."""

    def judge(sample: list[Row]) -> Layout:
        options, name = source.options, source.name
        return find_layout(sample, options, name, labels=source.labels, delimiter=delimiter)

    head, layout = lay_out(rows := filled_rows(rows), judge, source)
    if layout is None:
        return iter(())
    _report_header(source.name, head, layout)
    return _records(rows, head, layout, source.name, delimiter)
