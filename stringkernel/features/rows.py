"""Feature vectors, stored as compressed sparse rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from stringkernel._typing import Indices
from stringkernel.runtime.threads import Task, run
from stringkernel.text.corpus import offsets_of

ENTRY_SECONDS = 5e-9  # for one pass over an entry, with a read from a large table


class Rows(NamedTuple):
    """Row ``i`` holds ``ids[offsets[i]:offsets[i + 1]]``, each once, with their ``values``."""

    offsets: NDArray[np.int64]
    ids: NDArray[np.int32]
    values: NDArray[Any]

    @classmethod
    def empty(cls, n_rows: int, room: int, dtype: Any = np.float32) -> "Rows":
        """Return rows for native code to fill with up to ``room`` entries."""
        return cls(np.zeros(n_rows + 1, np.int64), np.empty(room, np.int32), np.empty(room, dtype))

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of entries in each row."""
        return self.offsets[1:] - self.offsets[:-1]

    def as_matrix(self, n_features: int) -> csr_matrix:
        """Return a SciPy matrix over the same memory."""
        return csr_matrix(
            (self.values, self.ids, self.offsets), (len(self.offsets) - 1, n_features)
        )

    def filled(self) -> "Rows":
        """Return a view without the room past the last row."""
        return Rows(self.offsets, self.ids[: self.offsets[-1]], self.values[: self.offsets[-1]])

    def trim(self) -> "Rows":
        """Give back, in place, the memory past the last row. Nothing else may be a view of it."""
        self.ids.resize(self.offsets[-1], refcheck=False)
        self.values.resize(self.offsets[-1], refcheck=False)
        return self

    def compact(self, spans: list[tuple[int, int]], sizes: Indices) -> "Rows":
        """Move these spans of the entries together, in place, as rows of these sizes."""
        end = 0
        for first, last in spans:
            if end < first:
                self.ids[end : end + last - first] = self.ids[first:last]
                self.values[end : end + last - first] = self.values[first:last]
            end += last - first
        return self if end == len(self.ids) else self._replace(offsets=offsets_of(sizes)).trim()

    def take(self, rows: Indices) -> "Rows":
        """Return these rows, with their entries in the same order."""
        starts, ends = self.offsets[:-1][rows], self.offsets[1:][rows]
        pieces = [slice(0), *map(slice, starts.tolist(), ends.tolist())]
        ids, values = (np.concatenate([a[p] for p in pieces]) for a in (self.ids, self.values))
        return Rows(offsets_of(ends - starts), ids, values)

    def in_one_pass(self, work: Callable[[], Any]) -> Any:
        """Return the result of a serial pass over the entries, which Ctrl-C can stop."""
        return run([Task(work, len(self.ids) * ENTRY_SECONDS)], "features")[0]
