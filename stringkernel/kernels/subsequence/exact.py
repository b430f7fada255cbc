"""The exact kernel, whose gaps are unbounded."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.features.normalizing import length_factors
from stringkernel.features.settings import Settings
from stringkernel.features.vocabulary import Vocabulary
from stringkernel.features.weighting import weigh_symbols
from stringkernel.kernels.operator import KernelOperator
from stringkernel.kernels.subsequence import dense, dp, planner
from stringkernel.kernels.subsequence.primal import DenseWeights
from stringkernel.kernels.subsequence.texts import Texts
from stringkernel.kernels.subsequence.top_features import shortlist_features
from stringkernel.runtime.blas import mirror
from stringkernel.runtime.caching import cached_property
from stringkernel.runtime.memory import kernel_matrix
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.corpus import Corpus, pack, spread_over_characters
from stringkernel.text.inputs import Text


def _norms(texts: Texts) -> Floats:
    """Return the norm of each text's features at each length, less the factor decay ** length."""
    scaling = texts.scaling(texts, texts.settings.dtype)
    with thread_limit(texts.settings.n_jobs):
        if alphabet := planner.plan_norms(texts):
            squares = dense.self_kernels(texts, scaling, alphabet)
        else:
            squares = dp.self_kernels(texts, scaling)
    if not np.isfinite(squares).all():
        raise OverflowError(
            f"the kernel of a text of up to {texts.extent.size:,} symbols is beyond float64 at "
            f"length {scaling.lengths[-1]} and decay {scaling.decay}; lower the decay or the length"
        )
    return np.sqrt(squares) / scaling.scale**0.5


class ExactOperator(KernelOperator):
    """Packed texts and their norms. ``vocabulary`` holds the idf of symbols, if that is used."""

    def __init__(
        self,
        settings: Settings,
        vocabulary: Vocabulary | None,
        corpus: Corpus,
        norms: Floats | None = None,
    ) -> None:
        self.settings, self.vocabulary, self.dtype = settings, vocabulary, settings.dtype
        is_weighted = corpus.weights is not None
        self.texts = Texts(settings, corpus if is_weighted else weigh_symbols(corpus, vocabulary))
        self.norms = _norms(self.texts) if norms is None else norms
        self.factors = length_factors(settings, self.norms)

    @cached_property
    def _primal(self) -> DenseWeights | None:
        return None  # ``matvec`` leaves its weights here, for ``attributor`` to reuse

    def __len__(self) -> int:
        return len(self.texts)

    def encode(self, X: list[Text]) -> "ExactOperator":
        corpus = pack(X, self.settings.unit, self.texts.corpus)
        return ExactOperator(self.settings, self.vocabulary, corpus)

    def subset(self, rows: Indices) -> "ExactOperator":
        corpus = self.texts.corpus.subset(rows)
        return ExactOperator(self.settings, self.vocabulary, corpus, self.norms[rows])

    def detach(self) -> "ExactOperator":
        # The last bits of a norm depend on which texts shared its vector.
        return ExactOperator(self.settings, self.vocabulary, self.texts.corpus)

    def diagonal(self) -> Floats:
        return np.square(self.norms * self.factors).sum(axis=1)

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        self._add_planes(out[None], rows, weight)

    def grams_by_length(self, dtype: DTypeLike | None = None) -> Matrix:
        out = kernel_matrix((len(self.settings.lengths), len(self), len(self)), dtype or self.dtype)
        self._add_planes(out, None, 1.0)
        for plane in out:
            mirror(plane)
        return out

    def _add_planes(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        left = self if rows is None else rows
        assert isinstance(left, ExactOperator)
        columns = None if rows is None else self.texts
        sides = (left.texts, left.factors * weight**0.5, columns, self.factors * weight**0.5)
        with thread_limit(self.settings.n_jobs):
            if alphabet := planner.plan_matrix(left.texts, columns, out.dtype):
                dense.accumulate(out, *sides, alphabet)
            else:
                dp.accumulate(out, *sides)

    def matvec(self, coef: Floats) -> Callable[[KernelOperator], Floats]:
        symbols = planner.plan_primal(self.texts, coef.shape[1])
        if symbols is None:
            return super().matvec(coef)
        with thread_limit(self.settings.n_jobs):
            weights = self._primal = DenseWeights(self.texts, self.factors, coef, symbols)

        def score(rows: KernelOperator) -> Floats:
            assert isinstance(rows, ExactOperator)
            with thread_limit(self.settings.n_jobs):
                return weights.score(rows.texts, rows.factors)

        return score

    def gram_seconds(self) -> float:
        return planner.gram_seconds(self.texts, np.dtype(np.float32))

    def dense_features(self, max_width: float) -> Matrix | None:
        symbols = self.texts.frequencies.nonzero()[0]
        width = sum(len(symbols) ** length for length in self.settings.lengths)
        if self.settings.algorithm == "dp" or not 0 < width <= max_width:
            return None
        with thread_limit(self.settings.n_jobs):
            return dense.all_features(self.texts, self.factors, symbols)

    def attributor(self, coef: Floats) -> Callable[[Text], Floats]:
        attribute_symbols: Callable[[Texts, Floats], Floats]
        if self._primal and (column := self._primal.column_of(coef)) is not None:
            attribute_symbols = partial(self._primal.attribute, column)
        else:
            used = self.subset(coef.nonzero()[0])
            attribute_symbols = dp.attributor(used.texts, coef[coef != 0, None] * used.factors)

        def attribute(text: Text) -> Floats:
            query = self.encode([text])
            with thread_limit(self.settings.n_jobs):
                values = attribute_symbols(query.texts, query.factors)
            return spread_over_characters(values, text, self.settings.unit)

        return attribute

    def top_features(self, coef: Floats, k: int) -> dict[str, float]:
        with thread_limit(self.settings.n_jobs):
            return shortlist_features(self.texts, coef.reshape(-1, 1) * self.factors, k)
