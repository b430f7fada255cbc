"""The plain or gzipped text files that LS-GKM's tools exchange."""

import gzip
import io
import os
from collections.abc import Iterable
from pathlib import Path
from zlib import error as ZlibError

from stringkernel.runtime.file_kinds import check_kind
from stringkernel.runtime.files import check_unpacked, replacing, unpacked_limit

GZIP_MAGIC = b"\x1f\x8b"
MAX_BYTES = 1 << 30  # three million support sequences of 300 bases


def read_text(path: Path) -> str:
    """Return a file's text. As in LS-GKM, its content and not its name says if it is gzipped."""
    with path.open("rb") as stream:
        is_large = os.fstat(stream.fileno()).st_size > MAX_BYTES
        data = b"" if is_large else stream.read(MAX_BYTES + 1)
    if data.startswith(GZIP_MAGIC):
        try:
            data = gzip.open(io.BytesIO(data)).read(min(unpacked_limit(path), MAX_BYTES) + 1)  # noqa: SIM115
        except (gzip.BadGzipFile, EOFError, ZlibError) as error:
            raise ValueError(f"{path} is damaged: it cannot be unpacked ({error})") from None
        check_unpacked(path, len(data))
    if is_large or len(data) > MAX_BYTES:
        raise ValueError(f"{path} holds more than {MAX_BYTES >> 30} GB, which is the limit")
    return data.decode("utf-8-sig", "replace")


def write_text(path: str | os.PathLike[str], kind: str, pieces: Iterable[str]) -> None:
    """Write a file whole or not at all, through gzip if its name ends in .gz."""
    check_kind(path, kind)
    is_packed = Path(path).suffix.lower() == ".gz"
    with replacing(path) as stream:
        for piece in pieces:  # gzip's readers join its members
            data = piece.encode()
            stream.write(gzip.compress(data, compresslevel=4, mtime=0) if is_packed else data)
