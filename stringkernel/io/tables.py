"""Turn rows of cells into records, whatever file they came from."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeAlias

from stringkernel.io.columns import Layout, Row, find_layout
from stringkernel.io.options import ReadOptions
from stringkernel.io.streams import warn
from stringkernel.text.inputs import describe_rows

# The row's number (None for a whole file), its text, and its label or "".
Record: TypeAlias = tuple[int | None, str, str]

SAMPLE_ROWS = 300


def first_rows(rows: Iterable[Row]) -> list[Row]:
    """Take the first rows that are not empty."""
    return list(islice((row for row in rows if "".join(row[1]).strip()), SAMPLE_ROWS))


def _report_layout(name: str, head: list[Row], layout: Layout) -> None:
    if not layout.header:
        return
    *above, (number, _) = head[: layout.start]
    if above:
        skipped = describe_rows([row[0] for row in above])
        warn(f"{name}: skipped {skipped}, above the column names in row {number}")
    first = "".join(layout.header[layout.text : layout.text + 1])
    # Only a program's name for a column, such as "v2" or "0", cannot be somebody's short text.
    if not layout.is_named and not re.fullmatch(r"([A-Za-z_]*\d)?", first.strip()):
        warn(f"{name}: took row {number} for column names; if it is data, give --header-row 0")


def table_records(
    rows: Iterator[Row], name: str, options: ReadOptions, *, labels: bool, delimiter: str = ""
) -> Iterator[Record]:
    """Yield the text and label of each row of data. Pass ``delimiter`` if it split the cells."""
    if not (head := first_rows(rows)):
        return
    layout = find_layout(head, options, name, labels=labels)
    _report_layout(name, head, layout)
    names, text, label, width = layout.header, layout.text, layout.label, layout.width
    body = head[layout.start :]
    n_cells = len(names) or width
    known = {
        cells[label].strip()
        for _, cells in body
        if label is not None and label < len(cells) <= n_cells
    }
    used = range(width) if label is None else (text, label)
    spilled = []
    for number, cells in chain(body, rows):
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                is_split = bool(delimiter) and len(cells) > n_cells
                if is_split and text == n_cells - 1:
                    cells[text] = delimiter.join(cells[text:])  # the last column, left unquoted
                elif is_split and label is not None and cells[label].strip() not in known:
                    raise ValueError(
                        f"{name}: row {number} has {len(cells)} cells, not {n_cells}; "
                        f"put a text that holds {delimiter!r} in double quotes"
                    )
                else:
                    spilled.append(number)
            cells += [""] * (width - len(cells))
        if not (cell := cells[text]) or cell.isspace():
            if not "".join(cells).strip():
                continue
        elif cell in names and all(cells[k : k + 1] == names[k : k + 1] for k in used):
            continue  # the header again, as in joined files
        yield number, cell, "" if label is None else cells[label]
    if spilled:
        warn(f"{name}: cells beyond the last column were not used in {describe_rows(spilled)}")
