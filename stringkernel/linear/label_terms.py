"""The terms of one view where a text can have several labels."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import rel_entr

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.features.ngrams.counts import MIN_DIVERGENCE, SMOOTHING
from stringkernel.linear.terms import Piece, Terms, feature_sums, smoothing_of
from stringkernel.solver.linear import SparseRows

SVM_POWER, NAIVE_BAYES_POWER = 0.25, 0.5
MIN_PRIOR = 1e-6


class LabelTerms(Terms):
    """Each term sets one label against the rows that lack it.

    A feature that tells one label is noise for the others, so no one weighting of the features
    suits them all. The labels share the passes over features weighted by idf alone, and each
    label's coefficients are then scaled by how much each feature tells of that label.
    """

    signs: Matrix

    def train(
        self, X: SparseRows, codes: Indices, weights: Floats, is_wanted: Any
    ) -> Iterator[Piece]:
        powers = [SVM_POWER] * len(self.costs) + [NAIVE_BAYES_POWER]
        powers = [power for power, wanted in zip(powers, is_wanted, strict=False) if wanted]
        presence = X.as_matrix()
        presence.data = np.ones_like(presence.data)
        counts = self._sides(presence, codes, weights)
        priors = np.bincount(codes, weights, len(self.signs)) @ (self.signs > 0) / weights.sum()
        for piece in super().train(X, codes, weights, is_wanted):
            strengths = _strengths(*counts(piece.outputs), priors[piece.outputs])
            pairs = zip(piece.coefs, powers, strict=True)
            yield piece._replace(coefs=[coef * strengths**power for coef, power in pairs])

    def _sides(
        self, matrix: csr_matrix, codes: Indices, weights: Floats
    ) -> Callable[[slice], tuple[Matrix, Matrix]]:
        """Return what gives each feature's sum over some labels' rows, and over their others."""
        sums = feature_sums(matrix, codes, weights, len(self.signs))
        whole = np.ravel(sums.sum(axis=0))[:, None]

        def sides(outputs: slice) -> tuple[Matrix, Matrix]:
            inside = (csr_matrix(self.signs[:, outputs].T > 0) @ sums).T.toarray(order="C")
            return inside, np.maximum(whole - inside, 0)

        return sides

    def _naive_bayes(
        self, X: SparseRows, codes: Indices, weights: Floats
    ) -> Callable[[slice], Matrix]:
        sides, smoothing = self._sides(X.as_matrix(), codes, weights), smoothing_of(X)

        def log_ratios(outputs: slice) -> Matrix:
            inside, outside = (side + smoothing for side in sides(outputs))
            inside *= outside.sum(axis=0) / np.maximum(inside.sum(axis=0), smoothing)
            return np.log(inside / outside, dtype=np.float32) / 2

        return log_ratios


def _strengths(inside: Matrix, outside: Matrix, priors: Floats) -> Matrix:
    """Return KL(p(label | feature) ‖ p(label)), over its mean for that label."""
    priors = np.clip(priors, MIN_PRIOR, 1 - MIN_PRIOR)
    shares = (inside + SMOOTHING * priors) / (inside + outside + SMOOTHING)
    divergences = rel_entr(shares, priors) + rel_entr(1 - shares, 1 - priors)
    divergences = np.maximum(divergences, MIN_DIVERGENCE, dtype=np.float32)
    return divergences * len(divergences) / np.maximum(divergences.sum(axis=0), MIN_DIVERGENCE)
