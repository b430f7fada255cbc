"""The feature matrices that the default model is trained on: one for each view of the texts."""

from typing import Any, Protocol

import numpy as np

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.features.ngrams.counts import count_ngrams
from stringkernel.features.ngrams.view import View
from stringkernel.linear.encoder import Embedder, centred
from stringkernel.linear.scorer import Embedding
from stringkernel.solver.linear import SOLVE_SECONDS, SparseRows
from stringkernel.text.inputs import Text


class Source(Protocol):
    """Features that were extracted once, and are weighed afresh for each set of training rows."""

    name: str
    has_counts: bool  # which naive Bayes needs
    seconds: float  # about what training on all the rows takes

    def fit(self, rows: Indices, codes: Indices | None, weights: Floats) -> Any:
        """Return the weighting that these rows alone give."""

    def matrix(self, weighting: Any, rows: Indices | None) -> SparseRows:
        """Return some texts' features. None is all of them, and is the last request."""

    def part(self, weighting: Any, coef: Matrix) -> Any:
        """Return what it takes to score new texts by ``coef``."""


class NGramSource:
    """Counted n-grams, weighted by their idf and by how well they tell the classes apart."""

    has_counts = True

    def __init__(self, view: View, texts: list[Text], groups: Indices) -> None:
        self.name, self.counts = str(view), count_ngrams(view, texts, groups)
        self.seconds = len(self.counts.rows.ids) * SOLVE_SECONDS

    def fit(self, rows: Indices, codes: Indices | None, weights: Floats) -> Any:
        return self.counts.label_weights(rows, codes, weights)

    def matrix(self, weighting: Any, rows: Indices | None) -> SparseRows:
        features, columns = self.counts.weighted(weighting, rows)
        return SparseRows(*features, len(columns))

    def part(self, weighting: Any, coef: Matrix) -> Any:
        return self.counts.vocabulary(weighting), coef


class EmbeddingSource:
    """Sentence embeddings, centred on the training rows and scaled to length 1."""

    name = "encoder"
    has_counts = False

    def __init__(self, embedder: Embedder, texts: list[Text]) -> None:
        self.embedder, self.vectors = embedder, embedder(texts)
        self.seconds = self.vectors.size * SOLVE_SECONDS

    def fit(self, rows: Indices, codes: Indices | None, weights: Floats) -> Any:
        return np.average(self.vectors[rows], axis=0, weights=weights[rows]).astype(np.float32)

    def matrix(self, weighting: Any, rows: Indices | None) -> SparseRows:
        dense = centred(self.vectors if rows is None else self.vectors[rows], weighting)
        n_rows, width = dense.shape
        columns = np.tile(np.arange(width, dtype=np.int32), n_rows)
        return SparseRows(np.arange(n_rows + 1) * width, columns, dense.ravel(), width)

    def part(self, weighting: Any, coef: Matrix) -> Any:
        return Embedding(self.embedder.encoder, self.embedder.revision, weighting, coef)
