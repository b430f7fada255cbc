"""Score and explain texts by a linear model's weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stringkernel._typing import Floats, Matrix
from stringkernel.features.ngrams.vocabulary import NGramVocabulary
from stringkernel.kernels.combined import merge_top_features
from stringkernel.linear.encoder import Embedder, centred
from stringkernel.text.inputs import Text
from stringkernel.validation.rows import Batch


@dataclass(frozen=True, eq=False)
class Embedding:
    """An encoder's part of the scores."""

    encoder: Any
    revision: str | None
    mean: Matrix
    coef: Matrix  # (dimensions, outputs)

    def __call__(self, texts: list[Text]) -> Matrix:
        return centred(Embedder(self.encoder, self.revision)(texts), self.mean) @ self.coef


@dataclass(frozen=True, eq=False)
class LinearScorer:
    """Gives each view's features times its ``coef``, summed, plus any encoder's part."""

    views: list[tuple[NGramVocabulary, Matrix]]  # each one's vocabulary and coef
    embedding: Embedding | None
    n_outputs: int

    @property
    def reads_strings(self) -> bool:
        """Whether it was trained on strings, and not on bytes or lists of tokens."""
        return bool(self.embedding) or any(each.kind == "characters" for each, _ in self.views)

    def __call__(self, batch: Batch) -> Floats:
        scores = np.zeros((len(batch.rows), self.n_outputs))
        for vocabulary, coef in self.views:
            scores += vocabulary.score(batch.rows, coef)
        if self.embedding is not None and batch.given:
            scores += self.embedding(batch.given)
        return scores

    def attribute(self, text: Text, output: int) -> Floats:
        """Return what each character of a cleaned text adds to one output, the encoder apart."""
        parts = (vocabulary.attribute(text, coef[:, output]) for vocabulary, coef in self.views)
        return sum(parts, np.zeros(len(text)))

    def baseline(self, text: Text, output: int) -> float:
        """Return the part of one output that belongs to no character."""
        return 0.0

    def top_features(self, output: int, sign: int, k: int) -> dict[str, float]:
        """Return the named features of greatest weight. One that views share has its greatest."""
        tops = [
            vocabulary.top_features(sign * coef[:, output], k) for vocabulary, coef in self.views
        ]
        return merge_top_features(tops, k)
