"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from stringkernel.datasets.column_names import is_suggested
from stringkernel.datasets.columns import Row
from stringkernel.datasets.layout import Record
from stringkernel.datasets.tables import Source, table_records
from stringkernel.runtime.extras import require
from stringkernel.text.inputs import MAX_SYMBOLS

DELIMITERS = "\t,;|"
HEAD_CHARACTERS = 1 << 18
SAMPLE_CHARACTERS = 1 << 14

# A whole quoted cell, or one that the end of the sample cuts short.
_QUOTED = re.compile(r'(?<![^\t,;|\n])( ?)"[^"]*(?:""[^"]*)*(?:"(?![^\t,;|\n])|\Z)')
_CELL = "QuotedCell"  # what stands for one in an outline of the file


def first_lines(lines: Iterator[str]) -> list[str]:
    """Take enough lines to judge a file by."""
    head, size = [], 0
    for line in lines:
        head.append(line)
        if (size := size + len(line)) > HEAD_CHARACTERS:
            break
    return head


def _find_delimiter(outline: str) -> str:
    sample = outline[:SAMPLE_CHARACTERS].replace("\0", " ")  # CleverCSV refuses NUL
    dialect = require("clevercsv", "io").Detector().detect(sample, list(DELIMITERS))
    return (dialect and dialect.delimiter) or ","


def _holds_rows(cells: list[str]) -> bool:
    """Say whether the lines of one tab-separated row would each be a full row without quoting."""
    lines = [line.split("\t") for line in "\t".join(cells).split("\n") if line]
    is_even = all(len(line) == len(lines[0]) and all(line) for line in lines)
    return is_even and len(lines) > 1 and len(lines[0]) > 1


def _numbered(reader: Any, name: str, *, doubt_quotes: bool, has_escapes: bool) -> Iterator[Row]:
    line = 0
    try:
        for cells in reader:
            if doubt_quotes and reader.line_num > line + 1 and _holds_rows(cells):
                raise ValueError(
                    f"{name}: quotes join rows {line + 1} to {reader.line_num} into one; give "
                    "--no-quotes if they are ordinary characters, or --quotes if that is meant"
                )
            yield line + 1, cells
            line = reader.line_num
    except csv.Error as error:
        advice = (
            'it has quotes written as \\", but CSV doubles them: replace each \\" with ""'
            if has_escapes
            else "close its quotes and double those inside a text, or give --no-quotes if quotes "
            "are ordinary characters in this file"
        )
        raise ValueError(f"{name}: cannot read row {line + 1} ({error}); {advice}") from None


def delimited_records(lines: Iterator[str], source: Source, *, tabs: bool) -> Iterator[Record]:
    """Return the records of a table. A row's number is that of its first line.

    With ``tabs``, the format is tab-separated, so other delimiters matter only if it has no tab.
    """
    head, options = first_lines(lines), source.options
    delimiter = options.delimiter
    if head and (declared := re.fullmatch(r"sep=(.)\n", head[0])):  # a hint meant for Excel
        head[0], delimiter = "\n", delimiter or declared[1]
    # Our own tables are read as they were written, whatever the user's files need.
    if head and (ours := re.match(r"source([,;\t])label\1", head[0])):
        delimiter = ours[1]
        if is_suggested(head[0].split(delimiter)):
            options = replace(options, quotes=True)
    # In full, a few long articles would fill the sample that the delimiter is judged by.
    outline = _QUOTED.sub(rf"\1{_CELL}", "".join(head))
    delimiter = delimiter or ("\t" if tabs and "\t" in outline else _find_delimiter(outline))
    # Tab-separated files are often written without any quoting, which stray quotes give away.
    is_bare = delimiter == "\t" and '"' in outline
    quotes = not is_bare if options.quotes is None else options.quotes
    csv.field_size_limit(max(csv.field_size_limit(), MAX_SYMBOLS))
    reader = csv.reader(
        chain(head, lines),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=f"{delimiter} {_CELL}" in outline,
        strict=True,
    )
    rows = _numbered(
        reader,
        source.name,
        doubt_quotes=delimiter == "\t" and options.quotes is None,
        has_escapes='\\"' in "".join(head),
    )
    return table_records(rows, source, delimiter)
