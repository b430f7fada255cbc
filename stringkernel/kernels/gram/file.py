"""A kernel matrix on disk that records which of its tiles are done.

The file is two .npy arrays, one after the other, so ``numpy.load`` sees just the matrix. The second
is the record: bytes holding the format version, the side of a tile (4 bytes, little-endian), the
SHA-256 fingerprint of the texts and parameters, and then a flag for each tile, row by row.
"""

import os
import shutil
import struct
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringkernel.runtime.files import draft_of

FORMAT_VERSION = 1
HEAD = struct.Struct("<BI32s")
SYNC_SHARE = 0.05  # of the time, at most, is spent waiting for the disk


class Record(NamedTuple):
    version: int
    side: int
    fingerprint: bytes
    flags: NDArray[np.uint8]
    matrix_start: int


def _read_record(path: Path) -> Record | None:
    try:
        matrix = np.lib.format.open_memmap(path, mode="r")
        with path.open("rb") as file:
            file.seek(matrix.offset + matrix.nbytes)
            record = np.lib.format.read_array(file)
        version, side, fingerprint = HEAD.unpack_from(record.data)
        return Record(version, side, fingerprint, record[HEAD.size :], matrix.offset)
    except (OSError, ValueError, EOFError, struct.error):  # no file, or not one of ours
        return None


def is_finished(path: Path, fingerprint: bytes) -> bool:
    """Say whether ``path`` already holds the matrix with this fingerprint."""
    record = _read_record(path)
    return record is not None and record.fingerprint == fingerprint


class GramFile:
    """Writes tiles to ``<path>.partial``, and renames it on leaving the context without an error.

    A tile's flag is written only after its values have reached the disk.
    """

    def __init__(
        self,
        path: Path,
        shape: tuple[int, int],
        dtype: np.dtype[Any],
        fingerprint: bytes,
        side: int,
    ) -> None:
        self.path, self.shape, self.dtype, self.fingerprint = path, shape, dtype, fingerprint
        self.partial = path.with_name(f"{path.name}.partial")
        if not self.partial.exists():
            self._create(fingerprint, side)
        record = _read_record(self.partial)
        if record is None or (record.version, record.fingerprint) != (FORMAT_VERSION, fingerprint):
            cause = "for other texts or parameters"
            if record is None or record.version != FORMAT_VERSION:
                cause = "by another program or a newer release, or it is damaged"
            raise ValueError(
                f"cannot resume {self.partial}: it was started {cause}; "
                "delete it, or choose another path"
            )
        self.side, self.matrix_start = record.side, record.matrix_start
        self.flags = record.flags.reshape(self._grid(self.side)).copy()
        self.next_sync = 0.0
        self.file = self.partial.open("r+b")

    def _grid(self, side: int) -> tuple[int, int]:
        return -(-self.shape[0] // side), -(-self.shape[1] // side)

    def _create(self, fingerprint: bytes, side: int) -> None:
        n_bytes = self.shape[0] * self.shape[1] * self.dtype.itemsize
        if n_bytes > (free := shutil.disk_usage(self.path.parent).free):
            raise OSError(
                f"{self.path} needs {n_bytes / 1e9:,.2f} GB, but its disk has {free / 1e9:,.2f} GB "
                "free; use another disk, dtype=float32, or Nystroem"
            )
        head = HEAD.pack(FORMAT_VERSION, side, fingerprint)
        header = {"descr": self.dtype.str, "fortran_order": False, "shape": self.shape}
        flags = bytes(int(np.prod(self._grid(side))))
        with draft_of(self.partial) as draft:
            with draft.open("wb") as file:
                np.lib.format.write_array_header_1_0(file, header)
                file.seek(n_bytes, os.SEEK_CUR)
                np.save(file, np.frombuffer(head + flags, np.uint8))
            draft.replace(self.partial)

    def has(self, corner: tuple[int, int]) -> bool:
        """Say whether the tile at this corner is done."""
        return bool(self.flags[corner[0] // self.side, corner[1] // self.side])

    def write(
        self, corner: tuple[int, int], parts: Iterable[tuple[int, int, NDArray[Any]]]
    ) -> None:
        """Write a tile, given as (first row, first column, values) for each place that it fills."""
        for top, left, values in parts:
            for i, row in enumerate(np.ascontiguousarray(values), top):
                self.file.seek(self.matrix_start + (i * self.shape[1] + left) * self.dtype.itemsize)
                self.file.write(row.data)
        self.flags[corner[0] // self.side, corner[1] // self.side] = 1
        if time.monotonic() >= self.next_sync:
            self._sync()

    def _sync(self) -> None:
        started = time.monotonic()
        self.file.flush()
        os.fsync(self.file.fileno())
        self.file.seek(-self.flags.size, os.SEEK_END)
        self.file.write(self.flags.tobytes())
        self.file.flush()
        self.next_sync = started + (time.monotonic() - started) / SYNC_SHARE

    def __enter__(self) -> "GramFile":
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        with self.file:
            self._sync()
            ours = os.fstat(self.file.fileno())
        is_ours = self.partial.exists() and os.path.samestat(ours, self.partial.stat())
        if error_type is not None:
            if is_ours and not self.flags.any():  # it would only block the corrected call
                self.partial.unlink(missing_ok=True)
        elif is_ours:
            try:
                self.partial.replace(self.path)
            except PermissionError as error:
                raise PermissionError(
                    f"cannot replace {self.path}; on Windows, first delete every array that maps "
                    f"it. The same call then finishes from {self.partial}"
                ) from error
        elif not is_finished(self.path, self.fingerprint):  # as it is if a twin call ended first
            raise OSError(f"{self.partial} was deleted or replaced while it was being written")
