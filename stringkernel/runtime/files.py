"""What every writer of a file needs: a draft that never stays, and errors that name the file."""

import errno
import os
import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

_drafts: dict[Path, int] = {}  # with the process that owns each, since a fork inherits them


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


def _remove_drafts_and_end(number: int, frame: object) -> None:
    for draft, owner in list(_drafts.items()):
        if owner == os.getpid():
            draft.unlink(missing_ok=True)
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
        if os.path.exists(draft):
            draft.unlink()
        del _drafts[draft]
        for each in caught:
            signal.signal(each, signal.SIG_DFL)
