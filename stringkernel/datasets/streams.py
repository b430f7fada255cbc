"""Open a file as bytes, through gzip where its name says so."""

import gzip
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import error as ZlibError

from stringkernel.runtime.files import check_unpacked, unpacked_limit

STANDARD_INPUT = Path("-")


class DataWarning(UserWarning):
    """Part of an input file was skipped, or was read in a way that the user should know of."""


def warn(message: str) -> None:
    """Tell the user something about their input."""
    warnings.warn(message, DataWarning, stacklevel=2)


def name_of(path: Path) -> str:
    """Return what messages and results call an input."""
    return "stdin" if path == STANDARD_INPUT else str(path)


@contextmanager
def open_bytes(path: Path, *, unpack: bool = True) -> Iterator[Any]:
    """Yield the unpacked bytes of a file, or standard input for the path "-"."""
    if path == STANDARD_INPUT:
        yield sys.stdin.buffer
    elif unpack and path.suffix.lower() == ".gz":
        with gzip.open(path) as stream:
            try:  # a first pass finds damage before any row is used
                check_unpacked(path, stream.seek(unpacked_limit(path) + 1))
            except (gzip.BadGzipFile, EOFError, ZlibError) as error:
                raise ValueError(f"{path} is damaged or is not gzip ({error})") from None
            stream.seek(0)
            yield stream
    else:
        with path.open("rb") as stream:
            yield stream
