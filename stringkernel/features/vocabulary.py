"""What fitting learns: the ids of tokens and features, and their document frequencies."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError

from stringkernel._typing import Floats, Ids, Indices
from stringkernel.features._counting import document_frequencies
from stringkernel.features._trie import Trie
from stringkernel.features.settings import Settings
from stringkernel.runtime.caching import Cached, cached_property
from stringkernel.text.corpus import KINDS, Corpus, numbering

DAMAGED = "the kernel's document counts are damaged; fit it again"


def fit_signature(settings: Settings) -> str:
    """Encode the parameters that document frequencies depend on.

    Model files and Gram fingerprints hold this string, so its form must never change.
    """
    signature = f"idf={settings.idf!r}, unit={settings.unit!r}"
    if settings.idf != "symbol":
        signature += f", length={settings.lengths}, max_gap={settings.max_gap}"
        signature += f", head={settings.head}" if settings.head else ""
    return signature


def symbol_frequencies(corpus: Corpus) -> NDArray[np.int32]:
    """Return the document frequency of each symbol, up to the greatest."""
    return document_frequencies(corpus.symbols, corpus.symbols.max(initial=0) + 1, corpus.offsets)


class Vocabulary:
    """The document frequency of each feature of ``trie``, or of each symbol if that is empty.

    ``counts`` holds all of it as plain data, under the names that model files use.
    """

    def __init__(self, counts: dict[str, Any], trie: Trie) -> None:
        self.counts, self.trie = counts, trie
        self.numbering = numbering(counts["kind"], counts["tokens"])
        self.frequencies = np.append(counts["frequencies"], np.int32(0))  # 0 for all later ids
        possible = np.arange(self.frequencies.max() + 1)
        self._idf = np.log((1 + counts["n_texts"]) / (1 + possible)) + 1

    @classmethod
    def learn(
        cls,
        settings: Settings,
        corpus: Corpus,
        frequencies: NDArray[np.int32],
        trie: Trie,
        keys: Indices,
    ) -> "Vocabulary":
        """Keep the document frequencies of a corpus."""
        counts = {
            "purpose": fit_signature(settings),
            "n_texts": len(corpus),
            "kind": corpus.kind,
            "tokens": corpus.token_list,
            "keys": keys,
            "frequencies": frequencies,
        }
        return cls(counts, trie)

    @classmethod
    def of_symbols(cls, settings: Settings, corpus: Corpus) -> "Vocabulary":
        """Learn the document frequency of each symbol."""
        return cls.learn(
            settings, corpus, symbol_frequencies(corpus), Trie(), np.zeros(1, np.int64)
        )

    @classmethod
    def restore(cls, counts: dict[str, Any]) -> "Vocabulary":
        """Rebuild from ``counts``, which may come from a damaged file."""
        keys, frequencies, n_texts, tokens = map(
            counts.get, ("keys", "frequencies", "n_texts", "tokens")
        )
        if not (
            isinstance(keys, np.ndarray)
            and isinstance(frequencies, np.ndarray)
            and isinstance(n_texts, int)
            and isinstance(tokens, list)
            and (keys.dtype, keys.ndim, frequencies.dtype, frequencies.ndim) == ("i8", 1, "i4", 1)
            and counts.get("kind", "") in (None, *KINDS.values())
            and set(map(type, tokens)) <= {str, int}
            and len(set(tokens)) == len(tokens)
            and 0 <= frequencies.min(initial=0) <= frequencies.max(initial=0) <= n_texts < 2**31
            and keys.min(initial=0) == 0 == keys.astype(np.int32).min(initial=0)
            and (keys >> 32 < np.arange(len(keys)).clip(1)).all()  # prefixes come first
        ):
            raise ValueError(DAMAGED)
        trie = Trie()
        trie.merge(np.ascontiguousarray(keys))
        if trie.end != len(keys) or (len(keys) > 1 and len(keys) != len(frequencies)):
            raise ValueError(DAMAGED)
        return cls(counts, trie)

    def idf(self, ids: Ids, min_df: int = 0) -> Floats:
        """Return each id's idf, or 0 where its document frequency is below ``min_df``."""
        frequencies = self.frequencies.take(ids, mode="clip")
        return self._idf.take(frequencies) * (frequencies >= min_df)


class HasVocabulary(Cached):
    """Keeps a ``Vocabulary`` in the fitted attribute ``document_counts_``."""

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.restore(self.document_counts_)

    def _store(self, vocabulary: Vocabulary) -> Vocabulary:
        self.document_counts_, self._vocabulary = vocabulary.counts, vocabulary
        return vocabulary

    def _reset(self) -> None:
        self._clear_cache()
        vars(self).pop("document_counts_", None)

    def _fitted_vocabulary(self, settings: Settings) -> Vocabulary:
        counts = getattr(self, "document_counts_", None)
        if not isinstance(counts, dict) or counts.get("purpose") != fit_signature(settings):
            raise NotFittedError(
                f"this {type(self).__name__} has not been fitted with its present parameters. "
                "Call its fit(X) first, or use stringkernel.SVC, which does so (scikit-learn's SVC "
                "never fits a kernel)"
            )
        return self._vocabulary
