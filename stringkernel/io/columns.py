"""Find a table's header, text column and label column from its first rows."""

import re
import unicodedata
from dataclasses import dataclass
from statistics import median_high
from typing import TypeAlias

from stringkernel.io.options import ReadOptions

Row: TypeAlias = tuple[int, list[str]]  # the number that the user sees, and the cells

HEADER_SEARCH_ROWS = 30

# Usual names as ``_key`` spells them. A name of the first group wins over one of the second.
TEXT_NAMES = (
    "text texts vanban",
    "content body message msg sms sentence document article review reviewtext comment commenttext "
    "tweet tweettext post sequence seq noidung baiviet baibao binhluan cau cauvan doanvan tinnhan",
)
LABEL_NAMES = (
    "label labels nhan",
    "class classes category topic target sentiment intent y "
    "chude chuyenmuc danhmuc theloai phanloai loai lop camxuc",
)
# Columns that are neither, whatever their shape.
OTHER_NAMES = "id index no stt ma date time ngay thoigian url link file filename source split"

_FIGURES = re.compile(r"[\s.,+\-]*\d[\d\s.,:/%+\-TZe]*")  # a number, date or time
_DATE_OR_LINK = re.compile(r"\d+[-/.:]\d+[-/.:]\d+.*|https?://\S+")


@dataclass(frozen=True)
class Layout:
    """Where things are. Indices count from 0, and ``label`` is None in an unlabelled table."""

    start: int  # the first row of data, among the rows that were searched
    header: list[str]  # empty if there is none
    text: int
    label: int | None
    width: int  # cells past this belong to no column
    is_named: bool  # whether a name, not just a shape, marked the header


def _key(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name[:80].casefold()).replace("đ", "d")
    return "".join(filter(str.isalnum, letters))


def filled_width(cells: list[str]) -> int:
    """Return the number of cells up to the last that holds something."""
    return max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)


def _column(rows: list[Row], at: int) -> list[str]:
    return [cell for _, cells in rows if at < len(cells) and (cell := cells[at].strip())]


def _named(cells: list[str], given: str | int | None, usual: tuple[str, ...]) -> list[int]:
    """Return the columns of a header that bear the given name, or else the best usual one."""
    if given is not None and str(given) in cells:
        return [] if str(given).isdecimal() else [cells.index(str(given))]
    keys = [_key(cell) for cell in cells]
    groups = [names.split() for names in usual]
    if given is not None and not str(given).isdecimal():
        groups = [[_key(str(given))]]
    found = ([at for at, key in enumerate(keys) if key and key in names] for names in groups)
    return next(filter(None, found), [])


def _find_named_header(rows: list[Row], options: ReadOptions) -> int | None:
    """Return the first row with names for both columns, or else with a name for one."""
    best, best_score = None, 0
    for at, (_, cells) in enumerate(rows[:HEADER_SEARCH_ROWS]):
        texts = _named(cells, options.text_column, TEXT_NAMES)
        labels = _named(cells, options.label_column, LABEL_NAMES)
        score = bool(texts) + bool(labels)
        if score == 1:  # a lone name may be a value, such as the label "review", or a title
            column = (texts or labels)[0]
            below = [row for row in rows[at + 1 :] if row[1] != cells]
            score -= cells[column].strip() in _column(below, column) or at > _skip_titles(rows)
        if score > best_score:
            best, best_score = at, score
    return best


def _shared_width(rows: list[Row]) -> int:
    """Return how many columns most rows reach. Commas in unquoted texts make some longer."""
    sizes = sorted(len(cells) for _, cells in rows)
    return min(sizes[len(sizes) // 4], max(filled_width(cells) for _, cells in rows))


def _skip_titles(rows: list[Row]) -> int:
    """Return the first row below any titles: lone cells, or a short block above an empty row."""
    width = median_high(filled_width(cells) for _, cells in rows)
    numbers = [number for number, _ in rows[:7]]
    is_short = [len(_key("".join(cells))) < 60 for _, cells in rows[:7]]
    for at in range(1, len(numbers) - 1):
        is_set_apart = numbers[at] > numbers[at - 1] + 1 and all(is_short[:at])
        if is_set_apart and any(_named(rows[at][1], None, n) for n in (TEXT_NAMES, LABEL_NAMES)):
            return at
    for at, (_, cells) in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if sum(bool(cell.strip()) for cell in cells) >= min(2, width):
            return at
    return 0


def _looks_like_header(cells: list[str], below: list[Row]) -> bool:
    """Say whether a row is made of short names that stand out from the values below them."""
    if [cell for cell in cells if cell][:2] == ["0", "1"] and "".join(cells).isdecimal():
        return True  # what pandas writes for columns without names
    stands_out = False
    for at, cell in enumerate(cell.strip() for cell in cells):
        values = _column(below, at)
        if not cell or not values:
            continue
        if len(cell) > 40 or len(cell.split()) > 4 or _FIGURES.fullmatch(cell) or cell in values:
            return False
        stands_out |= len(set(values)) < len(values) or all(map(_FIGURES.fullmatch, values))
        stands_out |= _key(cell) in OTHER_NAMES.split()
    return stands_out and _shared_width(below) > 1


def _text_shaped(columns: dict[int, list[str]]) -> list[int]:
    """Return the columns of words that hold a good share of the distinct text."""
    sizes = {
        at: sum(map(len, set(values)))
        for at, values in columns.items()
        if not all(map(_FIGURES.fullmatch, values))
    }
    return [at for at, size in sizes.items() if 3 * size > max(sizes.values())]


def _label_shaped(columns: dict[int, list[str]], n_rows: int) -> list[int]:
    """Return the columns whose values are short and repeat, as far as so many rows can show."""

    def is_label(values: list[str]) -> bool:
        repeats = len(values) - len(set(values))
        is_tiny = len(values) < 12 and all(
            v.count(" ") < 4 and not _FIGURES.fullmatch(v) for v in values
        )
        return (5 * repeats >= len(values) or is_tiny) and max(map(len, values)) <= 100

    found = [at for at, values in columns.items() if is_label(values)]
    # A column of remarks is mostly empty, or says the same thing throughout.
    clear = [at for at in found if len(set(columns[at])) > 1 and 2 * len(columns[at]) > n_rows]
    return clear or found


def _find_header(rows: list[Row], options: ReadOptions, name: str) -> tuple[int, bool, bool]:
    """Return where the table begins, whether with a header, and whether that is beyond doubt."""
    if options.header_row == 0:
        return 0, False, False
    if options.header_row is not None:
        if options.header_row not in (numbers := [number for number, _ in rows]):
            raise ValueError(f"{name} has no column names in row {options.header_row}")
        return numbers.index(options.header_row), True, True
    if (at := _find_named_header(rows, options)) is not None:
        return at, True, True
    at = _skip_titles(rows)
    return at, _looks_like_header(rows[at][1], rows[at + 1 :]), False


def _candidates(body: list[Row], names: list[str], width: int) -> dict[int, list[str]]:
    """Return the values of each column that could be chosen for its shape."""
    return {
        at: values
        for at in range(width)
        if (values := _column(body, at))
        and _key("".join(names[at : at + 1])) not in OTHER_NAMES.split()
        and not all(map(_DATE_OR_LINK.fullmatch, values))
    }


def find_layout(rows: list[Row], options: ReadOptions, name: str, *, labels: bool) -> Layout:
    """Lay out a table by its first rows that are not empty. Seek a label column if ``labels``."""
    at, has_header, is_named = _find_header(rows, options, name)
    # Without a header, what looks like a title stays a row, so that no text can be lost.
    start, names = (at + 1, rows[at][1]) if has_header else (0, [])
    if names and all(
        len(c) == len(names) + 1 and c[0].isdecimal() for _, c in rows[start:] or rows
    ):
        names = ["", *names]  # R gives its column of row numbers no name
    body, width = rows[start:], filled_width(names) or _shared_width(rows[at:])

    def refuse(problem: str, role: str) -> ValueError:
        listed = [f"{k} {cell.strip()[:30]!r}" for k, cell in enumerate(rows[at][1][:20], 1)]
        return ValueError(
            f"{name}: {problem}; its columns are {', '.join(listed)}. "
            f"Choose one by name or number with --{role}-column"
        )

    def find(role: str, given: str | int | None, usual: tuple[str, ...]) -> list[int]:
        if not str(given).isdecimal():
            found = _named(names, given, usual)
        else:
            number = int(str(given))
            found = [number - 1] if 1 <= number <= max(len(cells) for _, cells in rows) else []
        if given is not None and not found:
            raise refuse(f"there is no column {given!r}", role)
        return found

    text = find("text", options.text_column, TEXT_NAMES)
    label = find("label", options.label_column, LABEL_NAMES)
    if options.label_column is None or options.text_column is not None:
        label = [k for k in label if k not in text]
    text = [k for k in text if k not in label]
    free = {k: v for k, v in _candidates(body, names, width).items() if k not in text + label}
    text = text or ([0] if width == 1 and not label else _text_shaped(free))
    if len(text) != 1:
        raise refuse("cannot tell which column holds the texts", "text")
    free.pop(text[0], None)
    label = (label or _label_shaped(free, len(body))) if labels else []
    if len(label) > 1:
        raise refuse("cannot tell which column holds the labels", "label")
    width = max(width, max(text + label) + 1)
    return Layout(start, names, text[0], label[0] if label else None, width, is_named)
