"""Texts and labels from tables, sequence files, pages and folders."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, TypeAlias, overload

from stringkernel.datasets.column_names import is_suggested
from stringkernel.datasets.dataset import Dataset
from stringkernel.datasets.decoding import Decoder
from stringkernel.datasets.extraction import Entry, with_main_texts
from stringkernel.datasets.folders import find_documents
from stringkernel.datasets.formats.dispatch import file_records
from stringkernel.datasets.formats.fasta import label_small_files
from stringkernel.datasets.labels import merge_spellings, tidy_cell
from stringkernel.datasets.layout import Layout
from stringkernel.datasets.options import Column, ReadOptions, format_of
from stringkernel.datasets.repairs import repair, repair_all
from stringkernel.datasets.streams import STANDARD_INPUT, name_of, warn
from stringkernel.datasets.tables import Source
from stringkernel.runtime.progress import clear_bars, progress
from stringkernel.text.inputs import MAX_SYMBOLS
from stringkernel.text.normal_forms import nfc

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Columns: TypeAlias = Column | Iterable[Column]

BATCH_ROWS = 10_000
BATCH_CHARACTERS = 1_000_000


def _files(paths: Paths, labels: bool) -> Iterator[tuple[Path, str | None]]:
    """Yield each file to read, and its label if it was found in a folder."""
    if not (listed := [paths] if isinstance(paths, str | os.PathLike) else list(paths)):
        raise ValueError("name at least one file or folder to read")
    is_alone = len(listed) == 1
    for path in (Path(each).expanduser() for each in listed):
        if path.is_dir():
            yield from find_documents(
                path, is_one_of_several=not is_alone, needs_classes=labels and is_alone
            )
        else:
            yield path, None


def _repair(batch: Dataset, options: ReadOptions) -> None:
    """Repair the texts that exports have damaged, and name them and those past repair."""
    given = batch.texts
    batch.texts = repair_all(given, markup=options.format not in ("lines", "document"))
    if batch.texts != given:
        changed = list(map(str.__ne__, given, batch.texts))
        warn(f"turned mojibake or HTML into plain text in {batch.name_rows(changed)}")
    if any("\ufffd" in value for value in chain(batch.texts, set(batch.labels))):
        damaged = ["\ufffd" in x + y for x, y in zip(batch.texts, batch.labels, strict=True)]
        warn(f"damaged characters, read as \ufffd, in {batch.name_rows(damaged)}")


def _finish(batch: Dataset, options: ReadOptions) -> Dataset:
    """Check and tidy the rows as they came from their files."""
    if len(longest := max(batch.texts, key=len)) > MAX_SYMBOLS:
        raise ValueError(
            f"{batch.sources[batch.texts.index(longest)]} has a text of {len(longest):,} "
            f"characters, but the limit is {MAX_SYMBOLS:,}; split it"
        )
    _repair(batch, options)
    batch.target = options.target
    if options.group_column is None:
        batch.groups = None
    else:  # a row without a group is a group of its own
        groups = zip(batch.groups or [], batch.sources, strict=True)
        batch.groups = [nfc(group.strip()) or source for group, source in groups]
    tidy = {cell: tidy_cell(repair(cell, markup=True), batch.target) for cell in set(batch.labels)}
    batch.labels = list(map(tidy.__getitem__, batch.labels))
    batch.texts = [nfc(text.strip()) for text in batch.texts]
    return batch


def _entries(
    files: list[tuple[Path, str | None]], blank: Source, advance: Callable[[float], object]
) -> Iterator[Entry]:
    """Yield the records of every file, and tell ``advance`` of the bytes that are read."""
    decoder, n_read = Decoder(blank.options.encoding), 0.0
    faults: list[str] = []  # of the files that gave no record

    def count(n_bytes: float) -> None:
        nonlocal n_read
        n_read += n_bytes
        advance(n_bytes)

    for path, folder_label in files:
        source = replace(blank, name=name_of(path), folder_label=folder_label, advance=count)
        records, n_read = file_records(path, source, decoder), 0
        try:
            first = next(records)
        except StopIteration:
            faults.append(f"{source.name} holds no rows of data")
        except ValueError as error:
            if folder_label is None or blank.options.carried_columns:
                raise
            faults.append(str(error))  # as of a PDF that a crawler saved under a page's name
        else:
            yield from zip(repeat(source), chain([first], records))
        advance(max(0, _size(path) - n_read))
    decoder.report_the_rest()
    if len(faults) == len(files):
        raise ValueError(faults[0])
    for fault in faults:
        warn(f"left out a file: {fault}")


def _size(path: Path) -> int:
    return path.stat().st_size if path != STANDARD_INPUT and path.is_file() else 0


def _note_columns(batch: Dataset, layout: Layout | None) -> None:
    if layout and not any(batch.text_columns) and not is_suggested(layout.header):
        batch.text_columns = list(map(layout.name_of, layout.texts))
        batch.label_columns = list(map(layout.name_of, layout.labels))


def _gather(entries: Iterator[Entry], max_rows: int | None) -> Dataset:
    """Take the next batch of rows, or with None all of them."""
    groups: list[str] = []
    batch, size, last = Dataset(groups=groups), 0, None
    for source, (number, text, label, id, kept, group, _) in islice(entries, max_rows):
        if source is not last:
            _note_columns(batch, (last := source).layout)
        batch.texts.append(text)
        batch.labels.append(label or source.folder_label or "")
        batch.files.append(source.name)
        batch.numbers.append(number)
        batch.ids.append(id)
        batch.kept.append(kept)
        groups.append(group)
        if max_rows and (size := size + len(text)) >= BATCH_CHARACTERS:
            break
    return batch


def _batches(
    paths: Paths, options: ReadOptions, labels: bool, max_rows: int | None
) -> Iterator[Dataset]:
    """Yield batches of at most ``max_rows`` rows, or with None one batch of everything."""
    files = list(_files(paths, labels))
    blank = Source("", options, labels, bool(max_rows), is_one_of_several=len(files) > 1)
    total = sum(_size(path) for path, _ in files)
    has_bar = total and (len(files) > 1 or (options.format or format_of(files[0][0])) == "warc")
    with (
        progress("reading", total) if has_bar else nullcontext(bool) as advance,
        closing(with_main_texts(_entries(files, blank, advance))) as entries,
    ):
        while batch := _gather(entries, max_rows):
            clear_bars()  # since the results may go to the same terminal
            yield _finish(batch, options)


def stream_rows(
    path: Paths, options: ReadOptions, *, batch_rows: int = BATCH_ROWS, labels: bool = False
) -> Iterator[Dataset]:
    """Yield every row, blank texts included, in batches of bounded size.

    Label columns are sought only with ``labels``, so doubt about them cannot stop a prediction.
    """
    return _batches(path, options, labels, batch_rows)


def read_rows(path: Paths, options: ReadOptions, *, labels: bool = True) -> Dataset:
    """Return every row, blank texts included, with where it came from."""
    (data,) = _batches(path, options, labels, None)
    if labels:
        label_small_files(data)
    data.relabel(merge_spellings)
    return data


def _listed(columns: Columns | None) -> list[Column]:
    return [] if columns is None else [columns] if isinstance(columns, Column) else list(columns)


@overload
def read_dataset(
    path: Paths, *, keep_column: None = None, **options: Any
) -> tuple[list[str], list[Any] | None]: ...
@overload
def read_dataset(
    path: Paths, *, keep_column: Columns, **options: Any
) -> tuple[list[str], list[Any] | None, dict[Column, list[str]]]: ...
def read_dataset(  # type: ignore[misc]
    path: Paths,
    *,
    format: str | None = None,
    text_column: Columns | None = None,
    label_column: Columns | None = None,
    keep_column: Columns | None = None,
    multi_label: bool = False,
    regression: bool = False,
    header_row: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quotes: bool | None = None,
) -> tuple[Any, ...]:
    """Read texts and their labels from files or folders. It needs the ``io`` extra.

    Rows without a text, or without a label where others have one, are left out and named in a
    warning. Messages spell these parameters as the command line does: ``--text-column``.

    Parameters
    ----------
    path : path or list of paths
        CSV, TSV, a workbook, JSON Lines, Parquet, FASTA, plain or fastText's lines, a web page or
        a WARC crawl, gzipped or not; or a folder of pages and texts, with a subfolder a class.
    format : str, optional
        "csv", "tsv", "xlsx", "jsonl", "parquet", "fasttext", "fasta", "html", "mhtml", "warc",
        "lines" or "document".
        By default, what the file's extension says. A "document" is one text.
    text_column, label_column : str, int or a list of them, optional
        A name, or a number counted from 1. By default, the column with a usual name, or else the
        only one of the right shape. Several text columns are joined by line breaks.
    keep_column : str, int or a list of them, optional
        Columns to return as they are, such as an ID or the ``groups`` of cross-validation.
    multi_label, regression : bool, default False
        Whether each text has a list of labels, or a number, in place of one label.
    header_row : int, optional
        The row of the column names, counted from 1, or 0 if there is none.
    sheet : str, optional
        The sheet of a workbook in which several hold a table.
    encoding, delimiter : str, optional
        What to use in place of the detected ones.
    quotes : bool, optional
        False if double quotes are ordinary characters in a delimited file.

    Returns
    -------
    texts : list of str
        In NFC, without white space at either end.
    labels : list, or None
        Strings, lists of strings or floats. None if the data has no labels.
    kept : dict
        Only with ``keep_column``: the cells of each of those columns, as strings.
    """
    if multi_label and regression:
        raise ValueError("give multi_label or regression, not both")
    options = ReadOptions(
        format,
        _listed(text_column),
        _listed(label_column),
        _listed(keep_column),
        "labels" if multi_label else "number" if regression else "class",
        header_row,
        sheet,
        encoding,
        delimiter,
        quotes,
    )
    data = read_rows(path, options).complete()
    read = data.texts, data.targets if any(data.labels) else None
    kept = {name: [row[at] for row in data.kept] for at, name in enumerate(options.kept_columns)}
    return read if keep_column is None else (*read, kept)
