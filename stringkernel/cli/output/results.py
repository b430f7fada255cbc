"""Write rows of results as an aligned table, CSV or JSON Lines. Users' text stays text in each."""

import csv
import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, TextIO

from wcwidth import wcswidth, wcwidth

from stringkernel.datasets.formulas import escape_cell
from stringkernel.datasets.streams import warn
from stringkernel.text.display import printable

MAX_COLUMN_WIDTH = 60  # a longer cell pushes its own row out of line, not every row
MIN_TEXT_WIDTH = 30
MAX_CELL_UNITS = 32_767  # of UTF-16; Excel spills the rest of a longer cell into rows of its own

# Anything but Latin letters, Vietnamese ones included, may take no column of a terminal, or two.
# Other text is measured by its length, which is far faster than wcwidth.
_UNEVEN = re.compile("[^ -\u02ff\u1e00-\u1eff\u2010-\u2027]")


def _width(cell: str) -> int:
    return wcswidth(cell) if _UNEVEN.search(cell) else len(cell)


def _table_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    cell = "" if value is None else str(value)
    return cell if cell.isprintable() else printable(cell)


def _cut(text: str, room: int) -> str:
    cell = _table_cell(text[: room + 1])
    if _UNEVEN.search(cell):
        room = min(room, bisect_right(list(accumulate(map(wcwidth, cell))), room))
    return cell if len(cell) <= room else cell[: room - 1] + "…"


def _pad(cells: list[str], width: int, is_numeric: bool) -> list[str]:
    justify = str.rjust if is_numeric else str.ljust
    if _UNEVEN.search("".join(cells)):
        return [justify(cell, width + len(cell) - _width(cell)) for cell in cells]
    return [justify(cell, width) for cell in cells]


def cut_to_cell(cell: str) -> str:
    """Return as much of a text as an Excel cell holds, with "…" if that is not all."""
    units = cell.encode("utf-16-le", "backslashreplace") if 2 * len(cell) > MAX_CELL_UNITS else b""
    if len(units) <= 2 * MAX_CELL_UNITS:
        return cell
    return units[: 2 * MAX_CELL_UNITS - 2].decode("utf-16-le", "ignore") + "…"


class ResultWriter:
    """Writes batches of rows under one header.

    A table cuts a last column named "text" to fit. With ``cut_cells``, CSV cuts what Excel cannot
    hold.
    """

    def __init__(
        self,
        stream: TextIO,
        format: str,
        columns: Sequence[str],
        width: int,
        *,
        cut_cells: bool = False,
    ) -> None:
        self.stream, self.columns, self.width = stream, columns, width
        self.cut_cells, self.has_warned = cut_cells, False
        self.widths: list[int] = []
        self.is_numeric: list[bool] = []
        self._write = {"table": self._table, "csv": self._csv, "jsonl": self._jsonl}[format]
        self.is_first = True

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        """Write rows, and pass them on at once to whoever reads the stream."""
        listed = list(rows)
        if self.stream.isatty():
            listed = [[printable(v) if isinstance(v, str) else v for v in row] for row in listed]
        self._write(listed)
        self.is_first = False
        self.stream.flush()

    def _csv_cell(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        cell = escape_cell(value.replace("\0", "\ufffd"))  # spreadsheets and Python 3.10 refuse NUL
        if self.cut_cells:
            return cut_to_cell(cell)
        if not self.has_warned and cut_to_cell(cell) != cell:
            warn(f"Excel will split the texts that pass {MAX_CELL_UNITS:,} characters")
            self.has_warned = True
        return cell

    def _csv(self, rows: list[Sequence[Any]]) -> None:
        writer = csv.writer(self.stream)
        if self.is_first:
            writer.writerow(self.columns)
        writer.writerows(map(self._csv_cell, row) for row in rows)

    def _jsonl(self, rows: list[Sequence[Any]]) -> None:
        encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
        self.stream.writelines(encode(dict(zip(self.columns, r, strict=True))) + "\n" for r in rows)

    def _table(self, rows: list[Sequence[Any]]) -> None:
        values = list(zip(*([self.columns, *rows] if self.is_first else rows), strict=True))
        texts = values.pop() if values and self.columns[-1] == "text" else None
        columns = [list(map(_table_cell, column)) for column in values]
        if self.is_first:
            self.widths = [min(MAX_COLUMN_WIDTH, max(map(_width, set(cells)))) for cells in columns]
            self.is_numeric = [bool({int, float} & set(map(type, column))) for column in values]
        columns = list(map(_pad, columns, self.widths, self.is_numeric))
        if texts:
            room = max(MIN_TEXT_WIDTH, self.width - sum(self.widths) - 2 * len(columns) - 1)
            columns.append([_cut(text, room) for text in texts])
        self.stream.write(
            "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))
        )
