"""Build sparse rows on many threads, a shard of texts at a time, without holding them twice."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any

import numpy as np

from stringkernel._typing import Ids, Indices
from stringkernel.features.rows import Rows
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.threads import Task, run
from stringkernel.text.corpus import offsets_of

OCCURRENCE_SECONDS = 1e-8

# The rows of a shard, and a function that writes their final ids into an array. Those functions
# are called one at a time and in the order of the shards, so that they can share a table.
Shard = tuple[Rows, Callable[[Ids], object]]


class _Joiner:
    """Appends shards to one set of rows, in order, while later shards are still being counted."""

    def __init__(self, rooms: list[float], copies: int, remedy: str) -> None:
        self.rooms, self.copies, self.remedy, self.lock = rooms, copies, remedy, Lock()
        self.waiting: dict[int, Shard] = {}
        self.sizes: list[Indices] = []
        self.ids, self.values, self.end = np.empty(0, np.int32), np.empty(0), 0
        self.outgrown: list[tuple[int, Ids, Any]] = []  # where each earlier pair of arrays ends

    def append_waiting(self) -> None:
        """Append the shards whose turn has come, unless another thread is placing one."""
        while self.lock.acquire(blocking=False):
            try:
                if not (shard := self.waiting.pop(len(self.sizes), None)):
                    return
                rows, write_ids = shard
                write_ids(final_ids := np.empty_like(rows.ids))
                ids, values = self._reserve(rows)
            finally:
                self.lock.release()
            ids[:], values[:] = final_ids, rows.values  # first writes are slow, so not in the lock

    def _reserve(self, rows: Rows) -> tuple[Ids, Any]:
        self.sizes.append(rows.sizes)
        start, end = self.end, self.end + len(rows.ids)
        if end > len(self.ids) or not start:
            n_done, n_left = sum(self.rooms[: len(self.sizes)]), sum(self.rooms[len(self.sizes) :])
            expected = end * (1 + n_left / max(n_done, 1))
            n_bytes = self.copies * expected * (4 + rows.values.itemsize)
            check_fits(n_bytes, "The list of features", self.remedy)
            room = int(min(1.25 * expected, end + n_left))  # unwritten pages take no memory
            self.outgrown.append((start, self.ids, self.values))
            self.ids, self.values = np.empty(room, np.int32), np.empty(room, rows.values.dtype)
        self.end = end
        return self.ids[start:end], self.values[start:end]

    def finish(self) -> Rows:
        """Return the rows, once no other thread is at work."""
        self.append_waiting()
        start = 0
        for end, ids, values in self.outgrown:
            self.ids[start:end], self.values[start:end] = ids[start:end], values[start:end]
            start = end
        return Rows(offsets_of(np.concatenate(self.sizes)), self.ids, self.values).trim()


def join_shards(
    count: Callable[[range], Shard], shards: list[tuple[range, float]], remedy: str, copies: int = 1
) -> Rows:
    """Return the rows of all shards, each given as its texts and their number of occurrences.

    The first shards tell whether so many ``copies`` of the result will fit in memory.
    """
    joiner = _Joiner([room for _, room in shards], copies, remedy)

    def add(k: int) -> None:
        joiner.waiting[k] = count(shards[k][0])
        joiner.append_waiting()

    # Tasks of equal cost start in order, so that few shards have to wait for their turn.
    seconds = sum(joiner.rooms) / len(shards) * OCCURRENCE_SECONDS
    run([Task(partial(add, k), seconds) for k in range(len(shards))], "features")
    return joiner.finish()
