"""Packed texts, with the facts that the exact routes keep asking about them."""

from functools import cached_property
from typing import Any

from stringkernel._typing import Indices
from stringkernel.features.settings import Settings
from stringkernel.kernels.subsequence.batches import Lineup, line_up
from stringkernel.kernels.subsequence.scaling import Extent, Scaling, choose_scaling
from stringkernel.runtime.isa import vector_module
from stringkernel.text.corpus import Corpus


class Texts:
    """A corpus under one kernel's settings. Each fact is worked out at most once."""

    def __init__(self, settings: Settings, corpus: Corpus) -> None:
        self.settings = settings
        self.corpus = corpus
        self.extent = Extent(
            int(corpus.sizes.max(initial=0)),
            0 if corpus.tokens is None else int(corpus.symbols.max(initial=0)),
            1.0 if corpus.weights is None else float(corpus.weights.max(initial=1)),
        )
        self._lineups: dict[int, Lineup] = {}

    def __len__(self) -> int:
        return len(self.corpus)

    def scaling(self, other: "Texts", dtype: Any) -> Scaling:
        """Return how to compute these texts against ``other`` for results of ``dtype``."""
        extent = Extent._make(map(max, self.extent, other.extent))
        wanted = "float32" if dtype.itemsize == 4 else "float64"
        return choose_scaling(self.settings.lengths, self.settings.decay, wanted, extent)

    def lineup(self, n_lanes: int) -> Lineup:
        """Return the texts grouped for vectors of ``n_lanes``."""
        if n_lanes not in self._lineups:
            self._lineups[n_lanes] = line_up(self.corpus, self.settings.lengths[0], n_lanes)
        return self._lineups[n_lanes]

    @cached_property
    def holders(self) -> Indices:
        """For each symbol up to the greatest, the number of texts that hold it."""
        return vector_module("kernels.subsequence._dense").count_holders(
            self.corpus.symbols, self.corpus.offsets
        )
