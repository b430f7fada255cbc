"""Texts summed into weight vectors over their dense features, which score and explain others."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.subsequence import dense
from stringkernel.kernels.subsequence.texts import Texts
from stringkernel.kernels.subsequence.tiers import box_size
from stringkernel.runtime.isa import vector_module
from stringkernel.runtime.threads import run_ranges, stop_flag

ATTRIBUTION_PASSES = 6  # attributing a score costs as much as counting this many times


class DenseWeights:
    """A weight vector for each column of ``coef``, over all subsequences of ``symbols``."""

    def __init__(self, texts: Texts, factors: Floats, coef: Floats, symbols: Indices) -> None:
        self.coef = coef.copy()
        self.alphabet, self.boxes = dense.untiered(texts, symbols)
        self.sizes = list(map(box_size, self.boxes))
        self.weights = np.zeros((coef.shape[1], sum(self.sizes)))
        # einsum adds in one fixed order, whatever the batch and the threads; BLAS does not.
        for rows, features in self._features(texts, factors):
            self.weights += np.einsum("ik,ij->kj", coef[rows], features)

    def _counter(self, texts: Texts, factors: Floats) -> dense.DenseCounter:
        scaling = texts.scaling(texts, np.dtype(np.float64))
        return dense.DenseCounter(texts, factors, self.alphabet, scaling)

    def _features(self, texts: Texts, factors: Floats) -> Iterator[tuple[Indices, Matrix]]:
        counter = self._counter(texts, factors)
        batch = max(1, dense.SLICE_BYTES // (8 * sum(self.sizes)))
        for first in range(0, max(1, len(texts)), batch):
            rows = np.arange(first, min(first + batch, len(texts)))
            yield rows, counter.features(rows, self.boxes, np.float64)

    def score(self, texts: Texts, factors: Floats) -> Floats:
        """Return each text's product with each weight vector."""
        batches = self._features(texts, factors)
        return np.concatenate([np.einsum("ij,kj->ik", f, self.weights) for _, f in batches])

    def column_of(self, coef: Floats) -> int | None:
        """Return the weight vector that these coefficients made, if any."""
        return next((k for k, each in enumerate(self.coef.T) if np.array_equal(each, coef)), None)

    def attribute(self, column: int, query: Texts, factors: Floats) -> Floats:
        """Return what each symbol of one text adds to its product with one weight vector."""
        lengths, out = query.settings.lengths, np.zeros(query.extent.size)
        if len(out) < lengths[0]:
            return out
        counter = self._counter(query, factors)
        ends = zip(lengths, self.sizes, accumulate(self.sizes), strict=True)
        primal = {n: self.weights[column, end - size : end] for n, size, end in ends}
        shares = {n: counter.factors[n][0] / n for n in lengths}
        native = vector_module("kernels.subsequence._dense")
        arguments = (out, counter.corpus, counter.n_ranks, primal, shares, counter.decay)
        work = (sum(lengths), sum(self.sizes), counter.n_ranks)
        costs = ATTRIBUTION_PASSES * dense.counting_seconds(0, query.corpus.sizes, *work)
        run_ranges(lambda _: native.attribute(*arguments, stop_flag()), costs, "explaining")
        return out
