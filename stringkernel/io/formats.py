"""Read one file of any format as records."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from stringkernel.io.delimited import delimited_records, first_lines
from stringkernel.io.json_lines import json_records
from stringkernel.io.options import FORMATS, ReadOptions, format_of
from stringkernel.io.pages import main_text
from stringkernel.io.streams import Decoder, name_of
from stringkernel.io.tables import Record
from stringkernel.io.workbooks import workbook_records


def _line_records(lines: Iterator[str]) -> Iterator[Record]:
    """Yield every line up to the last with a text, so that results line up with the input."""
    last = 0
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            for blank in range(last + 1, number):
                yield blank, "", ""
            yield number, line, ""
            last = number


def _fasta_records(lines: Iterator[str], name: str) -> Iterator[Record]:
    start, label = None, ""
    parts: list[str] = []
    for number, line in enumerate(chain(lines, ">"), 1):
        if line.startswith(">"):
            if start is not None:
                yield start, "".join(parts), label
            start, label, parts = number, line[1:], []
        elif line.strip() and not line.startswith(";"):
            if start is None:
                raise ValueError(f"{name}: row {number} comes before any FASTA header (>label)")
            parts += line.split()


def _is_tabbed(head: list[str]) -> bool:
    """Say whether plain text is a table, as Excel's "Unicode text" and many corpora are."""
    rows = [line for line in head if line.strip()]
    return len(rows) > 1 and 2 * sum("\t" in row.strip() for row in rows) > len(rows)


def file_records(
    path: Path, format: str | None, options: ReadOptions, decoder: Decoder, *, labels: bool
) -> Iterator[Record]:
    """Yield a file's records. ``format=None`` goes by its name."""
    name, kind = name_of(path), format or format_of(path)
    if kind is None:
        path.stat()  # a mistyped name is the likelier fault
        raise ValueError(
            f"{name} has an unknown extension; if it is one of {', '.join(FORMATS)}, "
            "say which with --input-format"
        )
    if kind == "xlsx":
        yield from workbook_records(path, options, labels=labels)
        return
    is_page = kind == "html"
    with decoder.open(path, is_html=is_page) as stream:
        first = stream.readline().removeprefix("\ufeff")
        if is_page or kind == "document":
            text = first + stream.read()
            yield None, main_text(text) if is_page else text, ""
            return
        lines: Iterator[str] = chain([first] if first else [], stream)
        if format is None and kind == "lines":
            head = first_lines(lines) if path.is_file() else []
            lines = chain(head, lines)
            if options.delimiter or options.text_column or _is_tabbed(head):
                kind = "tsv"
        if kind == "lines":
            yield from _line_records(lines)
        elif kind == "fasta":
            yield from _fasta_records(lines, name)
        elif kind == "jsonl":
            yield from json_records(lines, name, options, labels=labels)
        else:
            yield from delimited_records(lines, name, options, labels=labels, tabs=kind == "tsv")
