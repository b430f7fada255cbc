"""LIBSVM's text format for a precomputed kernel."""

import re
from collections.abc import Sequence
from itertools import count
from typing import Any, TextIO

from numpy.typing import NDArray

MAX_CLASS = 2**31 - 1  # LIBSVM casts a class to a C int
_NUMBER = re.compile(r"[-+]?([0-9]{1,99}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


def _keeps_numbers(labels: Sequence[str]) -> bool:
    """Say whether labels are numbers that LIBSVM tells apart, or the targets of a regression."""
    names = set(labels)
    if not all(map(_NUMBER.fullmatch, names)):
        return False
    classes = {int(float(name)) for name in names}
    are_apart = len(classes) == len(names) and all(abs(each) <= MAX_CLASS for each in classes)
    return are_apart or 2 * len(names) > len(labels)


def number_labels(training: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """Return the number to write for each label: its own where that is safe, else 1, 2, ...

    The training labels alone decide, so that a test file agrees. Any other label gets a number
    that no class has, and for a missing one that is 0 if it can be.
    """
    known = [label for label in training if label] or [label for label in others if label]
    if _keeps_numbers(known):
        numbers = {name: name for name in [*known, *others] if _NUMBER.fullmatch(name)}
    else:
        numbers = {name: str(k) for k, name in enumerate(sorted(set(known)), 1)}
    taken = set(map(float, numbers.values()))
    if 0 not in taken:
        numbers[""] = "0"
    free = (str(k) for k in count(1) if k not in taken)
    unknown = [name for name in [*sorted(set(others) - {""}), ""] if name not in numbers]
    return numbers | dict(zip(unknown, free, strict=False))


def write_precomputed(stream: TextIO, matrix: NDArray[Any], targets: Sequence[str]) -> None:
    """Write ``target 0:row 1:k(x, x₁) 2:k(x, x₂) ...`` for each row, counting from 1."""
    value = "%.9g" if matrix.itemsize == 4 else "%r"  # enough digits to read back the same
    line = "".join(f" {column}:{value}" for column in range(1, matrix.shape[1] + 1)) + "\n"
    for number, (target, row) in enumerate(zip(targets, matrix, strict=True), 1):
        stream.write(f"{target} 0:{number}" + line % tuple(row.tolist()))
