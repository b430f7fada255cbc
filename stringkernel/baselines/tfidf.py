"""Texts as n-gram vectors, for the models that take no kernel."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from stringkernel.features.vectorizer import SubsequenceVectorizer
from stringkernel.text.cleaner import resolve_cleaner
from stringkernel.text.inputs import Text, as_texts

FEW_FEATURES = 10_000  # with more, those of a single text are dropped
PAIR_WEIGHT = 0.25  # of word pairs against words, in the squared norm
SAMPLE_TEXTS = 200
MAX_MEAN_WORD_SIZE = 10  # characters; "words" any longer are sequences or whole clauses


def _unit(texts: list[Text]) -> str:
    """Return "word" unless words would be useless, as in DNA or a script without spaces."""
    if isinstance(texts[0], bytes):
        return "byte"
    sample: list[Any] = [text[:1000] for text in texts[:: -(-len(texts) // SAMPLE_TEXTS)]]
    if not all(isinstance(text, str) for text in sample):
        return "word"
    sizes = [len(word) for text in sample for word in text.split()]
    return "word" if np.sum(sizes) <= MAX_MEAN_WORD_SIZE * len(sizes) else "char"


class NGrams(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """The usual features of a text classifier: TF-IDF of words and word pairs, or word counts.

    Texts without words to speak of get their character 1- to 5-grams instead.
    """

    def __init__(self, preprocess: Any = "auto", tfidf: bool = True) -> None:
        self.preprocess = preprocess
        self.tfidf = tfidf

    def fit_transform(self, X: Any, y: object = None) -> Any:
        """Learn the features, and return a sparse row for each text."""
        self.cleaner_ = resolve_cleaner(self.preprocess)
        if not any(texts := self._clean(X)):
            raise ValueError("every training text is empty, which leaves nothing to learn from")
        unit = _unit(texts)
        has_pairs = unit == "word" and self.tfidf
        self.vectorizer_ = SubsequenceVectorizer(
            (1, 2) if has_pairs else 1 if unit == "word" else (1, 2, 3, 4, 5),
            1.0,
            length_weights=(1.0, PAIR_WEIGHT) if has_pairs else None,
            unit=unit,
            max_gap=0,
            idf="subsequence" if self.tfidf else None,
            counts="log" if self.tfidf else "raw",
            normalize="total" if self.tfidf else False,
        )
        counts = self.vectorizer_.fit_counts(texts)
        if self.tfidf:
            frequencies = self.vectorizer_.document_counts_["frequencies"]
            is_large = np.count_nonzero(frequencies) > FEW_FEATURES
            is_pruned = is_large and np.count_nonzero(frequencies > 1) > len(texts)
            self.vectorizer_.min_df = 2 if is_pruned else 1
            counts = counts._replace(settings=self.vectorizer_.settings())
        return self.vectorizer_.transform_counts(counts)

    def fit(self, X: Any, y: object = None) -> "NGrams":
        """Learn the features."""
        self.fit_transform(X)
        return self

    def transform(self, X: Any) -> Any:
        """Return a sparse row for each text."""
        return self.vectorizer_.transform(self._clean(X))

    def get_feature_names_out(self, input_features: object = None) -> Any:
        """Return the n-gram of each column."""
        return self.vectorizer_.get_feature_names_out()

    def _clean(self, X: Any) -> list[Text]:
        return as_texts(X) if self.cleaner_ is None else self.cleaner_.transform(X)
