"""The input of models that take no kernel: checked rows, and texts as n-gram vectors."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import validate_data

from stringkernel import validation
from stringkernel._typing import Floats
from stringkernel.base import resolve_cleaner
from stringkernel.features.vectorizer import SubsequenceVectorizer
from stringkernel.text.inputs import Text, as_texts

FEW_FEATURES = 10_000  # with more, those of a single text are dropped
PAIR_WEIGHT = 0.25  # of word pairs against words, in the squared norm
SAMPLE_TEXTS = 200
LONGEST_MEAN_WORD = 10  # characters; "words" any longer are sequences or whole clauses


def check_vectors(model: BaseEstimator, X: Any, *, reset: bool) -> Any:
    """Return a float64 array or CSR matrix."""
    X = validation.reusable(X)
    return validate_data(model, X, reset=reset, accept_sparse="csr", dtype=np.float64)


def labelled_rows(
    model: BaseEstimator, X: Any, y: Any, sample_weight: Any = None, class_weight: Any = None
) -> tuple[Any, Any, Floats]:
    """Forget a model's earlier fit; return the rows of non-zero weight, labels and weights.

    The rows are a list of texts, or vectors.
    """
    for name in [name for name in vars(model) if name.endswith("_")]:
        delattr(model, name)
    X = validation.reusable(X)
    if isinstance(X, list | tuple) and not X:
        raise ValueError("X holds no rows to learn from")
    X = as_texts(X) if validation.holds_texts(X) else check_vectors(model, X, reset=True)
    if isinstance(X, list):
        validation.check_not_cells(X)
    y = validation.check_labels(y, len(X) if isinstance(X, list) else X.shape[0])
    weights = validation.check_weights(sample_weight, len(y))
    if class_weight is not None:
        factors = validation.weigh_classes(class_weight, y, weights)
        weights *= [factors[label] for label in y.tolist()]
    rows = np.flatnonzero(weights)
    return X if len(rows) == len(y) else validation.take(X, rows), y[rows], weights[rows]


def _unit(texts: list[Text]) -> str:
    """Return "word" unless words would be useless, as in DNA or a script without spaces."""
    if isinstance(texts[0], bytes):
        return "byte"
    sample: list[Any] = [text[:1000] for text in texts[:: -(-len(texts) // SAMPLE_TEXTS)]]
    if not all(isinstance(text, str) for text in sample):
        return "word"
    sizes = [len(word) for text in sample for word in text.split()]
    return "word" if np.sum(sizes) <= LONGEST_MEAN_WORD * len(sizes) else "char"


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
