"""Group texts of similar size, so that vector lanes stay full."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from stringkernel._typing import Indices
from stringkernel.text.corpus import Corpus

LEAST_FILL = 0.8  # of a group's lanes; below it, the longest text does better alone


class Lineup(NamedTuple):
    """Texts at places: first the loners, each a group of one, then groups by rising size.

    Texts too short for any subsequence have no place.
    """

    corpus: Corpus
    order: Indices  # the text at each place
    bounds: Indices  # group g holds the places bounds[g]:bounds[g + 1]
    n_loners: int
    heights: Indices  # symbols before each place
    widths: Indices  # vectors of columns before each group

    @property
    def n_groups(self) -> int:
        return len(self.bounds) - 1

    def longest(self) -> Indices:
        """Return the size of each group's longest text."""
        return self.corpus.sizes[self.order[self.bounds[1:] - 1]]


def line_up(corpus: Corpus, shortest: int, n_lanes: int, least_fill: float = LEAST_FILL) -> Lineup:
    """Arrange the texts of at least ``shortest`` symbols for vectors of ``n_lanes``."""
    sizes = corpus.sizes.tolist()
    ranked = [
        text for text in corpus.sizes.argsort(kind="stable").tolist() if sizes[text] >= shortest
    ]
    loners: list[list[int]] = []
    groups: list[list[int]] = []
    while ranked:
        group = ranked[-n_lanes:]
        is_full = sum(map(sizes.__getitem__, group)) >= least_fill * n_lanes * sizes[group[-1]]
        if not is_full:
            group = group[-1:]
        (groups if is_full else loners).append(group)
        del ranked[-len(group) :]
    order, bounds, widths, heights = [], [0], [0], [0]
    for group in loners[::-1] + groups[::-1]:
        order += group
        bounds.append(len(order))
        widest = sizes[group[-1]]
        widths.append(widths[-1] + (widest if len(group) > 1 else -(-widest // n_lanes)))
    heights += accumulate(map(sizes.__getitem__, order))
    arrays = [np.array(values, np.int64) for values in (order, bounds, heights, widths)]
    return Lineup(corpus, arrays[0], arrays[1], len(loners), arrays[2], arrays[3])
