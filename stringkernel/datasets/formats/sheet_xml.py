"""What calamine does not tell of an .xlsx sheet: its span before loading, and formulas."""

import re
from dataclasses import dataclass
from functools import cache, reduce
from posixpath import join
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

# The reference of a cell that is not empty. The third group is a formula without a result.
_CELL = re.compile(
    rb' r="([A-Z]{1,3})([1-9]\d{0,8})"[^<>]*(?<!/)>(?!</)'
    rb"(<f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>)?"
)


@dataclass
class Scan:
    """A sheet's size, and the rows and columns of its uncalculated formulas, counted from 1."""

    n_rows: int
    n_columns: int
    n_filled: int
    uncalculated: list[tuple[int, int]]


@cache
def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _scan(xml: bytes) -> Scan:
    rows, columns, uncalculated = set(), set(), []
    n_filled = 0
    for cell in _CELL.finditer(xml):
        column, row, formula = cell.groups()
        columns.add(column)
        rows.add(row)
        n_filled += 1
        if formula and b't="str"' not in cell[0]:  # which marks an empty text as the result
            uncalculated.append((int(row), _column_number(column)))
    n_rows, n_columns = max(map(int, rows), default=0), max(map(_column_number, columns), default=0)
    return Scan(n_rows, n_columns, n_filled, uncalculated)


def scan_sheets(archive: ZipFile, titles: list[str]) -> dict[str, Scan]:
    """Scan the sheets with these titles. A workbook of another format gives none."""
    book, links, parts = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", set(archive.namelist())
    if not {book, links} <= parts:
        return {}
    targets = {link.get("Id"): link.get("Target", "") for link in fromstring(archive.read(links))}
    scans = {}
    for sheet in fromstring(archive.read(book)).iterfind("{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        part = join("/xl", targets.get(link, "")).lstrip("/")
        if (title := sheet.get("name", "")) in titles and part in parts:
            scans[title] = _scan(archive.read(part))
    return scans
