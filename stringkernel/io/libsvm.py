"""LIBSVM's text format for a precomputed kernel."""

import re
from collections.abc import Sequence
from typing import Any, TextIO

from numpy.typing import NDArray

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")


def number_labels(training: Sequence[str], others: Sequence[str]) -> dict[str, str]:
    """Return the number to write for each label: its own if all are numbers, else 1, 2, ...

    Training labels come first, sorted, so that a test file agrees. A missing label is 0.
    """
    classes = sorted(set(training) - {""}) + sorted(set(others) - {"", *training})
    is_numeric = all(map(_NUMBER.fullmatch, classes))
    return {"": "0"} | {name: name if is_numeric else str(k) for k, name in enumerate(classes, 1)}


def write_precomputed(stream: TextIO, matrix: NDArray[Any], targets: Sequence[str]) -> None:
    """Write ``target 0:row 1:k(x, x₁) 2:k(x, x₂) ...`` for each row, counting from 1."""
    value = "%.9g" if matrix.itemsize == 4 else "%r"  # enough digits to read back the same
    line = "".join(f" {column}:{value}" for column in range(1, matrix.shape[1] + 1)) + "\n"
    for number, (target, row) in enumerate(zip(targets, matrix, strict=True), 1):
        stream.write(f"{target} 0:{number}" + line % tuple(row.tolist()))
