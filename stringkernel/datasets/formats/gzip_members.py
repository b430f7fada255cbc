"""Unpack a gzip stream member by member, so that a damaged one costs only what it holds."""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from stringkernel.datasets.streams import warn
from stringkernel.runtime import files

MAGIC = b"\x1f\x8b\x08"
STEP_BYTES = 1 << 14  # which unpack to at most 17 MB
MAX_HELD_BYTES = 16 << 20  # of a member whose checksum has not come yet
MAX_FAULTS = 1000  # in a row; each may cost a pass over many megabytes


class Piece(NamedTuple):
    """Unpacked bytes, and what is wrong with their member, if anything."""

    data: bytes
    fault: str = ""


class Window:
    """The bytes of a stream that have been read and are still needed."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.data = chunks, bytearray()

    def fill(self, size: int) -> bool:
        """Read until ``size`` bytes are held, and say whether the stream had so many."""
        while len(self.data) < size and (chunk := next(self.chunks, None)) is not None:
            self.data += chunk
        return len(self.data) >= size

    def skip_to(self, mark: bytes) -> bool:
        """Drop what comes before ``mark``, and say whether there is one."""
        while (at := self.data.find(mark)) < 0:
            del self.data[: -len(mark)]
            if not self.fill(len(self.data) + 1):
                return False
        del self.data[:at]
        return True


def _member(window: Window) -> Iterator[Piece]:
    """Unpack the member at the window's start, and drop it.

    One that was cut short runs on into the next, so of a damaged one only the start is dropped.
    """
    unpacker: Any = zlib.decompressobj(wbits=31)
    held, at, n_packed, n_unpacked, fault = bytearray(), 0, 0, 0, ""
    while not (unpacker.eof or fault):
        if len(held) > MAX_HELD_BYTES or at > MAX_HELD_BYTES:  # as when a whole file is one member
            yield Piece(bytes(held))
            del window.data[:at], held[:]
            at = 0
        if not window.fill(at + 1):
            fault = "is cut short"
            break
        step = window.data[at : at + STEP_BYTES]
        try:
            held += (data := unpacker.decompress(step))
        except zlib.error:
            fault = "is damaged"
            break
        at += len(step) - len(unpacker.unused_data)
        n_packed, n_unpacked = n_packed + len(step), n_unpacked + len(data)
        if n_unpacked > files.limit_for(n_packed):
            fault = f"unpacks to more than {files.UNPACKED_RATIO} times its size"
    if fault == "is damaged" and not held:
        held += _readable_start(window.data[:STEP_BYTES])
    del window.data[: 1 if fault else at]
    yield Piece(bytes(held), fault)


def _readable_start(packed: bytearray) -> bytes:
    """Return what comes before the damage, which zlib drops along with the step that holds it."""
    unpacker, start = zlib.decompressobj(wbits=31), b""
    try:
        for at in range(0, len(packed), 64):
            start += unpacker.decompress(packed[at : at + 64])
    except zlib.error:
        pass
    return start


def unpack(window: Window, name: str) -> Iterator[Piece]:
    """Yield the bytes of every member. After a fault, go on from the next member."""
    n_faults = 0
    while window.fill(1):
        piece = Piece(b"")
        for piece in _member(window):
            yield piece
        if (n_faults := n_faults + 1 if piece.fault else 0) == MAX_FAULTS:
            warn(f"{name}: {MAX_FAULTS:,} gzip members in a row are damaged; the rest is left out")
            return
        if piece.fault and not window.skip_to(MAGIC):
            return
