"""Find a table's header, text column and label column, or list the columns if in doubt."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_high
from typing import TypeAlias

from stringkernel.datasets.column_names import (
    LABEL_NAMES,
    OTHER_NAMES,
    SUGGESTED_NAMES,
    TEXT_NAMES,
    find_named,
    find_usual,
    is_ours,
    is_suggested,
    kept_name,
    label_names,
    name_key,
    named_columns,
)
from stringkernel.datasets.layout import Layout
from stringkernel.datasets.options import Column, ReadOptions
from stringkernel.datasets.targets import is_ticked, readings

Row: TypeAlias = tuple[int, list[str]]  # the number that the user sees, and the cells

HEADER_SEARCH_ROWS = 30
SAMPLE_ROWS = 300  # what a header is compared with

_ORANGE_ROLES = {"", "class", "c", "meta", "m", "ignore", "i", "weight", "w"}

_FIGURES = re.compile(r"[\s.,+\-]*\d[\d\s.,:/%+\-TZe]*")  # a number, date or time
_DATE_OR_LINK = re.compile(r"\d+[-/.:]\d+[-/.:]\d+.*|https?://\S+|[\w.+-]+@[\w.-]+")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+([ T,]+\d+:\d.*)?")
_ID = re.compile(r"\S*\d\S*")


def filled_width(cells: list[str]) -> int:
    """Return the number of cells up to the last that holds something."""
    return max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)


def _column(rows: list[Row], at: int) -> list[str]:
    return [cell for _, cells in rows if at < len(cells) and (cell := cells[at].strip())]


def _options_for(rows: list[Row], options: ReadOptions) -> ReadOptions:
    """Set aside, in a table of our own, the columns that are meant for the user's tables."""
    number, header = next((r for r in rows[:HEADER_SEARCH_ROWS] if is_suggested(r[1])), rows[0])
    if is_ours(header):
        options = replace(options, trained_text_columns=(), trained_label_columns=())
    if is_suggested(header):
        label = "guess" if list(options.label_columns) == ["guess"] else "label"
        options = replace(options, text_columns=["text"], label_columns=[label], header_row=number)
        if (group := options.group_column) is not None:
            options = replace(options, group_column=kept_name(group, SUGGESTED_NAMES))
    return options


def _find_named_header(rows: list[Row], options: ReadOptions) -> int | None:
    """Return the first row with names for both columns, or else with a name for one."""
    best, best_score = None, 0
    for at, (_, cells) in enumerate(rows[:HEADER_SEARCH_ROWS]):
        texts, labels = named_columns(cells, options)
        labels = labels or [k for name in options.carried_columns for k in find_named(cells, name)]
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
    size = sizes[len(sizes) // 4]
    if any(filled_width(cells) >= size for _, cells in rows):
        return size
    return max(filled_width(cells) for _, cells in rows)


def _skip_titles(rows: list[Row]) -> int:
    """Return the first row below any titles: lone cells, or a short block above an empty row."""
    width = median_high(filled_width(cells) for _, cells in rows)
    numbers = [number for number, _ in rows[:7]]
    is_short = [len(name_key("".join(cells))) < 60 for _, cells in rows[:7]]
    for at in range(1, len(numbers) - 1):
        is_set_apart = numbers[at] > numbers[at - 1] + 1 and all(is_short[:at])
        if is_set_apart and any(find_usual(rows[at][1], n) for n in (TEXT_NAMES, LABEL_NAMES)):
            return at
    for at, (_, cells) in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if sum(bool(cell.strip()) for cell in cells) >= min(2, width):
            return at
    return 0


def _looks_like_header(cells: list[str], below: list[Row]) -> bool:
    """Say whether a row is made of short names that stand out from the values below them."""
    if [cell for cell in cells if cell][:2] == ["0", "1"] and "".join(cells).isdecimal():
        return True  # what pandas writes for columns without names
    for at, cell in enumerate(cells):  # a form's questions are long, but its first column is dates
        is_words = cell.strip() and not any(map(str.isdigit, cell))
        if is_words and (values := _column(below, at)) and all(map(_DATE.fullmatch, values)):
            return True
    stands_out = False
    for at, cell in enumerate(cell.strip() for cell in cells):
        values = _column(below, at)
        if not cell or not values:
            continue
        if len(cell) > 40 or len(cell.split()) > 4 or _FIGURES.fullmatch(cell) or cell in values:
            return False
        stands_out |= len(set(values)) < len(values) or all(map(_FIGURES.fullmatch, values))
        stands_out |= name_key(cell) in OTHER_NAMES.split()
    return stands_out and _shared_width(below) > 1


def _text_shaped(columns: dict[int, list[str]]) -> list[int]:
    """Return the columns of words that hold a good share of the distinct text."""
    sizes = {
        at: sum(map(len, set(values)))
        for at, values in columns.items()
        if not all(map(_FIGURES.fullmatch, values))
    }
    return [at for at, size in sizes.items() if 3 * size > max(sizes.values())]


def _repeats(values: list[str]) -> bool:
    return 5 * (len(values) - len(set(values))) >= len(values)


def _is_label_shaped(values: list[str], n_rows: int) -> bool:
    """Say whether values are short and repeat, as far as so many rows can show."""
    is_tiny = n_rows < min(12, 2 * len(values)) and all(
        value.count(" ") < 4 and not _FIGURES.fullmatch(value) for value in values
    )
    return (is_tiny or _repeats(values)) and max(map(len, values)) <= 100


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
        and name_key("".join(names[at : at + 1])) not in OTHER_NAMES.split()
        and not all(map(_DATE_OR_LINK.fullmatch, values))
    }


def _belies_its_name(body: list[Row], at: int, others: list[list[str]], *, is_sure: bool) -> bool:
    """Say whether a column with a text's name holds row numbers or the like, beside real texts.

    Unless the name ``is_sure``, as "text" is and "seq" is not, codes and remarks count too.
    """
    values = _column(body, at)
    others = [each for each in others if not all(map(_FIGURES.fullmatch, each))]
    if all(_FIGURES.fullmatch(value) or _DATE_OR_LINK.fullmatch(value) for value in values):
        return any(not is_sure or not _repeats(each) for each in others)
    if is_sure:
        return False
    size = sum(map(len, set(values)))
    if all(map(_ID.fullmatch, values)):
        return any(2 * sum(map(len, each)) > size for each in others)
    return size < 15 * len(body) and any(sum(map(len, set(each))) > 2 * size for each in others)


def _is_label_of_links(free: dict[int, list[str]], at: int, body: list[Row]) -> bool:
    """Say whether the likeliest texts are labels, of things such as links that are no texts."""
    values = free[at]
    is_brief = all(value.count(" ") < 4 and len(value) <= 40 for value in values)
    has_links = any("://" in cell for cell in body[-1][1])
    return is_brief and _is_label_shaped(values, len(body)) and (has_links or len(free) == 1)


def _is_split_prose(columns: list[list[str]], body: list[Row]) -> bool:
    """Say whether the columns beside the texts are words of theirs that a comma cut off."""
    words = [
        values
        for values in columns
        if not all(_ID.fullmatch(value) or _FIGURES.fullmatch(value) for value in values)
    ]
    is_spaced = all(cell[:1] in " " for _, cells in body for cell in cells[1:])
    is_label = _repeats if is_spaced else lambda values: _is_label_shaped(values, len(body))
    return bool(words) and not any(map(is_label, columns))


def _check_first_rows(body: list[Row], label: list[int], name: str, *, may_be_header: bool) -> None:
    """Refuse a table whose first rows of data may describe its columns."""
    first = [{cell.strip() for cell in cells} for _, cells in body[:2]]
    if len(first) == 2 and first[0] & {"string", "s"} and first[1] <= _ORANGE_ROLES:
        raise ValueError(
            f"{name}: rows {body[0][0]} and {body[1][0]} give the types and roles of the columns, "
            "as Orange writes them; delete these two rows"
        )
    if may_be_header and len(label) == 1:
        top, rest = _column(body[:1], label[0]), _column(body[1:], label[0])
        is_new = top and name_key(top[0]) not in map(name_key, set(rest))
        if is_new and rest and 2 * len(set(rest)) <= len(rest) and not _FIGURES.fullmatch(top[0]):
            raise ValueError(
                f"{name}: cannot tell whether row {body[0][0]} is a header, as no other row has "
                f"the label {top[0]!r:.60}; give --header-row {body[0][0]}, or 0 if it is data"
            )


def _has_ticks(body: list[Row], label: list[int], name: str) -> bool:
    """Say whether several label columns hold a yes or no each, and not labels."""
    cells = [(row[0], cell) for row in body for at in label for cell in _column([row], at)]
    others = [(number, cell) for number, cell in cells if is_ticked(cell) is None]
    if 0 < 10 * len(others) < len(cells):
        raise ValueError(
            f"{name}: row {others[0][0]} has {others[0][1]!r:.60} in label columns that otherwise "
            "say yes or no; write 1 or 0"
        )
    return not others


def find_layout(
    rows: list[Row], options: ReadOptions, name: str, *, labels: bool, delimiter: str = ""
) -> Layout:
    """Lay out a table by its rows that are not empty. Seek a label column if ``labels``."""
    options = _options_for(rows, options)
    at, has_header, is_named = _find_header(rows[:SAMPLE_ROWS], options, name)
    # Without a header, what looks like a title stays a row, so that no text can be lost.
    start, names = (at + 1, rows[at][1]) if has_header else (0, [])
    if names and all(
        len(c) == len(names) + 1 and c[0].isdecimal() for _, c in rows[start:] or rows
    ):
        names = ["", *names]  # R gives its column of row numbers no name
    body, width = rows[start:], filled_width(names) or _shared_width(rows[at:])

    def refuse(problem: str, role: str) -> ValueError:
        shown = names or rows[at][1]
        listed = [f"{k} {cell.strip()[:40]!r}" for k, cell in enumerate(shown[:20], 1)]
        return ValueError(
            f"{name}: {problem}; its columns are {', '.join(listed)}. "
            f"Choose one by name or number with --{role}-column"
        )

    def find(role: str, given: Column) -> int:
        found = find_named(names, given)
        if str(given).isdecimal() and 1 <= int(given) <= max(len(cells) for _, cells in rows):
            found = [int(given) - 1]
        if len(found) != 1:
            count = "is more than one" if found else "is no"
            raise refuse(f"there {count} column {given!r}", role)
        return found[0]

    def choose(role: str, given: Sequence[Column], trained: Sequence[str]) -> list[int]:
        """Return the columns that the user names, or else those of the model that are here."""
        missing = [each for each in trained if not find_named(names, each)]
        if not given and 0 < len(missing) < len(trained):
            raise refuse(f"the model read {list(trained)}, but {missing[0]!r} is missing", role)
        return list(dict.fromkeys(find(role, each) for each in given or [*trained] * (not missing)))

    kept = [find("keep", each) for each in options.kept_columns]
    group = None if options.group_column is None else find("group", options.group_column)
    carried = kept + ([] if group is None else [group])
    text = choose("text", options.text_columns, options.trained_text_columns)
    label = choose("label", options.label_columns, options.trained_label_columns if labels else ())
    if options.text_columns or not options.label_columns:
        label = [k for k in label if k not in text]
    text = [k for k in text if k not in label]
    is_text_chosen, is_label_chosen = bool(text), bool(label)
    others = ["" if k in text + label + carried else cell for k, cell in enumerate(names)]
    text, label = (
        text or find_usual(others, TEXT_NAMES),
        label or find_usual(others, label_names(options)),
    )
    taken = text + label + carried
    free = {k: v for k, v in _candidates(body, names, width).items() if k not in taken}
    is_by_shape = not text or (labels and len(label) != 1)
    if not text:
        text = [0] if width == 1 and not label else _text_shaped(free)
        if len(text) == 1 and width > 1 and not label and _is_label_of_links(free, text[0], body):
            text = []
    elif not is_text_chosen:
        is_sure = bool(find_usual(others, TEXT_NAMES[:1]))
        if _belies_its_name(body, text[0], list(free.values()), is_sure=is_sure):
            raise refuse(f"column {names[text[0]]!r} does not seem to hold the texts", "text")
    if len(text) != 1 and not is_text_chosen:
        raise refuse("cannot tell which column holds the texts", "text")
    free.pop(text[0], None)
    is_guess = not names and not is_text_chosen and not label and not carried
    if is_guess and delimiter in (",", ";") and _is_split_prose(list(free.values()), body):
        doubt = f"cannot tell whether {delimiter!r} parts columns"
        raise refuse(f"{doubt} (if not, give --input-format lines)", "text")
    if not label and labels and options.target == "number":
        label = [
            k
            for k, values in free.items()
            if 2 * sum(map(bool, map(readings, values))) > len(values)
        ]
    elif not label:
        label = [k for k, values in free.items() if _is_label_shaped(values, len(body))]
    if labels and len(label) > 1 and not is_label_chosen:
        several = "if several do, name each and train with --multi-label"
        raise refuse(f"cannot tell which column holds the labels ({several})", "label")
    _check_first_rows(body, label, name, may_be_header=not names and options.header_row is None)
    label = label if labels else []
    return Layout(
        start=start,
        header=names,
        texts=text,
        labels=label,
        kept=kept,
        group=group,
        width=max(width, max(text + label + carried) + 1),
        is_named=is_named,
        is_by_shape=is_by_shape,
        has_ticks=len(label) > 1 and _has_ticks(body, label, name),
        is_multi_label=options.target == "labels",
        has_sources=not labels and is_ours(names) and names[0] == "source",
    )
