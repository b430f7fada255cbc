"""Write rows of results as an Excel workbook, in bounded memory. Users' text stays text."""

import math
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from numbers import Real
from pathlib import Path
from tempfile import gettempdir
from typing import IO, Any

from stringkernel.cli.output.results import cut_to_cell
from stringkernel.datasets.formats.workbooks import OUR_SHEET
from stringkernel.datasets.streams import warn
from stringkernel.runtime.extras import require
from stringkernel.runtime.files import draft_of

MAX_ROWS = 1_048_576  # of a sheet, with its header
MAX_WHOLE_NUMBER = 10**15  # Excel keeps fifteen digits
WIDTHS = {"source": 40, "text": 100}


class SheetWriter:
    """Writes batches of rows under one header, and on further sheets past Excel's last row."""

    def __init__(self, stream: Any, book: Any, columns: Sequence[str]) -> None:
        self.stream, self.book, self.columns = stream, book, columns
        self.text = book.add_format({"quote_prefix": True})  # which keeps an edited cell text, too
        self.first_cut, self.n_cut = "", 0
        self._add_sheet()

    def _add_sheet(self) -> None:
        count = len(self.book.worksheets())
        self.sheet = self.book.add_worksheet(OUR_SHEET + f" {count + 1}" * bool(count))
        self.sheet.freeze_panes(1, 0)
        bold = self.book.add_format({"bold": True})
        for at, name in enumerate(self.columns):
            self.sheet.set_column(at, at, WIDTHS.get(name, 14))
            self.sheet.write_string(0, at, name, bold)
        self.n_rows = 1

    def _write_cell(self, at: int, value: Any, row: Sequence[Any]) -> None:
        if isinstance(value, bool):
            self.sheet.write_boolean(self.n_rows, at, value)
        elif isinstance(value, Real) and math.isfinite(value) and not _is_long(value):
            self.sheet.write_number(self.n_rows, at, float(value))
        elif value is not None and value != "":
            whole = str(value).encode("utf-8", "backslashreplace").decode()
            if (cell := cut_to_cell(whole)) != whole:
                self.first_cut, self.n_cut = self.first_cut or str(row[0]), self.n_cut + 1
            self.sheet.write_string(self.n_rows, at, cell, self.text)

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        """Write rows."""
        for row in rows:
            if self.n_rows == MAX_ROWS:
                self._add_sheet()
                warn(f"a sheet holds {MAX_ROWS:,} rows, so the rest go on {self.sheet.name!r}")
            for at, value in enumerate(row):
                self._write_cell(at, value, row)
            self.n_rows += 1


def _is_long(number: Any) -> bool:
    return isinstance(number, int) and abs(number) >= MAX_WHOLE_NUMBER


@contextmanager
def open_workbook(stream: IO[Any], columns: Sequence[str], kind: str) -> Iterator[SheetWriter]:
    """Yield a writer of rows. They reach ``stream`` if the block ends without error."""
    xlsxwriter = require("xlsxwriter", "io")
    with draft_of(Path(gettempdir(), "workbook")) as folder:
        folder.mkdir(0o700)
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(folder / "book.xlsx", options)
        # A program that saves the workbook again changes the date, so ``check_kind`` protects it.
        book.set_properties({"category": f"stringkernel {kind}", "created": datetime(1980, 1, 1)})
        try:
            yield (writer := SheetWriter(stream, book, columns))
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError itself
        finally:
            for sheet in book.worksheets():
                sheet.row_data_fh.close()
        with (folder / "book.xlsx").open("rb") as file:
            shutil.copyfileobj(file, stream)
    if writer.n_cut:
        warn(
            f"cut {writer.n_cut:,} of the cells to what Excel can hold, the first in the row of "
            f"{writer.first_cut}; .jsonl keeps them whole"
        )
