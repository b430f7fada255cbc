"""Keep the cells of a CSV file from running as formulas in a spreadsheet, reversibly."""

import re

# A spreadsheet that splits on ";" or tab ignores our quotes, so it also starts a cell after either
# and after a line break.
_START = r"(?<![^;\t\r\n])"
_SIGNS = r"=+\-@＝＋－＠"
# Apostrophes that are already there get one more, so that the escape can be undone exactly.
_FORMULA = rf"""(?=(?:['"]|[^\S\t\r\n])*[{_SIGNS}])"""
_ESCAPE = re.compile(rf"{_START}{_FORMULA}|\A(?='*[\t\r])")
_UNESCAPE = re.compile(rf"{_START}'{_FORMULA}|\A'(?='*[\t\r])")
_MAY_NEED_ESCAPE = re.compile(rf"[{_SIGNS}\t\r]")  # a much faster test, which most cells fail
_NUMBER = re.compile(r"[+\-][0-9]+(\.[0-9]+)?")


def escape_cell(cell: str) -> str:
    """Put an apostrophe wherever a formula could start, unless the cell is a plain number."""
    is_safe = not _MAY_NEED_ESCAPE.search(cell) or _NUMBER.fullmatch(cell)
    return cell if is_safe else _ESCAPE.sub("'", cell)


def unescape_cell(cell: str) -> str:
    """Return the cell that ``escape_cell`` was given."""
    return _UNESCAPE.sub("", cell) if "'" in cell else cell
