"""Put texts of similar size into batches, so that vector lanes stay full."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from stringkernel._typing import Indices
from stringkernel.text.corpus import Corpus

MIN_FILL = 0.8  # of a batch's lanes; below it, the longest text is faster on its own


class Batches(NamedTuple):
    """Texts in the order of their batches, whose lanes a vector processes together.

    A text whose size fits no batch is a singleton, a batch of one. Those come first, and the
    other batches follow by rising size. Texts too short for any subsequence are left out.
    """

    corpus: Corpus
    order: Indices  # the text at each place
    bounds: Indices  # batch b holds the places bounds[b]:bounds[b + 1]
    n_singletons: int
    heights: Indices  # symbols before each place
    widths: Indices  # vectors of columns before each batch

    @property
    def n_batches(self) -> int:
        return len(self.bounds) - 1

    def longest(self) -> Indices:
        """Return the size of each batch's longest text."""
        return self.corpus.sizes[self.order[self.bounds[1:] - 1]]


def make_batches(
    corpus: Corpus, shortest: int, n_lanes: int, min_fill: float = MIN_FILL
) -> Batches:
    """Arrange the texts of at least ``shortest`` symbols for vectors of ``n_lanes``."""
    sizes = corpus.sizes.tolist()
    ranked = [
        text for text in corpus.sizes.argsort(kind="stable").tolist() if sizes[text] >= shortest
    ]
    singletons: list[list[int]] = []
    batches: list[list[int]] = []
    while ranked:
        batch = ranked[-n_lanes:]
        is_full = sum(map(sizes.__getitem__, batch)) >= min_fill * n_lanes * sizes[batch[-1]]
        if not is_full:
            batch = batch[-1:]
        (batches if is_full else singletons).append(batch)
        del ranked[-len(batch) :]
    order, bounds, widths, heights = [], [0], [0], [0]
    for batch in singletons[::-1] + batches[::-1]:
        order += batch
        bounds.append(len(order))
        widest = sizes[batch[-1]]
        widths.append(widths[-1] + (widest if len(batch) > 1 else -(-widest // n_lanes)))
    heights += accumulate(map(sizes.__getitem__, order))
    arrays = [np.array(values, np.int64) for values in (order, bounds, heights, widths)]
    return Batches(corpus, arrays[0], arrays[1], len(singletons), arrays[2], arrays[3])
