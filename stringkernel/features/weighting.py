"""Step 2: a weight for each feature."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from stringkernel._typing import Floats
from stringkernel.features import _trie
from stringkernel.features.counting import Shard
from stringkernel.features.settings import Settings
from stringkernel.features.vocabulary import Vocabulary
from stringkernel.text.corpus import Corpus

Weights = Callable[[Shard], Floats]  # gives a weight for each of a shard's features


def idf_weights(settings: Settings, vocabulary: Vocabulary | None) -> Weights:
    """Weigh features as ``settings.idf`` says: equally, by their own idf, or by their symbols'."""

    def weigh(shard: Shard) -> Floats:
        if vocabulary is None or settings.idf is None:
            return np.ones(len(shard.keys))
        if settings.idf == "subsequence":
            return vocabulary.idf(shard.global_ids, settings.min_df)
        weights = vocabulary.idf(shard.keys.astype(np.int32))  # of each feature's last symbol
        _trie.products(shard.keys, weights)
        return weights

    return weigh


def weigh_symbols(corpus: Corpus, vocabulary: Vocabulary | None) -> Corpus:
    """Return the corpus with each symbol's idf as its weight, for kernels that list no features."""
    return corpus if vocabulary is None else replace(corpus, weights=vocabulary.idf(corpus.symbols))
