"""Texts and labels from tables, sequence files, pages and folders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from pathlib import Path
from typing import Any, TypeAlias

from stringkernel.datasets.decoding import Decoder
from stringkernel.datasets.folders import find_documents
from stringkernel.datasets.formats.dispatch import file_records
from stringkernel.datasets.labels import find_combination, merge_spellings, tidy_label
from stringkernel.datasets.options import ReadOptions
from stringkernel.datasets.repairs import repair, repair_all
from stringkernel.datasets.streams import name_of, warn
from stringkernel.datasets.tables import Source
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
    text_column: str = ""  # the names of the columns in the first table, if it has any
    label_column: str = ""

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def sources(self) -> list[str]:
        """Where each row came from, as "page.html" or "table.csv:12"."""
        places = zip(self.files, self.numbers, strict=True)
        return [file if number is None else f"{file}:{number}" for file, number in places]

    def select(self, keep: Sequence[object]) -> "Dataset":
        """Return the rows for which ``keep`` is true."""
        parts = ("texts", "labels", "files", "numbers")
        kept: dict[str, Any] = {part: list(compress(getattr(self, part), keep)) for part in parts}
        return replace(self, **kept)

    def name_rows(self, chosen: Sequence[object], max_named: int = 5) -> str:
        """Name, for a message, the rows for which ``chosen`` is true."""
        sources = self.select(chosen).sources
        more = f" and {len(sources) - max_named:,} more" * (len(sources) > max_named)
        return ", ".join(sources[:max_named]) + more

    def warn_of_blanks(self, part: str, outcome: str = "") -> None:
        """Name the rows that lack one of the "texts" or "labels", and say what becomes of them."""
        if not all(values := getattr(self, part)):
            warn(f"no {part[:-1]} in {self.name_rows([not value for value in values])}{outcome}")

    def complete(self) -> "Dataset":
        """Return the rows with a text and, if any has one, a label; warn of the others."""
        if not any(self.texts):
            raise ValueError(f"found no text in {self.files[0]}; see `stringkernel extract`")
        data = self
        for part in ("texts", "labels"):
            if any(values := getattr(data, part)) and not all(values):
                data.warn_of_blanks(part, "; left out")
                data = data.select(values)
        if several := find_combination(data.labels):
            raise ValueError(
                f"{data.sources[data.labels.index(several)]} has several labels, {several!r:.60}, "
                "but a text can have just one class; keep one label for each text, or train a "
                "yes-or-no model for each label. If it is one class, rename it"
            )
        return data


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
    tidy = {label: tidy_label(repair(label, markup=True)) for label in set(batch.labels)}
    batch.labels = list(map(tidy.__getitem__, batch.labels))
    batch.texts = [nfc(text.strip()) for text in batch.texts]
    return batch


def _batches(
    paths: Paths, options: ReadOptions, labels: bool, max_rows: int | None
) -> Iterator[Dataset]:
    """Yield batches of at most ``max_rows`` rows, or with None one batch of everything."""
    files, decoder = list(_files(paths, labels)), Decoder(options.encoding)
    batch, size, empty = Dataset(), 0, []
    for path, folder_label in files if max_rows else _with_progress(files):
        name, is_empty = name_of(path), True
        source = Source(name, options, labels, is_streamed=bool(max_rows))
        records = file_records(path, source, decoder, is_in_folder=folder_label is not None)
        for number, text, label in records:
            batch.texts.append(text)
            batch.labels.append(label or folder_label or "")
            batch.files.append(name)
            batch.numbers.append(number)
            is_empty = False
            if max_rows and (
                (size := size + len(text)) >= BATCH_CHARACTERS or len(batch) == max_rows
            ):
                yield _finish(batch, options)
                batch, size = Dataset(), 0
        if is_empty:
            empty.append(name)
        elif (layout := source.layout) and not batch.text_column:
            batch.text_column, batch.label_column = map(layout.name_of, (layout.text, layout.label))
    decoder.report_the_rest()
    if len(empty) == len(files):
        raise ValueError(f"{empty[0]} holds no rows of data")
    for name in empty:
        warn(f"{name} holds no rows of data")
    if batch:
        yield _finish(batch, options)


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
    return _batches(path, options, labels, batch_rows)


def read_rows(path: Paths, options: ReadOptions, *, labels: bool = True) -> Dataset:
    """Return every row, blank texts included, with where it came from."""
    (data,) = _batches(path, options, labels, None)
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
