"""Open a file as bytes or as text, through gzip where its name says so."""

import gzip
import io
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO
from zlib import error as ZlibError

from stringkernel.runtime.extras import require

STANDARD_INPUT = Path("-")
SAMPLE_BYTES = 1 << 20  # what a streamed file's encoding is judged by
# Windows-1252 files are often taken for these two, which lack its quotes and dashes.
LOOK_ALIKES = ["iso-8859-1", "iso8859-15"]

# A compressed file may unpack to this many bytes, or to this many times its size if that is more.
UNPACKED_BYTES = 256 << 20
UNPACKED_RATIO = 100


class DataWarning(UserWarning):
    """Part of an input file was skipped, or was read in a way that the user should know of."""


def warn(message: str) -> None:
    """Tell the user something about their input."""
    warnings.warn(message, DataWarning, stacklevel=2)


def name_of(path: Path) -> str:
    """Return what messages and results call an input."""
    return "stdin" if path == STANDARD_INPUT else str(path)


def unpacked_limit(path: Path) -> int:
    """Return how many bytes a compressed file may unpack to."""
    return max(UNPACKED_BYTES, UNPACKED_RATIO * path.stat().st_size)


def check_unpacked(path: Path, n_bytes: int) -> None:
    """Refuse a decompression bomb."""
    if n_bytes > unpacked_limit(path):
        raise ValueError(
            f"{path} unpacks to more than {UNPACKED_BYTES >> 20} MB and more than "
            f"{UNPACKED_RATIO} times its size, which is the limit for a compressed file"
        )


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Yield the unpacked bytes of a file, or standard input for the path "-"."""
    if path == STANDARD_INPUT:
        yield sys.stdin.buffer
    elif path.suffix.lower() == ".gz":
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


def _first_bytes(stream: Any) -> bytes:
    """Read a sample that ends between two characters, in UTF-8 as in UTF-16."""
    sample = bytearray(stream.read(SAMPLE_BYTES))
    while (len(sample) % 4 or not sample[-1:].isascii()) and (more := stream.read(1)):
        sample += more
    return bytes(sample)


class Decoder:
    """Opens the files of one data set as text, and reports those that are not UTF-8.

    Without ``encoding``, a file is judged by the ``whole`` of it or by its first lines, and a
    pipe is UTF-8.
    """

    def __init__(self, encoding: str | None, *, whole: bool) -> None:
        self.encoding, self.whole = encoding, whole
        self.found: Counter[str] = Counter()

    def _find_encoding(self, path: Path, stream: Any, is_html: bool) -> tuple[str, str]:
        """Return the encoding, and what to do with bytes that do not fit it."""
        sample = stream.read() if self.whole or is_html else _first_bytes(stream)
        stream.seek(0)
        decoded = require("bs4", "io").UnicodeDammit(
            sample or b" ", user_encodings=["utf-8"], exclude_encodings=LOOK_ALIKES, is_html=is_html
        )
        if (encoding := decoded.original_encoding) != "utf-8":
            self.found[encoding] += 1
            if self.found[encoding] == 1:
                warn(f"{path}: read as {encoding}, not UTF-8; if that is wrong, give --encoding")
        if decoded.contains_replacement_characters:
            warn(f"{path}: some bytes are not {encoding}, and were read as \ufffd")
            return encoding, "replace"
        return encoding, "strict"

    @contextmanager
    def open(self, path: Path, *, is_html: bool = False) -> Iterator[TextIO]:
        """Yield a file as text, with "\\n" for every line end and any byte-order mark left in."""
        with open_bytes(path) as stream:
            encoding, errors = self.encoding or "utf-8", "replace" if is_html else "strict"
            if self.encoding is None and path != STANDARD_INPUT and path.is_file():
                encoding, errors = self._find_encoding(path, stream, is_html)
            try:
                text = io.TextIOWrapper(stream, encoding, errors)
            except LookupError:
                raise ValueError(
                    f"--encoding {encoding!r} is unknown; try utf-8, utf-16, cp1258 or cp1252"
                ) from None
            try:
                yield text
            except UnicodeError as error:
                raise ValueError(
                    f"{name_of(path)} is not {encoding} text ({getattr(error, 'reason', error)}); "
                    "name its encoding with --encoding"
                ) from None
            finally:
                text.detach()  # which leaves standard input open

    def report_the_rest(self) -> None:
        """Count the files after the first of each encoding, in place of a warning for each."""
        for encoding, count in self.found.items():
            if count > 1:
                warn(f"{count:,} files in all were read as {encoding}")
