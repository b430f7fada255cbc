"""JSON Lines, or one JSON array, of objects or of strings."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from stringkernel.io.columns import find_layout
from stringkernel.io.options import ReadOptions
from stringkernel.io.tables import SAMPLE_ROWS, Record
from stringkernel.io.workbooks import cell_text


def _parse(text: str, number: int, name: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        number += text.rstrip().count("\n", 0, error.pos)
        reason = f"{error.msg} at column {error.colno}"
    except (RecursionError, ValueError):
        reason = "a value is too deep or too long"
    raise ValueError(
        f"{name}: row {number} is not JSON ({reason}); write one object on each line, or one array"
    )


def _objects(lines: Iterator[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    numbered = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
    number, line = next(numbered, (1, "[]"))
    values: Iterator[tuple[int, Any]]
    if line.lstrip().startswith("["):
        values = enumerate(_parse(line + "".join(lines), number, name), 1)
    else:
        values = ((n, _parse(text, n, name)) for n, text in chain([(number, line)], numbered))
    for number, value in values:
        if not isinstance(value, dict | str):
            raise ValueError(f'{name}: row {number} must be an object such as {{"text": "…"}}')
        yield number, {"text": value} if isinstance(value, str) else value


def json_records(
    lines: Iterator[str], name: str, options: ReadOptions, *, labels: bool
) -> Iterator[Record]:
    """Yield a record for each object. Its keys are chosen as the columns of a table are."""
    objects = _objects(lines, name)
    if not (head := list(islice(objects, SAMPLE_ROWS))):
        return
    keys = list(dict.fromkeys(key for _, item in head for key in item))
    rows = [(number, [cell_text(item.get(key)) for key in keys]) for number, item in head]
    layout = find_layout([(-1, keys), *rows], replace(options, header_row=-1), name, labels=labels)
    text_key, label_key = keys[layout.text], None if layout.label is None else keys[layout.label]

    def field(item: dict[str, Any], key: str, number: int) -> str:
        if isinstance(value := item.get(key), list | dict):
            raise ValueError(f"{name}: {key!r} in row {number} must be one string or number")
        return cell_text(value)

    for number, item in chain(head, objects):
        label = "" if label_key is None else field(item, label_key, number)
        yield number, field(item, text_key, number), label
