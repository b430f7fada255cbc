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
from stringkernel.datasets.formats.lines import fasttext_records, line_records
from stringkernel.datasets.formats.mhtml import mhtml_page
from stringkernel.datasets.formats.parquet import parquet_records
from stringkernel.datasets.formats.warc import warc_records
from stringkernel.datasets.formats.workbooks import workbook_records
from stringkernel.datasets.layout import Record
from stringkernel.datasets.options import FORMATS, format_of
from stringkernel.datasets.streams import STANDARD_INPUT, open_bytes
from stringkernel.datasets.tables import Source


def _check_has_columns(kind: str, source: Source) -> None:
    if kind not in ("csv", "tsv", "xlsx", "jsonl", "parquet") and (
        wanted := source.options.carried_columns
    ):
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
    if source.options.format is None:
        evident = signatures.evident_format(head)
        if evident != "fasttext" or not source.options.text_columns:  # else it is a table
            kind = evident or kind
    if kind not in ("xlsx", "warc"):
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


def _text_records(
    lines: Iterator[str], kind: str, source: Source, is_file: bool
) -> Iterator[Record]:
    """Return the records of a text file. In a folder, a plain one is one text."""
    options = source.options
    if options.format is None and kind == "lines":
        if source.folder_label is not None:
            kind = "document"
        else:
            sample = first_lines(lines) if is_file else []
            lines = chain(sample, lines)
            if options.delimiter or options.text_columns or _is_tabbed(sample):
                kind = "tsv"
    _check_has_columns(kind, source)
    if kind == "document":
        return iter([Record(None, "".join(lines))])
    if kind == "lines":
        return line_records(lines)
    if kind == "fasttext":
        return fasttext_records(lines, options.target)
    if kind == "fasta":
        return fasta_records(lines, source)
    if kind == "jsonl":
        return json_records(lines, source)
    return delimited_records(lines, source, tabs=kind == "tsv")


def file_records(path: Path, source: Source, decoder: decoding.Decoder) -> Iterator[Record]:
    """Yield a file's records."""
    name, is_file = source.name, path != STANDARD_INPUT and path.is_file()
    is_crawl = (source.options.format or format_of(path)) == "warc"  # it unpacks itself
    with open_bytes(path, unpack=not is_crawl) as binary:
        kind = _find_format(path, signatures.first_bytes(binary), source)
        if kind != "lines":
            _check_has_columns(kind, source)
        if is_file and source.is_streamed:
            source.is_streamed = binary.seek(0, os.SEEK_END) > decoding.MAX_WHOLE_BYTES
            binary.seek(0)
        if kind == "xlsx":
            yield from workbook_records(path, binary.read(), source)
        elif kind == "parquet":
            yield from parquet_records(binary, source)
        elif kind == "warc":
            yield from warc_records(binary, source, decoder)
        elif kind == "html":
            yield Record(None, decoder.read_page(binary, name), is_html=True)
        elif kind == "mhtml":
            yield Record(None, mhtml_page(binary, name, decoder), is_html=True)
        else:
            is_streamed = source.is_streamed
            with decoder.open(binary, name, is_pipe=not is_file, is_streamed=is_streamed) as stream:
                start = stream.readlines(1000 if is_file else 1)
                signatures.refuse_control_characters(name, "".join(start)[:1000])
                first = filter(None, (line.removeprefix("\ufeff") for line in start))
                yield from _text_records(chain(first, stream), kind, source, is_file)
