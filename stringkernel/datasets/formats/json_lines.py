"""JSON Lines, or one JSON array, of objects or of strings."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

from stringkernel.datasets.column_names import named_columns
from stringkernel.datasets.columns import find_layout
from stringkernel.datasets.formats.workbooks import cell_text
from stringkernel.datasets.layout import Layout, Record
from stringkernel.datasets.options import suffix_of
from stringkernel.datasets.tables import Source, lay_out
from stringkernel.datasets.targets import listing

MAX_KEYS = 100

Item: TypeAlias = tuple[int, dict[str, Any]]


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


def _rows_of(whole: Any, source: Source) -> list[Any]:
    """Return the rows of a file that is one value: an array, an object around one, or one row."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    nested = {key: v for key, v in whole.items() if v and isinstance(v, list | dict)}
    if not nested or named_columns([key for key in whole if key not in nested], source.options)[0]:
        return [whole]
    arrays = {key: v for key, v in nested.items() if isinstance(v, list)}
    tables = [key for key, v in arrays.items() if isinstance(v[0], dict)] or list(arrays)
    if len(tables) == 1:
        return arrays[tables[0]]
    raise ValueError(
        f"{source.name} is one object with the parts {list(nested)[:5]}, not a list of rows; write "
        'one object for each row, as pandas does with to_json(orient="records")'
    )


def _values(lines: Iterator[str], source: Source) -> Iterator[tuple[int, Any]]:
    numbered = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
    number, line = next(numbered, (1, "[]"))
    if line.lstrip().startswith("[") or line.rstrip().endswith(("{", "[", ",")):
        whole = _parse(line + "".join(lines), number, source.name)
        return enumerate(_rows_of(whole, source), 1)
    first = _parse(line, number, source.name)
    rest = ((n, _parse(text, n, source.name)) for n, text in numbered)
    with suppress(StopIteration):
        return chain([(number, first), next(rest)], rest)
    is_one_row = suffix_of(Path(source.name)) in (".jsonl", ".ndjson")
    return iter([(number, first)]) if is_one_row else enumerate(_rows_of(first, source), 1)


def _items(lines: Iterator[str], source: Source) -> Iterator[Item]:
    for row, value in _values(lines, source):
        if not isinstance(value, dict | str):
            raise ValueError(f'{source.name}: row {row} must be an object such as {{"text": "…"}}')
        yield row, value if isinstance(value, dict) else {"text": value}


def _flatten(item: dict[str, Any]) -> dict[str, list[str]]:
    """Return the values under each dotted name, such as "post.text". An array adds no name."""
    found: dict[str, list[str]] = {}
    stack = list(reversed(item.items()))
    while stack:
        key, value = stack.pop()
        if isinstance(value, dict):
            stack += [(f"{key}.{inner}", each) for inner, each in reversed(value.items())]
        elif isinstance(value, list | tuple):
            stack += [(key, each) for each in reversed(value)]
            if not value:
                found.setdefault(key, [])
        else:
            found.setdefault(key, []).append(cell_text(value))
    return found


def _has_list(value: Any, key: str) -> bool:
    """Say whether the way to a dotted name leads through an array."""
    for part in [key] if key in value else key.split("."):
        value = value.get(part) if isinstance(value, dict) else value
    return isinstance(value, list)


def _joined(item: dict[str, Any]) -> dict[str, Any]:
    """Return an object with one plain value for each dotted name."""
    if {dict, list}.isdisjoint(map(type, item.values())):
        return item
    return {key: ", ".join(values) for key, values in _flatten(item).items() if values}


def json_records(lines: Iterator[str], source: Source) -> Iterator[Record]:
    """Return the records of a file of JSON."""
    return object_records(_items(lines, source), source)


def object_records(items: Iterator[Item], source: Source) -> Iterator[Record]:
    """Yield a record for each object. Its keys are chosen as the columns of a table are."""
    name = source.name
    options = replace(source.options, header_row=-1)  # the keys stand in a row of that number

    def judge(sample: list[Item]) -> Layout:
        flat = [_joined(item) for _, item in sample]
        keys = list(dict.fromkeys(chain.from_iterable(flat)))
        if len(keys) > MAX_KEYS:  # keys that are data, as in word counts, make no columns
            counts = Counter(chain.from_iterable(flat))
            common = {key for key, _ in counts.most_common(MAX_KEYS)}
            common.update(map(str, options.carried_columns))
            keys = [key for key in keys if key in common or any(named_columns([key], options))]
        rows = [
            (number, [cell_text(item.get(key)) for key in keys])
            for (number, _), item in zip(sample, flat, strict=True)
        ]
        if not keys:
            raise ValueError(f"{name} holds no rows of data")
        return find_layout([(-1, keys), *rows], options, name, labels=source.labels)

    def cell(item: dict[str, Any], at: int, layout: Layout, number: int) -> str:
        if isinstance(value := item.get(key := layout.header[at]), str | int | float):
            return cell_text(value)
        roots = {root: value for root, value in item.items() if key.startswith(root)}
        if (values := _flatten(roots).get(key)) is None or values == [""]:
            return ""
        if at in layout.texts and len(values) > 1:
            raise ValueError(
                f"{name}: {key!r} in row {number} must be one string or number, but has several "
                f"values, {values!r:.60}; join them"
            )
        is_list = len(values) > 1 or (
            at in layout.labels and layout.is_multi_label and _has_list(item, key)
        )
        return listing(values) if is_list else "".join(values)

    head, layout = lay_out(items, judge, source)
    if layout is None:
        return
    keys, used, n_roles = layout.header, layout.used, 1 + source.labels
    seen, named = set().union(*(item for _, item in head)), named_columns(keys, options)[:n_roles]
    for number, item in chain(head, items):
        if not seen.issuperset(item):
            new = [key for key in item if key not in seen]
            if named_columns(keys + new, options)[:n_roles] != named:
                raise ValueError(
                    f"{name}: row {number} brings the keys {new}, which the rows above it lack; "
                    "give every row the same keys, or choose with --text-column and --label-column"
                )
            seen.update(new)
        yield layout.record(number, {at: cell(item, at, layout, number) for at in used})
