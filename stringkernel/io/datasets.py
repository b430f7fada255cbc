"""Texts and labels from tables, sequence files, pages and folders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any, TypeAlias

from stringkernel.io.folders import find_documents
from stringkernel.io.formats import file_records
from stringkernel.io.labels import merge_spellings, tidy_label
from stringkernel.io.options import ReadOptions, format_of
from stringkernel.io.streams import Decoder, name_of, warn
from stringkernel.runtime.progress import progress
from stringkernel.text.inputs import MAX_SYMBOLS
from stringkernel.text.normal_forms import nfc

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

BATCH_ROWS = 10_000
BATCH_CHARACTERS = 1_000_000


@dataclass
class Dataset:
    """Rows as they were read. A missing text or label is "", and a whole file has no number."""

    texts: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    numbers: list[int | None] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def sources(self) -> list[str]:
        """Where each row came from, as "page.html" or "table.csv:12"."""
        places = zip(self.files, self.numbers, strict=True)
        return [file if number is None else f"{file}:{number}" for file, number in places]

    def select(self, keep: Sequence[object]) -> "Dataset":
        """Return the rows for which ``keep`` is true."""
        return Dataset(*(list(compress(column, keep)) for column in vars(self).values()))

    def warn_of_blanks(self, part: str, outcome: str = "", most: int = 5) -> None:
        """Name the rows that lack one of the "texts" or "labels", and say what becomes of them."""
        if not all(values := getattr(self, part)):
            blank = self.select([not value for value in values]).sources
            more = f" and {len(blank) - most:,} more" * (len(blank) > most)
            warn(f"no {part[:-1]} in {', '.join(blank[:most])}{more}{outcome}")

    def complete(self) -> "Dataset":
        """Return the rows with a text and, if any has one, a label; warn of the others."""
        if not any(self.texts):
            raise ValueError(f"found no text in {self.files[0]}; see `stringkernel extract`")
        data = self
        for part in ("texts", "labels"):
            if any(values := getattr(data, part)) and not all(values):
                data.warn_of_blanks(part, "; left out")
                data = data.select(values)
        return data


def _as_list(paths: Paths) -> list[Path]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not listed:
        raise ValueError("name at least one file or folder to read")
    return [Path(path).expanduser() for path in listed]


def _files(paths: list[Path], options: ReadOptions) -> Iterator[tuple[Path, str | None, str]]:
    """Yield each file to read, its format if that is settled, and its folder's label."""
    for path in paths:
        if path.is_dir():
            for file, label in find_documents(path, is_one_of_several=len(paths) > 1):
                usual = "html" if format_of(file) == "html" else "document"
                yield file, options.format or usual, label
        else:
            yield path, options.format, ""


def _finish(batch: Dataset) -> Dataset:
    """Check and tidy the rows as they came from their files."""
    if len(longest := max(batch.texts, key=len)) > MAX_SYMBOLS:
        raise ValueError(
            f"{batch.sources[batch.texts.index(longest)]} has a text of {len(longest):,} "
            f"characters, but the limit is {MAX_SYMBOLS:,}; split it"
        )
    tidy = {label: tidy_label(label) for label in set(batch.labels)}
    batch.labels = list(map(tidy.__getitem__, batch.labels))
    batch.texts = [nfc(text.strip()) for text in batch.texts]
    return batch


def _batches(
    paths: list[Path], options: ReadOptions, labels: bool, max_rows: int | None
) -> Iterator[Dataset]:
    """Yield batches of at most ``max_rows`` rows, or with None one batch of everything."""
    files = list(_files(paths, options))
    decoder = Decoder(options.encoding, whole=max_rows is None)
    batch, size, empty = Dataset(), 0, []
    for path, format, folder_label in files if max_rows else _with_progress(files):
        name, is_empty = name_of(path), True
        for number, text, label in file_records(path, format, options, decoder, labels=labels):
            batch.texts.append(text)
            batch.labels.append(label or folder_label)
            batch.files.append(name)
            batch.numbers.append(number)
            is_empty = False
            if max_rows and (
                (size := size + len(text)) >= BATCH_CHARACTERS or len(batch) == max_rows
            ):
                yield _finish(batch)
                batch, size = Dataset(), 0
        if is_empty:
            empty.append(name)
    decoder.report_the_rest()
    if len(empty) == len(files):
        raise ValueError(f"{empty[0]} holds no rows of data")
    for name in empty:
        warn(f"{name} holds no rows of data")
    if batch:
        yield _finish(batch)


def _with_progress(files: list[Any]) -> Iterator[Any]:
    with progress("reading", len(files)) as advance:
        for file in files:
            yield file
            advance(1)


def stream_rows(
    path: Paths, options: ReadOptions, *, batch_rows: int = BATCH_ROWS, labels: bool = False
) -> Iterator[Dataset]:
    """Yield every row, blank texts included, in batches of bounded size.

    Label columns are sought only with ``labels``, so doubt about them cannot stop a prediction.
    """
    return _batches(_as_list(path), options, labels, batch_rows)


def read_rows(path: Paths, options: ReadOptions, *, labels: bool = True) -> Dataset:
    """Return every row, blank texts included, with where it came from."""
    (data,) = _batches(_as_list(path), options, labels, None)
    data.labels = merge_spellings(data.labels)
    return data


def read_dataset(
    path: Paths,
    *,
    format: str | None = None,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quotes: bool | None = None,
) -> tuple[list[str], list[str] | None]:
    """Read texts and their labels from files or folders. It needs the ``io`` extra.

    Rows without a text, or without a label where others have one, are left out and named in a
    warning. Messages spell these parameters as the command line does: ``--text-column``.

    Parameters
    ----------
    path : path or list of paths
        CSV, TSV, a workbook, JSON Lines, FASTA, plain lines or a web page, gzipped or not; or a
        folder of .txt and .html files, with a subfolder for each class.
    format : {"csv", "tsv", "xlsx", "jsonl", "fasta", "html", "lines", "document"}, optional
        By default, what the file's extension says. A "document" is one text.
    text_column, label_column : str or int, optional
        A name, or a number counted from 1. By default, the column with a usual name, or else the
        only one of the right shape.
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
    labels : list of str, or None
        None if the data has no labels.
    """
    options = ReadOptions(
        format, text_column, label_column, header_row, sheet, encoding, delimiter, quotes
    )
    data = read_rows(path, options).complete()
    return data.texts, data.labels if any(data.labels) else None
