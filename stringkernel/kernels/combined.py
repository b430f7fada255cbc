"""Kernels built from other kernels: sums, multiples, polynomials and radial basis functions."""

import heapq
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sklearn.pipeline import FeatureUnion

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.base import Kernel, check_kernel
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.checks import check_integer, check_number
from stringkernel.text.inputs import Text, as_texts

STRIP_VALUES = 1 << 18  # an elementwise function is applied to this many values at a time
DEGREE_REMEDY = "lower the degree, or normalise the inner kernel"


class _Combination(Kernel):
    """A kernel made of the kernels in the parameters that ``_part_names`` lists."""

    _part_names: tuple[str, ...] = ("kernel",)

    def _parts(self) -> list[Kernel]:
        return [check_kernel(name, getattr(self, name)) for name in self._part_names]

    def _prepare_parts(self, texts: list[Text], fit: bool) -> list[KernelOperator]:
        return [part.prepare(texts, fit=fit) for part in self._parts()]

    @property
    def uses_labels(self) -> bool:
        return any(part.uses_labels for part in self._parts())

    def can_read(self, texts: list[Text]) -> NDArray[np.bool_] | None:
        answers = [part.can_read(texts) for part in self._parts()]
        known = [answer for answer in answers if answer is not None]
        return np.logical_or.reduce(known) if len(known) == len(answers) else None

    def settled(self, texts: list[Text]) -> Kernel:
        parts = [part.settled(texts) for part in self._parts()]
        return copy(self).set_params(**dict(zip(self._part_names, parts, strict=True)))

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "_Combination":
        """Fit each part."""
        texts = as_texts(X)
        for part in self._parts():
            part.fit(texts, y, sample_weight)
        self.prepare([])  # checks this kernel's own parameters
        return self


@dataclass(eq=False, repr=False)
class SumKernel(_Combination):
    """The sum of two kernels, which is what ``k1 + k2`` returns.

    Examples
    --------
    >>> from stringkernel import SpectrumKernel
    >>> (SpectrumKernel(1) + 0.5 * SpectrumKernel(2)).pair("a", "a")
    1.0
    """

    k1: Kernel
    k2: Kernel

    _part_names = ("k1", "k2")

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        return WeightedSum(self._prepare_parts(texts, fit), 1.0)

    def vectorizer(self) -> FeatureUnion:
        return FeatureUnion([("k1", self.k1.vectorizer()), ("k2", self.k2.vectorizer())])


@dataclass(eq=False, repr=False)
class ScaledKernel(_Combination):
    """A kernel times a factor of at least 0, which is what ``factor * kernel`` returns."""

    kernel: Kernel
    factor: float = 1.0

    _always_defined = ("factor",)

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        factor = check_number("factor", self.factor, 0, include_low=True)
        return WeightedSum(self._prepare_parts(texts, fit), factor)

    def vectorizer(self) -> FeatureUnion:
        weights = {"kernel": check_number("factor", self.factor, 0, include_low=True) ** 0.5}
        return FeatureUnion([("kernel", self.kernel.vectorizer())], transformer_weights=weights)


@dataclass(eq=False, repr=False)
class PolynomialKernel(_Combination):
    """``(kernel(s, t) + coef0) ** degree``, for a whole ``degree`` and ``coef0 >= 0``.

    Examples
    --------
    >>> from stringkernel import SpectrumKernel
    >>> PolynomialKernel(SpectrumKernel(2, normalize=False), degree=2).pair("abab", "ab")
    9.0
    """

    kernel: Kernel
    degree: int = 2
    coef0: float = 1.0

    _always_defined = ("degree", "coef0")

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        degree = check_integer("degree", self.degree, 1)
        coef0 = check_number("coef0", self.coef0, 0, include_low=True)
        return _Elementwise(self._prepare_parts(texts, fit), partial(_polynomial, degree, coef0))


@dataclass(eq=False, repr=False)
class RBFKernel(_Combination):
    """``exp(-gamma * d²)``, where d is the distance between two texts in ``kernel``'s features.

    Examples
    --------
    >>> from stringkernel import SpectrumKernel
    >>> round(RBFKernel(SpectrumKernel(1), gamma=0.5).pair("a", "b"), 4)  # d² = 2
    0.3679
    """

    kernel: Kernel
    gamma: float = 1.0

    _always_defined = ("gamma",)

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        gamma = check_number("gamma", self.gamma, 0)
        return _Elementwise(self._prepare_parts(texts, fit), partial(_radial, gamma))


def _polynomial(degree: int, coef0: float, st: Floats, ss: Floats, tt: Floats) -> Floats:
    return (st + coef0) ** degree


def _radial(gamma: float, st: Floats, ss: Floats, tt: Floats) -> Floats:
    return np.exp(-gamma * np.maximum(ss + tt - 2 * st, 0))


def _check_range(values: Matrix, remedy: str) -> None:
    if not np.isfinite(values).all():
        raise OverflowError(f"the kernel's values are beyond {values.dtype}; {remedy}")


@dataclass(eq=False)
class _Composite(KernelOperator):
    """An operator made of ``parts``, which all hold the same rows."""

    parts: list[KernelOperator]

    def __post_init__(self) -> None:
        self.dtype = max((part.dtype for part in self.parts), key=lambda dtype: dtype.itemsize)

    def __len__(self) -> int:
        return len(self.parts[0])

    def encode(self, X: Any) -> KernelOperator:
        return replace(self, parts=[part.encode(X) for part in self.parts])

    def subset(self, rows: Indices) -> KernelOperator:
        return replace(self, parts=[part.subset(rows) for part in self.parts])

    def detach(self) -> KernelOperator:
        return replace(self, parts=[part.detach() for part in self.parts])

    def gram_seconds(self) -> float:
        return sum(part.gram_seconds() for part in self.parts)


def _part(rows: KernelOperator, k: int = 0) -> KernelOperator:
    assert isinstance(rows, _Composite)
    return rows.parts[k]


def _total(terms: list[Floats]) -> Floats:
    return sum(terms[1:], terms[0])


@dataclass(eq=False)
class WeightedSum(_Composite):
    """A factor times the sum of the parts."""

    factor: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self.has_fast_matvec = all(part.has_fast_matvec for part in self.parts)
        with np.errstate(over="ignore"):
            _check_range(self.diagonal().astype(self.dtype), "lower the factor, or use float64")

    def diagonal(self) -> Floats:
        return _total([part.diagonal() for part in self.parts]) * self.factor

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        for k, part in enumerate(self.parts):
            part.accumulate(out, None if rows is None else _part(rows, k), weight * self.factor)

    def matvec(self, coef: Floats) -> Callable[[KernelOperator], Floats]:
        scorers = [part.matvec(coef * self.factor) for part in self.parts]
        return lambda rows: _total([score(_part(rows, k)) for k, score in enumerate(scorers)])

    def multiply(self, rows: Indices, coef: Floats, columns: Indices, dtype: DTypeLike) -> Floats:
        terms = [part.multiply(rows, coef, columns, dtype) for part in self.parts]
        return _total(terms) * self.factor

    def matvec_seconds(self) -> float:
        return sum(part.matvec_seconds() for part in self.parts)

    def feature_matrices(self) -> list[tuple[float, Any]] | None:
        matrices = []
        for part in self.parts:
            if (terms := part.feature_matrices()) is None:
                return None
            matrices += [(self.factor * factor, X) for factor, X in terms]
        return matrices

    def attributor(self, coef: Floats) -> Callable[[Text], Floats]:
        attributors = [part.attributor(coef * self.factor) for part in self.parts]
        return lambda text: _total([attribute(text) for attribute in attributors])

    def baseline(self, coef: Floats, text: Text) -> float:
        return sum(part.baseline(coef * self.factor, text) for part in self.parts)

    def hypothetical_attributor(self, coef: Floats) -> Callable[[list[Text]], list[Floats]]:
        attributors = [part.hypothetical_attributor(coef * self.factor) for part in self.parts]
        return lambda texts: [
            _total(list(terms))
            for terms in zip(*(each(texts) for each in attributors), strict=True)
        ]

    def top_features(self, coef: Floats, k: int) -> dict[str, float]:
        # Each part's features carry the square root of the factor.
        scaled = coef * self.factor**0.5
        return merge_top_features([part.top_features(scaled, k) for part in self.parts], k)


def merge_top_features(tops: Sequence[dict[str, float]], k: int) -> dict[str, float]:
    """Return the first ``k`` of several lists. A name that they share keeps its greatest weight."""
    weights: dict[str, float] = {}
    for name, weight in heapq.merge(*(top.items() for top in tops), key=lambda item: -item[1]):
        weights.setdefault(name, weight)
    return dict(islice(weights.items(), k))


@dataclass(eq=False)
class _Elementwise(_Composite):
    """``function(k(s, t), k(s, s), k(t, t))``, where k is the only part."""

    function: Callable[[Floats, Floats, Floats], Floats]

    def diagonal(self) -> Floats:
        squares = _part(self).diagonal()
        with np.errstate(over="ignore"):
            diagonal = self.function(squares, squares, squares)
            _check_range(diagonal.astype(self.dtype), DEGREE_REMEDY)
        return diagonal

    def gram(self, dtype: DTypeLike | None = None) -> Matrix:
        out = _part(self).gram(dtype)
        squares = out.diagonal().astype(np.float64)
        return self._transform(out, squares, squares)

    def against(self, rows: KernelOperator, dtype: DTypeLike | None = None) -> Matrix:
        out = _part(self).against(_part(rows), dtype)
        return self._transform(out, _part(rows).diagonal(), _part(self).diagonal())

    def accumulate(self, out: Matrix, rows: KernelOperator | None, weight: float) -> None:
        values = self.gram(out.dtype) if rows is None else self.against(rows, out.dtype)
        for i, row in enumerate(values):
            first = i if rows is None else 0
            out[i, first:] += weight * row[first:]

    def _linearise(self, coef: Floats, text: Text) -> tuple[Floats, float]:
        """Return coefficients for the part, and a constant, that give this one text its score.

        The constant is the score if the part's values were 0. As in GkmExplain, what each row adds
        to that is shared out as its value of the part is.
        """
        part = _part(self)
        values = part.against(query := part.encode([text]), np.float64)[0]
        squares = query.diagonal(), part.diagonal()
        unmatched = self.function(np.zeros_like(values), *squares)
        gains = coef * (self.function(values, *squares) - unmatched)
        return gains / np.where(values, values, 1), float(coef @ unmatched)

    def attributor(self, coef: Floats) -> Callable[[Text], Floats]:
        return lambda text: _part(self).attributor(self._linearise(coef, text)[0])(text)

    def baseline(self, coef: Floats, text: Text) -> float:
        slopes, constant = self._linearise(coef, text)
        return constant + _part(self).baseline(slopes, text)

    def hypothetical_attributor(self, coef: Floats) -> Callable[[list[Text]], list[Floats]]:
        def attribute(text: Text) -> Floats:
            return _part(self).hypothetical_attributor(self._linearise(coef, text)[0])([text])[0]

        return lambda texts: list(map(attribute, texts))

    def _transform(self, out: Matrix, row_squares: Floats, column_squares: Floats) -> Matrix:
        step = max(1, STRIP_VALUES // max(1, out.shape[1]))
        for first in range(0, len(out), step):
            strip = slice(first, first + step)
            with np.errstate(over="ignore"):
                out[strip] = self.function(out[strip], row_squares[strip, None], column_squares)
            _check_range(out[strip], DEGREE_REMEDY)
        return out
