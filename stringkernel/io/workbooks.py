"""Excel and OpenDocument workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from stringkernel.io.columns import Row, find_layout
from stringkernel.io.options import ReadOptions
from stringkernel.io.streams import check_unpacked, name_of, open_bytes, warn
from stringkernel.io.tables import Record, first_rows, table_records
from stringkernel.runtime.extras import require

MAX_CELLS = 50_000_000  # from A1 to the last cell in use


def cell_text(value: object) -> str:
    """Return a typed value as a spreadsheet shows it: "1" for 1.0, and "" for no value."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _rows(sheet: list[list[Any]]) -> Iterator[Row]:
    return ((number, list(map(cell_text, row))) for number, row in enumerate(sheet, 1))


def _cells(sheet: Any, calamine: Any) -> list[list[Any]]:
    """Return a sheet's rows from row 1. A cell merged over several rows counts for each."""
    rows = sheet.to_python(skip_empty_area=False)
    with suppress(calamine.CalamineError):  # OpenDocument sheets do not tell of merged cells
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _read_sheets(path: Path, wanted: str | None) -> dict[str, list[list[Any]]]:
    """Return the wanted sheet, or else every visible sheet that is not empty."""
    calamine, name = require("python_calamine", "io"), name_of(path)
    with open_bytes(path) as stream:
        data = io.BytesIO(stream.read())
    try:
        if path.is_file() and zipfile.is_zipfile(data):
            check_unpacked(path, sum(part.file_size for part in zipfile.ZipFile(data).infolist()))
        data.seek(0)
        book = calamine.load_workbook(data)
        if wanted is not None and wanted not in book.sheet_names:
            raise ValueError(f"{name} has no sheet {wanted!r}; its sheets are {book.sheet_names}")
        visible = calamine.SheetVisibleEnum.Visible
        titles = (
            [wanted] if wanted else [s.name for s in book.sheets_metadata if s.visible == visible]
        )
        with warnings.catch_warnings():  # about an argument that older releases lack
            warnings.simplefilter("ignore", DeprecationWarning)
            sheets = [sheet for sheet in map(book.get_sheet_by_name, titles) if sheet.end]
    except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise ValueError(
            f"{name} cannot be read as a workbook ({error}); save it again as .xlsx or .csv"
        ) from None
    for sheet in sheets:
        if (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
            raise ValueError(
                f"{name}: sheet {sheet.name!r} spans more than the limit of {MAX_CELLS:,} cells; "
                "clear the stray cells far from its table"
            )
    return {sheet.name: _cells(sheet, calamine) for sheet in sheets}


def _likeness_to_data(sheet: list[list[Any]], options: ReadOptions) -> int:
    """Rate a sheet: 0 for notes, 1 for a table, 2 for a table with the usual column names."""
    if len(head := first_rows(_rows(sheet))) < 2:
        return 0
    try:
        layout = find_layout(head, options, "", labels=False)
    except ValueError:
        return 0
    return 2 if layout.is_named else int(bool(layout.header))


def workbook_records(path: Path, options: ReadOptions, *, labels: bool) -> Iterator[Record]:
    """Yield the records of the one sheet that holds a table of texts."""
    name, sheets = name_of(path), _read_sheets(path, options.sheet)
    titles = list(sheets)
    if len(titles) > 1:
        ratings = {title: _likeness_to_data(sheet, options) for title, sheet in sheets.items()}
        titles = [title for title in titles if ratings[title] == max(ratings.values())]
        if len(titles) > 1:
            raise ValueError(f"{name} has the sheets {list(sheets)}; choose one with --sheet")
        warn(f"{name}: read only the sheet {titles[0]!r} of {list(sheets)}; --sheet chooses")
    for title in titles:
        yield from table_records(_rows(sheets[title]), name, options, labels=labels)
