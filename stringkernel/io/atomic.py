"""Write a file completely or not at all, and never over a file of another kind."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from stringkernel.runtime.files import check_writable, draft_of, naming

MAX_LINKS = 40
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


def descriptor_of(path: Path) -> int | None:
    """Return the open file that a name such as /dev/stdout or /dev/fd/3 stands for, if any."""
    for _ in range(MAX_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def check_kind(path: str | os.PathLike[str], kind: str) -> None:
    """Refuse to replace a file that holds anything but an earlier output of this kind."""
    file = Path(path).expanduser()
    if file.is_file() and descriptor_of(file) is None:
        with file.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
        if head and not re.match(SIGNATURES[kind], head):
            cause = f"this file is not a {kind} from stringkernel; delete it or choose another name"
            raise FileExistsError(errno.EEXIST, cause, str(path))


@contextmanager
def replacing(path: str | os.PathLike[str], mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """Yield an open file that takes the place of ``path`` only if the block ends without error.

    A pipe, a device, or a file that the shell opened for us, is written as it stands.
    """
    given = Path(path).expanduser()
    descriptor = descriptor_of(given)
    if descriptor is not None or (given.exists() and not given.is_file()):
        place = given if descriptor is None else os.dup(descriptor)
        with naming(given), open(place, mode.replace("w", "a"), **options) as stream:
            yield stream
        return
    check_writable(given)
    with draft_of(given) as draft:
        with draft.open(mode.replace("w", "x"), **options) as stream:
            if given.exists():
                shutil.copymode(given, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(given.resolve())
