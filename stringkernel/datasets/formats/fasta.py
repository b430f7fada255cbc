"""Sequences in FASTA format."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from stringkernel.datasets.columns import SAMPLE_ROWS
from stringkernel.datasets.dataset import Dataset
from stringkernel.datasets.layout import Record
from stringkernel.datasets.options import format_of
from stringkernel.datasets.streams import warn
from stringkernel.datasets.tables import Source

MIN_IDS = 3  # fewer headers that all differ may as well be classes
MIN_REPEATED_IDS = 5  # the same, for headers that occur about twice each

_COMMENT = re.compile(r"(^|\s)([#;]|//).*")


def _join(lines: list[str]) -> str:
    """Join a sequence's lines without the numbers of positions, unless it is all digits."""
    if (whole := "".join(lines)).isalpha():
        return whole
    parts = " ".join(_COMMENT.sub("", line) for line in lines).split()
    return "".join([part for part in parts if not part.isdecimal()] or parts)


def _entries(lines: Iterator[str], name: str) -> Iterator[tuple[int, str, str]]:
    """Yield the row, the header and the letters of each sequence."""
    start, header = 0, ""
    parts: list[str] = []
    for number, line in enumerate(map(str.strip, chain(lines, ">")), 1):
        if line[:1] == ">":
            if start:
                yield start, header, _join(parts)
            start, header, parts = number, line[1:], []
        elif start:
            parts.append(line)
        elif _COMMENT.sub("", line):
            raise ValueError(f"{name}: row {number} comes before any FASTA header (>label)")


def _stem(name: str) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", name)).stem


def _are_ids(headers: list[str], is_one_of_several: bool) -> bool:
    """Say whether headers name their sequences, though some may be there twice."""
    counts = list(Counter(headers).values())
    if is_one_of_several and len(counts) >= MIN_REPEATED_IDS and len(headers) < 3 * len(counts):
        return True
    n_single = counts.count(1)
    return n_single == len(headers) or 2 * n_single > len(headers) > 20


def fasta_records(lines: Iterator[str], source: Source) -> Iterator[Record]:
    """Yield each sequence. Its label is its header or, if that is an ID, the file's stem."""
    entries = _entries(lines, source.name)
    head = list(islice(entries, None if source.labels and not source.is_streamed else SAMPLE_ROWS))
    has_ids = _are_ids([header for _, header, _ in head], source.is_one_of_several)
    has_classes, stem = source.labels and (not has_ids or len(head) < MIN_IDS), ""
    if source.labels and not has_classes:
        if source.is_one_of_several:
            stem = _stem(source.name)
        else:
            warn(
                f"{source.name}: its headers, such as {head[0][1]!r:.40}, occur only once, so they "
                "are not labels; give a file for each class, as in pos.fa neg.fa, or make each "
                "header just the class, as in >positive"
            )
    for number, header, sequence in chain(head, entries):
        id = header and header.split(None, 1)[0]
        yield Record(
            None if has_ids and id else number, sequence, header if has_classes else stem, id
        )


def label_small_files(data: Dataset) -> None:
    """Where a file of identifiers is a class, make one of each file with too few to tell."""
    sizes = Counter(data.files)
    stems = {file: _stem(file) for file in sizes if format_of(Path(file)) == "fasta"}
    rows = zip(data.files, data.numbers, strict=True)
    if any(number is None and file in stems and sizes[file] >= MIN_IDS for file, number in rows):
        counts = Counter(data.labels)
        for row, file in enumerate(data.files):
            if file in stems and sizes[file] < MIN_IDS and counts[data.labels[row]] == 1:
                data.labels[row] = stems[file]
