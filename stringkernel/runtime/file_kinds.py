"""Recognise our own outputs, so that a command never replaces a file of another kind."""

import errno
import os
import re
from pathlib import Path

from stringkernel.runtime.files import descriptor_of

HEAD_BYTES = 1 << 16

# How each kind of file that we write begins.
SIGNATURES = {
    "model": rb"(?s)PK\x03\x04.{26}format\.json",
    "Gram matrix": rb"\x93NUMPY|\S+ 0:1\s",
    "report": rb"(?s)<!DOCTYPE html>.{,200}\"default-src 'none'; style-src 'unsafe-inline'\"",
    "table of results": rb"""(?x)(\xef\xbb\xbf)?(
        (source[, ]+label[, ]+(probability|score) | class[, ]+rows | model[, ]+accuracy)[, ]
        | \{("source":.*"label":.*"(probability|score)" | "class":.*"rows" | "model":.*"accuracy"):
        | .*\ \ score\ [+-]\d\S*(\ \ \(.*\))?\n  # explain, as it is shown
    )""",
    "file of extracted texts": rb"""(?x)(\xef\xbb\xbf)?(
        source,label,text\r\n | \{"source":.*"label":.*"text": | ==\ .*[^=\s]\n
    )""",
}


def check_kind(path: str | os.PathLike[str], kind: str) -> None:
    """Refuse to replace a file that holds anything but an earlier output of this kind."""
    file = Path(path).expanduser()
    if file.is_file() and descriptor_of(file) is None:
        with file.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
        if head and not re.match(SIGNATURES[kind], head):
            cause = f"this file is not a {kind} from stringkernel; delete it or choose another name"
            raise FileExistsError(errno.EEXIST, cause, str(path))
