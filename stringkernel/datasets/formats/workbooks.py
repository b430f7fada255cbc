"""Excel and OpenDocument workbooks."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from inspect import signature
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from stringkernel.datasets.columns import SAMPLE_ROWS, Row, find_layout
from stringkernel.datasets.formats.sheet_xml import scan_sheets
from stringkernel.datasets.formats.signatures import HEAD_BYTES, is_page
from stringkernel.datasets.layout import Record
from stringkernel.datasets.options import ReadOptions
from stringkernel.datasets.streams import warn
from stringkernel.datasets.tables import Source, filled_rows, table_records
from stringkernel.runtime.extras import require
from stringkernel.runtime.files import check_unpacked

MAX_CELLS = 50_000_000  # from A1 to the last cell in use
MAX_SPARSE_CELLS = 5_000_000  # likewise, where fewer than one cell in a hundred is in use
OUR_SHEET = "stringkernel"  # the title of the results that we write
_UNCALCULATED = "\0="  # stands for a formula whose result the file does not hold
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, ParseError)


def cell_text(value: object) -> str:
    """Return a typed value as a spreadsheet shows it: "1" for 1.0, and "" for no value."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):  # as some programs store text in Parquet, and others pictures
        return "" if b"\0" in value else value.decode(errors="replace")
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e30:
        return str(int(Decimal(repr(value))))  # a long ID, too, without an exponent
    return str(value)


def _rows(sheet: list[list[Any]]) -> Iterator[Row]:
    return ((number, list(map(cell_text, row))) for number, row in enumerate(sheet, 1))


def _check_span(where: str, n_rows: int, n_columns: int, n_filled: int = MAX_CELLS) -> None:
    if n_rows * n_columns > (limit := min(MAX_CELLS, max(MAX_SPARSE_CELLS, 100 * n_filled))):
        raise ValueError(
            f"{where} spans {n_rows:,} rows and {n_columns:,} columns, more than the limit of "
            f"{limit:,} cells; clear the stray cells far from its table"
        )


def _cells(book: Any, title: str, where: str, calamine: Any) -> list[list[Any]]:
    """Return a sheet's rows from row 1. A cell merged over several rows counts for each."""
    # The releases for Python 3.10 lack the argument, and always load merged cells.
    can_choose = "load_merged_cells" in signature(book.get_sheet_by_name).parameters
    try:
        sheet = book.get_sheet_by_name(title, **({"load_merged_cells": True} if can_choose else {}))
    except calamine.CalamineError:  # OpenDocument sheets do not tell of merged cells
        if not can_choose:
            raise
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    if not sheet.end:
        return []
    _check_span(where, sheet.end[0] + 1, sheet.end[1] + 1)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    with suppress(calamine.CalamineError):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _why_unreadable(data: bytes, error: Exception) -> str:
    if "EncryptedPackage".encode("utf-16-le") in data or "password" in str(error).lower():
        return "it has a password; open it, remove the password and save it again"
    if is_page(data[:HEAD_BYTES]) or data[:100].lstrip().lower().startswith((b"<table", b"<?xml")):
        return "it is HTML or XML under a workbook's name; open it in Excel and save it as .xlsx"
    if not data.startswith((b"PK", b"\xd0\xcf")):
        return "it is another kind of file; if it is delimited text, give --input-format csv"
    return f"{error}; save it again as .xlsx or .csv"


def _read_sheets(path: Path, data: bytes, source: Source) -> dict[str, list[list[Any]]]:
    """Return the wanted sheet, or else every visible sheet that is not empty."""
    calamine, name, wanted = require("python_calamine", "io"), source.name, source.options.sheet
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if archive and path.is_file():
            check_unpacked(path, sum(part.file_size for part in archive.infolist()))
        book = calamine.load_workbook(io.BytesIO(data))
        if book.sheet_names == [OUR_SHEET]:  # --sheet is then meant for the user's workbooks
            wanted = None
        if wanted is not None and wanted not in book.sheet_names:
            raise ValueError(f"{name} has no sheet {wanted!r}; its sheets are {book.sheet_names}")
        visible = calamine.SheetVisibleEnum.Visible
        titles = (
            [wanted] if wanted else [s.name for s in book.sheets_metadata if s.visible == visible]
        )
        scans, sheets = scan_sheets(archive, titles) if archive else {}, {}
        for title in titles:
            where, scan = f"{name}: sheet {title!r}", scans.get(title)
            if scan:  # calamine makes room for the whole span before it tells its size
                _check_span(where, scan.n_rows, scan.n_columns, scan.n_filled)
            sheets[title] = rows = _cells(book, title, where, calamine)
            for row, column in scan.uncalculated if scan else []:
                rows += [[] for _ in range(len(rows), row)]
                rows[row - 1] += [""] * (column - len(rows[row - 1]))
                rows[row - 1][column - 1] = _UNCALCULATED
    except (calamine.CalamineError, *_DAMAGE) as error:
        reason = _why_unreadable(data, error)
        raise ValueError(f"{name} cannot be read as a workbook: {reason}") from None
    return {title: rows for title, rows in sheets.items() if rows}


def _likeness_to_data(sheet: list[list[Any]], options: ReadOptions) -> int:
    """Rate a sheet: 0 for notes, 1 for a table, 2 for a table with the usual column names."""
    if len(head := list(islice(filled_rows(_rows(sheet)), SAMPLE_ROWS))) < 2:
        return 0
    try:
        layout = find_layout(head, options, "", labels=False)
    except ValueError:
        return 0
    return 2 if layout.is_named else int(bool(layout.header))


def workbook_records(path: Path, data: bytes, source: Source) -> Iterator[Record]:
    """Yield the records of the one sheet that holds a table of texts."""
    name, options, sheets = source.name, source.options, _read_sheets(path, data, source)
    titles = list(sheets)
    if len(titles) > 1:
        ratings = {title: _likeness_to_data(sheet, options) for title, sheet in sheets.items()}
        titles = [title for title in titles if ratings[title] == max(ratings.values())]
        if len(titles) > 1:
            raise ValueError(f"{name} has the sheets {list(sheets)}; choose one with --sheet")
        warn(f"{name}: read only the sheet {titles[0]!r} of {list(sheets)}; --sheet chooses")
    for title in titles:
        for record in table_records(_rows(sheets[title]), source):
            row = sheets[title][(record.number or 1) - 1]
            used = source.layout.used if source.layout and _UNCALCULATED in row else []
            if any(row[at : at + 1] == [_UNCALCULATED] for at in used):
                raise ValueError(
                    f"{name}: row {record.number} has a formula whose result was never saved; "
                    "open the workbook in Excel or LibreOffice, and save it again"
                )
            yield record
