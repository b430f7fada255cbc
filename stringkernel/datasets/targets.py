"""Cells that hold several labels, a tick or a number, as people write them."""

import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

_SEPARATOR = re.compile(r"(?:[,;|\n]|#(?=\w))(?![^()]{,200}\))")  # not in "C#" or in "a (b, c)"
_BRACKETS = re.compile(r"""(?s)\[(.*)\]|\{(.*)\}|c?\((\s*['"].*)\)""")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)["]""")
_YES = {"1", "x", "true", "yes", "y", "có", "✓", "✔"}
_NO = {"0", "-", "false", "no", "n", "không"}

# For each decimal mark, a number that may have its thousands set apart.
_NUMBERS = {
    mark: re.compile(
        rf"([+-]?) ?([1-9]\d{{,2}}(?:[{other} '’]\d{{3}})+|\d+|(?=[{mark}]\d))"
        rf"(?:[{mark}](\d*))?([eE][+-]?\d+)? ?(%?)",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}


def listing(labels: Iterable[str]) -> str:
    """Return several labels as one string, a JSON array, from which ``split_labels`` gets them."""
    return json.dumps(list(dict.fromkeys(labels)), ensure_ascii=False)


def split_labels(cell: str) -> list[str]:
    """Return the labels in "a, b", "a#b", "['a', 'b']" and the like. "[]" and "-" hold none."""
    if (cell := cell.strip()) == "-":
        return []
    if listed := _BRACKETS.fullmatch(cell):
        with suppress(ValueError, RecursionError):
            if isinstance(values := json.loads(cell), list):
                return [str(value) for value in values if value is not None]
        cell = "".join(listed.groups(""))
        if cell.lstrip().startswith(("'", '"')):
            return ["".join(pair) for pair in _QUOTED.findall(cell)]
    return list(filter(None, map(str.strip, _SEPARATOR.split(cell))))


@lru_cache(1000)
def is_ticked(cell: str) -> bool | None:
    """Return whether a cell says yes or no, or None if it says neither."""
    mark = cell.strip().casefold()
    if numbers := readings(mark):  # such as 1.0
        mark = f"{min(numbers.values()):g}"
    return mark in _YES or (False if mark in _NO else None)


def readings(cell: str) -> dict[str, float]:
    """Return the number in a cell by each decimal mark that it may have. "5%" is 0.05."""
    found = {}
    for mark, pattern in _NUMBERS.items():
        if parts := pattern.fullmatch(" ".join(cell.replace("−", "-").replace("–", "-").split())):
            sign, whole, fraction, exponent, percent = parts.groups("")
            value = float(f"{sign}0{''.join(filter(str.isdigit, whole))}.{fraction}{exponent}")
            if math.isfinite(value):
                found[mark] = value / 100 if percent else value
    return found


def read_numbers(cells: list[str], sources: list[str], *, is_typed: bool) -> list[float]:
    """Return the numbers in one file's cells, which ``sources`` name for a message.

    The cells with one reading tell whether "1.250" is 1250. A file that ``is_typed`` holds
    numbers as such, so a cell that Python could have written has a decimal point.
    """

    def refuse(cell: str, problem: str) -> ValueError:
        return ValueError(f"{sources[cells.index(cell)]} has {cell!r:.60}, which {problem}")

    found = {cell: readings(cell) for cell in dict.fromkeys(cells)}
    marks = {mark for each in found.values() if len(each) == 1 for mark in each}
    doubtful = [cell for cell, each in found.items() if len(set(each.values())) > 1]
    if is_typed and not marks and all(cell == repr(found[cell]["."]) for cell in doubtful):
        marks = {"."}
    has_percent = any(cell.endswith("%") for cell in found)
    for cell, each in found.items():
        if not each:
            raise refuse(cell, "is not a number; correct it, or give another --label-column")
        if has_percent and not cell.endswith("%") and abs(max(each.values())) > 1:
            raise refuse(cell, "stands among percentages; write all with % or all without")
    if doubtful and len(marks) != 1:
        low, high = sorted(found[doubtful[0]].values(), key=abs)
        raise refuse(
            doubtful[0],
            f"may be {low:g} or {high:g}; write thousands without a mark, or decimals with one "
            "more 0 at the end",
        )
    mark = min(marks, default=".")
    values = {cell: each.get(mark, max(each.values())) for cell, each in found.items()}
    return [values[cell] for cell in cells]
