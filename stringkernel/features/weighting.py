"""Step 2: a weight for each feature."""

from dataclasses import replace

import numpy as np

from stringkernel._typing import Floats
from stringkernel.features import _trie
from stringkernel.features.counting import Counts
from stringkernel.features.vocabulary import Vocabulary
from stringkernel.text.corpus import Corpus


def idf_weights(counts: Counts, vocabulary: Vocabulary | None) -> Floats:
    """Weigh each id of ``counts`` as ``idf`` says: by 1, by its own idf, or by its symbols'."""
    if vocabulary is None or counts.settings.idf is None:
        return np.ones(len(counts.keys))
    if counts.settings.idf == "subsequence":
        return vocabulary.idf(counts.trie_ids, counts.settings.min_df)
    weights = vocabulary.idf(counts.keys.astype(np.int32))  # of each feature's last symbol
    _trie.products(counts.keys, weights)
    return weights


def weigh_symbols(corpus: Corpus, vocabulary: Vocabulary | None) -> Corpus:
    """Return the corpus with each symbol's idf as its weight, for kernels that list no features."""
    return corpus if vocabulary is None else replace(corpus, weights=vocabulary.idf(corpus.symbols))
