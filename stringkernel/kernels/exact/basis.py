"""Texts made ready for the exact subsequence kernel."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from stringkernel.kernels.basis import Basis, Floats, Indices, Matrix
from stringkernel.kernels.exact import dp
from stringkernel.kernels.exact.texts import Texts
from stringkernel.kernels.matrices import mirror
from stringkernel.kernels.settings import Settings
from stringkernel.runtime.memory import kernel_matrix
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.corpus import Corpus
from stringkernel.text.inputs import Text

Packer = Callable[[list[Text], Corpus], Corpus]


def _norms(texts: Texts) -> Floats:
    """Return the norm of each text's features at each length, less the factor decay ** length."""
    scaling = texts.scaling(texts, texts.settings.dtype)
    with thread_limit(texts.settings.n_jobs):
        squares = dp.self_kernels(texts, scaling)
    if not np.isfinite(squares).all():
        raise OverflowError(
            f"the kernel of a text of up to {texts.extent.size:,} symbols is beyond float64 at "
            f"length {scaling.lengths[-1]} and decay {scaling.decay}; lower the decay or the length"
        )
    return np.sqrt(squares) / scaling.scale**0.5


class ExactBasis(Basis):
    """Packed texts and their norms. ``packer(texts, like)`` packs further texts to match."""

    def __init__(
        self, settings: Settings, corpus: Corpus, packer: Packer, norms: Floats | None = None
    ) -> None:
        self.settings = settings
        self.dtype = settings.dtype
        self.packer = packer
        self.texts = Texts(settings, corpus)
        self.norms = _norms(self.texts) if norms is None else norms
        self.factors = settings.factors(self.norms)

    def __len__(self) -> int:
        return len(self.texts)

    def encode(self, X: list[Text]) -> "ExactBasis":
        return ExactBasis(self.settings, self.packer(X, self.texts.corpus), self.packer)

    def subset(self, rows: Indices) -> "ExactBasis":
        corpus = self.texts.corpus.subset(rows)
        return ExactBasis(self.settings, corpus, self.packer, self.norms[rows])

    def detach(self) -> "ExactBasis":
        # The last bits of a norm depend on which texts shared its vector.
        return ExactBasis(self.settings, self.texts.corpus, self.packer)

    def diagonal(self) -> Floats:
        return np.square(self.norms * self.factors).sum(axis=1)

    def accumulate(self, out: Matrix, rows: Basis | None, weight: float) -> None:
        self._add_planes(out[None], rows, weight)

    def grams_by_length(self, dtype: DTypeLike | None = None) -> Matrix:
        out = kernel_matrix((len(self.settings.lengths), len(self), len(self)), dtype or self.dtype)
        self._add_planes(out, None, 1.0)
        for plane in out:
            mirror(plane)
        return out

    def _add_planes(self, out: Matrix, rows: Basis | None, weight: float) -> None:
        left = self if rows is None else rows
        assert isinstance(left, ExactBasis)
        columns = None if rows is None else self.texts
        with thread_limit(self.settings.n_jobs):
            dp.accumulate(out, left.texts, left.factors * weight, columns, self.factors)
