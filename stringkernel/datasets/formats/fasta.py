"""Sequences in FASTA format."""

import re
from collections.abc import Iterator
from itertools import chain

from stringkernel.datasets.tables import Record

_COMMENT = re.compile(r"(^|\s)([#;]|//).*")


def _join(lines: list[str]) -> str:
    """Join a sequence's lines without the numbers of positions, unless it is all digits."""
    parts = " ".join(lines).split()
    return "".join([part for part in parts if not part.isdecimal()] or parts)


def fasta_records(lines: Iterator[str], name: str) -> Iterator[Record]:
    """Yield each sequence, with its header as the label."""
    start, label = None, ""
    parts: list[str] = []
    for number, line in enumerate(chain(lines, ">"), 1):
        if (line := line.strip()).startswith(">"):
            if start is not None:
                yield start, _join(parts), label
            start, label, parts = number, line[1:], []
        elif line.isalpha() or (line := _COMMENT.sub("", line)):
            if start is None:
                raise ValueError(f"{name}: row {number} comes before any FASTA header (>label)")
            parts.append(line)
