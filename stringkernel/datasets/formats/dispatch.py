"""Read one file of any format as records."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from stringkernel.datasets import decoding
from stringkernel.datasets.formats import signatures
from stringkernel.datasets.formats.delimited import delimited_records, first_lines
from stringkernel.datasets.formats.fasta import fasta_records
from stringkernel.datasets.formats.json_lines import json_records
from stringkernel.datasets.formats.pages import main_text
from stringkernel.datasets.formats.workbooks import workbook_records
from stringkernel.datasets.layout import Record
from stringkernel.datasets.options import FORMATS, format_of
from stringkernel.datasets.streams import STANDARD_INPUT, open_bytes
from stringkernel.datasets.tables import Source


def _line_records(lines: Iterator[str]) -> Iterator[Record]:
    """Yield every line up to the last with a text, so that results line up with the input."""
    last = 0
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            for blank in range(last + 1, number):
                yield Record(blank, "")
            yield Record(number, line)
            last = number


def _check_has_columns(kind: str, source: Source) -> None:
    if kind not in ("csv", "tsv", "jsonl") and (wanted := source.options.carried_columns):
        raise ValueError(
            f"{source.name} is not a table, so it has no column {wanted[0]!r}; --keep-column and "
            "--group-column need CSV, a workbook, JSON Lines or Parquet"
        )


def _is_tabbed(head: list[str]) -> bool:
    """Say whether plain text is a table, as Excel's "Unicode text" and many corpora are."""
    rows = [line for line in head if line.strip()]
    return len(rows) > 1 and 2 * sum("\t" in row.strip() for row in rows) > len(rows)


def _find_format(path: Path, head: bytes, source: Source) -> str:
    """Return the format that was asked for, or else the one that the name and the start bear."""
    name, kind = source.name, source.options.format or format_of(path)
    if kind != "xlsx":
        signatures.refuse_binary_formats(name, head)
    if source.options.format is None and kind in (None, "lines", "csv", "tsv"):
        if not signatures.is_page(head):
            signatures.refuse_text_formats(name, head)
        elif kind in (None, "lines"):
            return "html"
        else:
            raise ValueError(f"{name} is a web page; give --input-format html, or {kind} if not")
    if kind is None:
        raise ValueError(
            f"{name} has an unknown extension; if it is one of {', '.join(FORMATS)}, "
            "say which with --input-format"
        )
    return kind


def file_records(
    path: Path, source: Source, decoder: decoding.Decoder, *, is_in_folder: bool
) -> Iterator[Record]:
    """Yield a file's records. In a folder, a plain text file is one text."""
    name, options = source.name, source.options
    is_file = path != STANDARD_INPUT and path.is_file()
    with open_bytes(path) as binary:
        head = signatures.first_bytes(binary)
        kind = _find_format(path, head, source)
        if kind == "xlsx":
            yield from workbook_records(path, binary.read(), source)
            return
        if kind == "html":
            _check_has_columns(kind, source)
            yield Record(None, main_text(decoder.read_page(binary, name)))
            return
        if is_file and source.is_streamed:
            source.is_streamed = binary.seek(0, os.SEEK_END) > decoding.MAX_WHOLE_BYTES
            binary.seek(0)
        with decoder.open(
            binary, name, is_pipe=not is_file, is_streamed=source.is_streamed
        ) as stream:
            start = stream.readlines(1000 if is_file else 1)
            signatures.refuse_control_characters(name, "".join(start)[:1000])
            first = filter(None, (line.removeprefix("\ufeff") for line in start))
            lines: Iterator[str] = chain(first, stream)
            if options.format is None and kind == "lines":
                sample = first_lines(lines) if is_file and not is_in_folder else []
                lines = chain(sample, lines)
                if is_in_folder:
                    kind = "document"
                elif options.delimiter or options.text_columns or _is_tabbed(sample):
                    kind = "tsv"
            _check_has_columns(kind, source)
            if kind == "document":
                yield Record(None, "".join(lines))
            elif kind == "lines":
                yield from _line_records(lines)
            elif kind == "fasta":
                yield from fasta_records(lines, source)
            elif kind == "jsonl":
                yield from json_records(lines, source)
            else:
                yield from delimited_records(lines, source, tabs=kind == "tsv")
