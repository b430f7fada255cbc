"""Packed texts, with the facts about them that the exact kernel needs again and again."""

from typing import Any

import numpy as np

from stringkernel._typing import Indices
from stringkernel.features.settings import Settings
from stringkernel.features.vocabulary import symbol_frequencies
from stringkernel.kernels.subsequence.batches import Batches, make_batches
from stringkernel.kernels.subsequence.scaling import Extent, Scaling, choose_scaling
from stringkernel.runtime.caching import cached_property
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
        self._batches: dict[int, Batches] = {}

    def __len__(self) -> int:
        return len(self.corpus)

    def scaling(self, other: "Texts", dtype: Any) -> Scaling:
        """Return how to compute these texts against ``other`` for results of ``dtype``."""
        extent = Extent._make(map(max, self.extent, other.extent))
        wanted = "float32" if dtype.itemsize == 4 else "float64"
        return choose_scaling(self.settings.lengths, self.settings.decay, wanted, extent)

    def batches(self, n_lanes: int) -> Batches:
        """Return the texts in batches for vectors of ``n_lanes``."""
        if n_lanes not in self._batches:
            self._batches[n_lanes] = make_batches(self.corpus, self.settings.lengths[0], n_lanes)
        return self._batches[n_lanes]

    @cached_property
    def frequencies(self) -> Indices:
        """The document frequency of each symbol, up to the greatest."""
        return symbol_frequencies(self.corpus).astype(np.int64)
