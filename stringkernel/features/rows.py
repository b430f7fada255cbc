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

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of entries in each row."""
        return self.offsets[1:] - self.offsets[:-1]

    def as_matrix(self, n_features: int) -> csr_matrix:
        """Return a SciPy matrix over the same memory."""
        return csr_matrix(
            (self.values, self.ids, self.offsets), (len(self.offsets) - 1, n_features)
        )

    def take(self, rows: Indices) -> "Rows":
        """Return these rows, with their entries in the same order."""
        starts, ends = self.offsets[:-1][rows], self.offsets[1:][rows]
        pieces = [slice(0), *map(slice, starts.tolist(), ends.tolist())]
        ids, values = (np.concatenate([a[p] for p in pieces]) for a in (self.ids, self.values))
        return Rows(offsets_of(ends - starts), ids, values)

    def where(self, is_kept: NDArray[np.bool_]) -> "Rows":
        """Return the rows with only the marked entries."""
        kept = np.flatnonzero(is_kept)
        return Rows(np.searchsorted(kept, self.offsets), self.ids[kept], self.values[kept])

    def in_one_pass(self, work: Callable[[], Any]) -> Any:
        """Return the result of a serial pass over the entries, which Ctrl-C can stop."""
        return run([Task(work, len(self.ids) * ENTRY_SECONDS)], "features")[0]
