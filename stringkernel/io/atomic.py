"""Write a file completely or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


@contextmanager
def replacing(path: str | os.PathLike[str], mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """Yield an open file that takes the place of ``path`` only if the block ends without error."""
    given = Path(path).expanduser()
    if given.exists() and not given.is_file():  # a pipe or a device cannot be replaced
        with given.open(mode, **options) as stream:
            yield stream
        return
    target = given.resolve()
    draft = target.with_name(f".stringkernel-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open(mode.replace("w", "x"), **options) as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(given)
        raise
    finally:
        draft.unlink(missing_ok=True)
