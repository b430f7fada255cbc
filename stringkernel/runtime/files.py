"""Write a file completely or not at all, and refuse one that unpacks to too much."""

import errno
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

# A compressed file may unpack to this many bytes, or to this many times its size if that is more.
UNPACKED_BYTES = 256 << 20
UNPACKED_RATIO = 100
MAX_LINKS = 40
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

_drafts: dict[Path, int] = {}  # with the process that owns each, since a fork inherits them


def limit_for(n_bytes: int) -> int:
    """Return how many bytes so many compressed ones may unpack to."""
    return max(UNPACKED_BYTES, UNPACKED_RATIO * n_bytes)


def unpacked_limit(path: Path) -> int:
    """Return how many bytes a compressed file may unpack to."""
    return limit_for(path.stat().st_size)


def describe_bomb(name: object) -> str:
    """Say that something unpacks to too much."""
    return (
        f"{name} unpacks to more than {UNPACKED_BYTES >> 20} MB and more than "
        f"{UNPACKED_RATIO} times its size, which is the limit for a compressed file"
    )


def check_unpacked(path: Path, n_bytes: int) -> None:
    """Refuse a decompression bomb."""
    if n_bytes > unpacked_limit(path):
        raise ValueError(describe_bomb(path))


def descriptor_of(path: Path) -> int | None:
    """Return the open file that a name such as /dev/stdout or /dev/fd/3 stands for, if any."""
    for _ in range(MAX_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def check_writable(path: Path) -> None:
    """Refuse a read-only file, which a rename would replace regardless."""
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "the file is read-only", str(path))


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Put ``name`` in the error of a full disk or a size limit, which names no file by itself."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM and error.filename is None:
            error.filename = str(name)
        raise


def _remove(draft: Path) -> None:
    if os.path.isdir(draft):
        shutil.rmtree(draft, ignore_errors=True)
    elif os.path.exists(draft):
        draft.unlink()


def _remove_drafts_and_end(number: int, frame: object) -> None:
    for draft, owner in list(_drafts.items()):
        if owner == os.getpid():
            _remove(draft)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yield a free name beside ``path``. It is free again afterwards, or after SIGTERM or SIGHUP.

    Errors about the draft name ``path``. A program's own signal handlers are left as they are.
    """
    draft = path.resolve().with_name(f".stringkernel-{secrets.token_hex(6)}.tmp")
    is_main = threading.current_thread() is threading.main_thread()
    caught = [each for each in _ENDINGS if is_main and signal.getsignal(each) == signal.SIG_DFL]
    _drafts[draft] = os.getpid()
    try:
        for each in caught:
            signal.signal(each, _remove_drafts_and_end)
        with naming(path):
            yield draft
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        _remove(draft)
        del _drafts[draft]
        for each in caught:
            signal.signal(each, signal.SIG_DFL)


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
