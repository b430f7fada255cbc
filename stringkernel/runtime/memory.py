"""How much memory is really there, and refusing what will not fit."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.typing import DTypeLike, NDArray

UNCHECKED_BYTES = 64 << 20  # smaller requests are not worth the system calls

ALTERNATIVES = (
    "Use gram(kernel, X, out=path) for a matrix on disk, SVC with a smaller cache_size to train "
    "from a row cache, or Nystroem with a linear model"
)

# Where each version of Linux control groups keeps the limit and the use, and what it calls the
# two parts of the file cache, which count as used but are given back on demand.
_CGROUP_FILES = {
    "": ("/sys/fs/cgroup", "memory.max", "memory.current", "active_file inactive_file"),
    "memory": (
        "/sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_active_file total_inactive_file",
    ),
}


def _room_in_containers() -> Iterator[int]:
    membership = Path("/proc/self/cgroup")
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controller, name = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        root, limit, used, cached = _CGROUP_FILES[controller]
        group = Path(name.lstrip("/"))
        for folder in (root / level for level in (group, *group.parents)):
            try:
                room = int((folder / limit).read_text()) - int((folder / used).read_text())
                words = (folder / "memory.stat").read_text().split()
                yield room + sum(int(words[words.index(part) + 1]) for part in cached.split())
            except (OSError, ValueError):  # no limit at this level
                continue


def _room_in_process_limits() -> Iterator[int]:
    if psutil.LINUX:
        process = psutil.Process()
        use = process.memory_info()
        for resource, used in ((psutil.RLIMIT_AS, use.vms), (psutil.RLIMIT_DATA, use.data)):
            limit = process.rlimit(resource)[0]
            if limit != psutil.RLIM_INFINITY:
                yield limit - used


def available_bytes() -> int:
    """Return what this process can still allocate, within container and ``ulimit`` limits."""
    rooms = [psutil.virtual_memory().available, *_room_in_containers(), *_room_in_process_limits()]
    return max(0, min(rooms))


def check_fits(n_bytes: float, what: str, remedy: str = ALTERNATIVES) -> None:
    """Raise MemoryError, before anything is allocated, if ``what`` cannot fit."""
    if n_bytes > UNCHECKED_BYTES and n_bytes > (available := available_bytes()):
        raise MemoryError(
            f"{what} needs {n_bytes / 1e9:,.2f} GB, but only {available / 1e9:,.2f} GB "
            f"is available. {remedy}"
        )


def kernel_matrix(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return zeros to hold kernel values, or refuse if they cannot fit."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    check_fits(n_bytes, f"A matrix of {' × '.join(map('{:,}'.format, shape))} kernel values")
    return np.zeros(shape, dtype)
