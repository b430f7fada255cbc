"""Recognise our own outputs, so that a command never replaces a file of another kind."""

import errno
import os
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from stringkernel.runtime.files import descriptor_of

HEAD_BYTES = 1 << 16

# How each kind of file that we write begins.
SIGNATURES = {
    "model": rb"(?s)PK\x03\x04.{26}format\.json",
    "Gram matrix": rb"\x93NUMPY|\S+ 0:1\s",
    "report": rb"(?s)<!DOCTYPE html>.{,200}\"default-src 'none'; style-src 'unsafe-inline'\"",
    "table of results": rb"""(?x)(\xef\xbb\xbf)?(?!.*(,guess,|"guess":))(
        (source[, ]+label[, ]+(probability|score) | class[, ]+rows | model[, ]+accuracy
            | threshold[, ]+accepted | measure[, ]+rows)[, ]
        | \{("source":.*"label":.*"(probability|score)" | "class":.*"rows" | "model":.*"accuracy"
            | "threshold":.*"accepted" | "measure":.*"rows"):
        | .*\ \ score\ [+-]\d\S*(\ \ \(.*\))?\n  # explain, as it is shown
    )""",
    "file of extracted texts": rb"""(?x)(\xef\xbb\xbf)?(
        (?!.*[,"](guess|probability|score)[,"].*note)
        (source,label,(.*,)?text\r\n | \{"source":.*"label":.*"text":)
        | ==\ .*[^=\s]\n
    )""",
    "model for LS-GKM": rb"svm_type \w+\r?\nkernel_type w?gkm",
    "list of scores": rb"(?!(?i:[ACGTUN]{6,})\t)[^\t\n]*\t-?\d+\.\d{6}(\t[-+\d.,;e\t]*)?(\n|$)",
    "table of deltaSVM weights": rb"# deltaSVM weights\n",
    "file of arrays for TF-MoDISco": rb"(?s)PK\x03\x04.{26}arr_0\.npy.{,120}\(\d+, 4, \d+\)",
    "table of suggestions": rb"""(?x)(\xef\xbb\xbf)?(
        source[, ]+label[, ](.*[, ])?guess[, ] | \{"source":.*"label":.*"guess":
    )""",
}


def _is_untouched_workbook(file: Path, kind: str) -> bool:
    """Say whether a file is a workbook of this kind that no other program has saved since."""
    with suppress(zipfile.BadZipFile, zlib.error, KeyError, RuntimeError):
        with zipfile.ZipFile(file) as book, book.open("docProps/core.xml") as part:
            properties = part.read(HEAD_BYTES).decode(errors="replace")
        marks = f">stringkernel {kind}<", ">1980-01-01T00:00:00Z</dcterms:modified>"
        # Some programs keep the date in the properties, but then they date the archive's members.
        is_undated = book.getinfo("docProps/core.xml").date_time[0] == 1980
        return is_undated and all(mark in properties for mark in marks)
    return False


def head_of(file: Path) -> bytes:
    """Return the start of a file, unpacked if it is gzipped."""
    with file.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    with suppress(zlib.error):
        return zlib.decompressobj(wbits=31).decompress(head, HEAD_BYTES) or head
    return head


def check_kind(path: str | os.PathLike[str], kind: str) -> None:
    """Refuse to replace a file that holds anything but an earlier output of this kind."""
    file = Path(path).expanduser()
    if file.is_file() and descriptor_of(file) is None:
        head = head_of(file)
        if head and not re.match(SIGNATURES[kind], head) and not _is_untouched_workbook(file, kind):
            cause = f"this file is not a {kind} from stringkernel, or it was edited"
            cause += "; delete it or choose another name"
            raise FileExistsError(errno.EEXIST, cause, str(path))
