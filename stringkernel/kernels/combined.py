"""Kernels built from other kernels: sums, multiples, polynomials and radial basis functions."""

import heapq
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.base import Kernel, check_kernel
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.checks import check_integer, check_number
from stringkernel.text.inputs import Text

STRIP_VALUES = 1 << 18  # a curve is applied to this many values at a time
CURVE_REMEDY = "lower the degree, or normalise the inner kernel"


def _prepare(name: str, kernel: object, texts: list[Text], fit: bool) -> KernelOperator:
    return check_kernel(name, kernel).prepare(texts, fit=fit)


class SumKernel(Kernel):
    """The sum of two kernels, which is what ``k1 + k2`` returns.

    Examples
    --------
    >>> from stringkernel import SpectrumKernel
    >>> (SpectrumKernel(1) + 0.5 * SpectrumKernel(2)).pair("a", "a")
    1.0
    """

    def __init__(self, k1: Kernel, k2: Kernel) -> None:
        self.k1 = k1
        self.k2 = k2

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        parts = [_prepare("k1", self.k1, texts, fit), _prepare("k2", self.k2, texts, fit)]
        return _Mixture(parts, 1.0)


class ScaledKernel(Kernel):
    """A kernel times a factor of at least 0, which is what ``factor * kernel`` returns."""

    def __init__(self, kernel: Kernel, factor: float = 1.0) -> None:
        self.kernel = kernel
        self.factor = factor

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        factor = check_number("factor", self.factor, 0, include_low=True)
        return _Mixture([_prepare("kernel", self.kernel, texts, fit)], factor)


class PolynomialKernel(Kernel):
    """``(kernel(s, t) + coef0) ** degree``, for a whole ``degree`` and ``coef0 >= 0``.

    Examples
    --------
    >>> from stringkernel import SpectrumKernel
    >>> PolynomialKernel(SpectrumKernel(2, normalize=False), degree=2).pair("abab", "ab")
    9.0
    """

    def __init__(self, kernel: Kernel, degree: int = 2, coef0: float = 1.0) -> None:
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        degree = check_integer("degree", self.degree, 1)
        coef0 = check_number("coef0", self.coef0, 0, include_low=True)
        inner = _prepare("kernel", self.kernel, texts, fit)
        return _Curved(inner, partial(_polynomial, degree, coef0))


class RBFKernel(Kernel):
    """``exp(-gamma * d²)``, where d is the distance between two texts in ``kernel``'s features.

    Examples
    --------
    >>> from stringkernel import SpectrumKernel
    >>> round(RBFKernel(SpectrumKernel(1), gamma=0.5).pair("a", "b"), 4)  # d² = 2
    0.3679
    """

    def __init__(self, kernel: Kernel, gamma: float = 1.0) -> None:
        self.kernel = kernel
        self.gamma = gamma

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        gamma = check_number("gamma", self.gamma, 0)
        return _Curved(_prepare("kernel", self.kernel, texts, fit), partial(_radial, gamma))


def _polynomial(degree: int, coef0: float, st: Floats, ss: Floats, tt: Floats) -> Floats:
    return (st + coef0) ** degree


def _radial(gamma: float, st: Floats, ss: Floats, tt: Floats) -> Floats:
    return np.exp(-gamma * np.maximum(ss + tt - 2 * st, 0))


def _check_range(values: Matrix, remedy: str) -> None:
    if not np.isfinite(values).all():
        raise OverflowError(f"the kernel's values are beyond {values.dtype}; {remedy}")


class _Mixture(KernelOperator):
    """A factor times the sum of some bases of the same rows."""

    def __init__(self, parts: Sequence[KernelOperator], factor: float) -> None:
        self.parts = parts
        self.factor = factor
        self.dtype = max((part.dtype for part in parts), key=lambda dtype: dtype.itemsize)
        self.has_fast_matvec = all(part.has_fast_matvec for part in parts)
        with np.errstate(over="ignore"):
            _check_range(self.diagonal().astype(self.dtype), "lower the factor, or use float64")

    def __len__(self) -> int:
        return len(self.parts[0])

    def encode(self, X: Any) -> KernelOperator:
        return _Mixture([part.encode(X) for part in self.parts], self.factor)

    def subset(self, rows: Indices) -> KernelOperator:
        return _Mixture([part.subset(rows) for part in self.parts], self.factor)

    def detach(self) -> KernelOperator:
        return _Mixture([part.detach() for part in self.parts], self.factor)

    def diagonal(self) -> Floats:
        return self._total([part.diagonal() for part in self.parts]) * self.factor

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        for k, part in enumerate(self.parts):
            part.accumulate(
                out, None if rows is None else self._part(rows, k), weight * self.factor
            )

    def matvec(self, coef: Floats) -> Callable[[KernelOperator], Floats]:
        scorers = [part.matvec(coef * self.factor) for part in self.parts]
        return lambda rows: self._total([f(self._part(rows, k)) for k, f in enumerate(scorers)])

    def feature_matrices(self) -> list[tuple[float, Any]]:
        return [
            (self.factor * factor, X)
            for part in self.parts
            for factor, X in part.feature_matrices()
        ]

    def attributor(self, coef: Floats) -> Callable[[Text], Floats]:
        splitters = [part.attributor(coef * self.factor) for part in self.parts]
        return lambda text: self._total([split(text) for split in splitters])

    def top_features(self, coef: Floats, most: int) -> dict[str, float]:
        # Each part's features carry the square root of the factor.
        lists = [part.top_features(coef * self.factor**0.5, most).items() for part in self.parts]
        weights: dict[str, float] = {}
        for name, weight in heapq.merge(*lists, key=lambda item: -item[1]):
            weights.setdefault(name, weight)  # a name that parts share keeps its greatest weight
        return dict(islice(weights.items(), most))

    @staticmethod
    def _part(rows: KernelOperator, k: int) -> KernelOperator:
        assert isinstance(rows, _Mixture)
        return rows.parts[k]

    @staticmethod
    def _total(terms: list[Floats]) -> Floats:
        return sum(terms[1:], terms[0])


class _Curved(KernelOperator):
    """``curve(k(s, t), k(s, s), k(t, t))`` over an inner basis."""

    def __init__(
        self, inner: KernelOperator, curve: Callable[[Floats, Floats, Floats], Floats]
    ) -> None:
        self.inner = inner
        self.curve = curve
        self.dtype = inner.dtype

    def __len__(self) -> int:
        return len(self.inner)

    def encode(self, X: Any) -> KernelOperator:
        return _Curved(self.inner.encode(X), self.curve)

    def subset(self, rows: Indices) -> KernelOperator:
        return _Curved(self.inner.subset(rows), self.curve)

    def detach(self) -> KernelOperator:
        return _Curved(self.inner.detach(), self.curve)

    def diagonal(self) -> Floats:
        squares = self.inner.diagonal()
        with np.errstate(over="ignore"):
            diagonal = self.curve(squares, squares, squares)
            _check_range(diagonal.astype(self.dtype), CURVE_REMEDY)
        return diagonal

    def gram(self, dtype: DTypeLike | None = None) -> Matrix:
        out = self.inner.gram(dtype)
        squares = out.diagonal().astype(np.float64)
        return self._bend(out, squares, squares)

    def against(self, rows: KernelOperator, dtype: DTypeLike | None = None) -> Matrix:
        assert isinstance(rows, _Curved)
        out = self.inner.against(rows.inner, dtype)
        return self._bend(out, rows.inner.diagonal(), self.inner.diagonal())

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        values = self.gram(out.dtype) if rows is None else self.against(rows, out.dtype)
        for i, row in enumerate(values):
            first = i if rows is None else 0
            out[i, first:] += weight * row[first:]

    def _bend(self, out: Matrix, row_squares: Floats, column_squares: Floats) -> Matrix:
        step = max(1, STRIP_VALUES // max(1, out.shape[1]))
        for first in range(0, len(out), step):
            strip = slice(first, first + step)
            with np.errstate(over="ignore"):
                out[strip] = self.curve(out[strip], row_squares[strip, None], column_squares)
            _check_range(out[strip], CURVE_REMEDY)
        return out
