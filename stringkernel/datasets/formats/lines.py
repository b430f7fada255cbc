"""A text on each line, plain or with labels as fastText has them."""

import re
from collections.abc import Iterator

from stringkernel.datasets.layout import Record
from stringkernel.datasets.options import Target
from stringkernel.datasets.targets import listing

_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


def line_records(lines: Iterator[str]) -> Iterator[Record]:
    """Yield every line up to the last with a text, so that results line up with the input."""
    last = 0
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            for blank in range(last + 1, number):
                yield Record(blank, "")
            yield Record(number, line)
            last = number


def fasttext_records(lines: Iterator[str], target: Target) -> Iterator[Record]:
    """Yield every line without its words that start with "__label__", which are its labels."""
    for number, line, *_ in line_records(lines):
        labels = _LABEL.findall(line)
        is_list = len(labels) > 1 or (labels and target == "labels")
        yield Record(number, _LABEL.sub("", line), listing(labels) if is_list else "".join(labels))
