"""Write rows of results as an aligned table, CSV or JSON Lines. Users' text stays text in each."""

import csv
import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any, TextIO

from stringkernel.models.explanation import printable

WIDEST_COLUMN = 60  # a longer cell pushes its own row out of line, not every row
NARROWEST_TEXT = 30

# What a spreadsheet would run: anything that starts like a formula, unless it is a plain number.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠](?!(?<=[+\-])[0-9]+(\.[0-9]+)?\Z)|[\t\r]")
_WIDE = re.compile("[\u1100-\u115f\u2e80-\U0003ffff]")  # where double-width characters lie


def display_width(text: str) -> int:
    """Return the columns that a terminal gives to printable text."""
    if max(text, default="") < "\u0300":
        return len(text)
    return sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _cut(text: str, room: int) -> str:
    shown = printable(text[: room + 1])
    if _WIDE.search(shown):
        room = bisect_right(list(accumulate(map(_character_width, shown))), room)
    return shown if len(shown) <= room else shown[: room - 1] + "…"


def _table_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else printable(str(value))


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    return value


class ResultWriter:
    """Writes batches of rows under one header. A table cuts a last column named "text" to fit."""

    def __init__(self, stream: TextIO, format: str, columns: Sequence[str], width: int) -> None:
        self.stream, self.columns, self.width = stream, columns, width
        self.widths: list[int] = []
        self.is_numeric: list[bool] = []
        writers: dict[str, Callable[[list[Sequence[Any]]], None]]
        writers = {"table": self._table, "csv": self._csv, "jsonl": self._jsonl}
        self._write = writers[format]
        self.is_first = True

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        """Write rows, and pass them on at once to whoever reads the stream."""
        listed = list(rows)
        if self.stream.isatty():
            listed = [[printable(v) if isinstance(v, str) else v for v in row] for row in listed]
        self._write(listed)
        self.is_first = False
        self.stream.flush()

    def _csv(self, rows: list[Sequence[Any]]) -> None:
        writer = csv.writer(self.stream)
        if self.is_first:
            writer.writerow(self.columns)
        writer.writerows(map(_csv_cell, row) for row in rows)

    def _jsonl(self, rows: list[Sequence[Any]]) -> None:
        encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
        self.stream.writelines(encode(dict(zip(self.columns, r, strict=True))) + "\n" for r in rows)

    def _table(self, rows: list[Sequence[Any]]) -> None:
        if self.is_first:
            rows = [self.columns, *rows]
            for column in zip(*rows, strict=True):
                widths = [display_width(_table_cell(value)[:200]) for value in column]
                self.widths.append(min(WIDEST_COLUMN, max(widths)))
                self.is_numeric.append(any(type(value) in (int, float) for value in column))
        has_text = self.columns[-1] == "text"
        room = max(NARROWEST_TEXT, self.width - sum(width + 2 for width in self.widths[:-1]) - 1)
        columns = list(zip(*rows, strict=True))
        cells = [
            self._pad(column, width, is_numeric)
            for column, width, is_numeric in zip(
                columns[: len(columns) - has_text], self.widths, self.is_numeric, strict=False
            )
        ]
        if has_text and rows:
            cells.append([_cut(text, room) for text in columns[-1]])
        self.stream.writelines("  ".join(line).rstrip() + "\n" for line in zip(*cells, strict=True))

    @staticmethod
    def _pad(column: Sequence[Any], width: int, is_numeric: bool) -> list[str]:
        cells = list(map(_table_cell, column))
        gaps = {cell: " " * (width - display_width(cell)) for cell in set(cells)}
        return [gaps[cell] + cell if is_numeric else cell + gaps[cell] for cell in cells]
