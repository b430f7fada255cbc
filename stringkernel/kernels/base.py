"""What all kernel objects share: the calls that users make, and arithmetic."""

from abc import ABC, abstractmethod
from inspect import Parameter, signature
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from stringkernel._typing import Matrix
from stringkernel.kernels.operator import KernelOperator
from stringkernel.text.inputs import Text, as_texts, string_tags

KernelT = TypeVar("KernelT", bound="Kernel")


class Kernel(BaseEstimator, ABC):
    """A positive semi-definite similarity between texts. A subclass implements ``prepare``."""

    # The parameters that ``definition`` lists even at their defaults. Never add to these.
    _always_defined: tuple[str, ...] = ()

    @abstractmethod
    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        """Check the parameters and encode checked texts; with ``fit``, learn idf from them too."""

    @property
    def uses_labels(self) -> bool:
        """Whether ``fit`` learns from ``y``. Models refit such a kernel in every fold."""
        return False

    def fit(self: KernelT, X: Any, y: Any = None, sample_weight: Any = None) -> KernelT:
        """Learn what the parameters ask for, such as idf. Many kernels need no fitting."""
        self.prepare(as_texts(X), fit=True)
        return self

    def __call__(self, X: Any, Y: Any = None) -> Matrix:
        """Return k(X[i], Y[j]), of shape (len(X), len(Y)). ``Y`` is X by default."""
        rows = as_texts(X)
        if Y is None or Y is X:
            return self.prepare(rows).gram()
        texts = as_texts(Y, "Y")
        columns = self.settled(rows + texts).prepare(texts)
        return columns.against(columns.encode(rows))

    def settled(self, texts: list[Text]) -> "Kernel":
        """Return a kernel that reads any part of these checked texts as this one reads them all."""
        return self

    def diag(self, X: Any) -> Matrix:
        """Return k(x, x) for each text, of shape (len(X),)."""
        operator = self.prepare(as_texts(X))
        return operator.diagonal().astype(operator.dtype)

    def pair(self, s: Text, t: Text) -> float:
        """Return k(s, t) for two texts."""
        return float(self([s], [t])[0, 0])

    def can_read(self, texts: list[Text]) -> NDArray[np.bool_] | None:
        """Say which checked texts hold something to compare, if a fixed alphabet decides that.

        With None, a model judges a query by how like the training texts it is written.
        """
        return None

    def vectorizer(self) -> Any:
        """Return an unfitted transformer of texts into this kernel's sparse features."""
        raise TypeError(f"{self!r} has no listed features; Nystroem approximates them")

    def definition(self) -> dict[str, Any]:
        """Return the parameters and fitted state that decide this kernel's values.

        Gram files hold a hash of this. A parameter at its default is left out, unless it is in
        ``_always_defined``, so that a new parameter does not change the hash of an old file.
        """
        definition = self._fitted_state()
        for name, parameter in signature(type(self)).parameters.items():
            if name not in ("n_jobs", "algorithm"):
                value = _canonical(name, getattr(self, name))
                if name in self._always_defined or value != _canonical(name, parameter.default):
                    definition[name] = value
        return definition

    def _fitted_state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def __add__(self, other: object) -> "Kernel":
        from stringkernel.kernels.combined import SumKernel

        return SumKernel(self, other) if isinstance(other, Kernel) else NotImplemented

    def __radd__(self, other: object) -> "Kernel":
        return self if isinstance(other, int) and other == 0 else NotImplemented  # for sum()

    def __mul__(self, factor: object) -> "Kernel":
        from stringkernel.kernels.combined import ScaledKernel

        return ScaledKernel(self, float(factor)) if isinstance(factor, Real) else NotImplemented

    __rmul__ = __mul__

    def __sklearn_tags__(self) -> Tags:
        return string_tags(super().__sklearn_tags__())


def _canonical(name: str, value: Any) -> Any:
    """Return one form for equal parameter values, such as 1, 1.0 and [1]."""
    if value is Parameter.empty or (name != "dtype" and isinstance(value, str | Kernel | None)):
        return value
    return np.dtype(value).name if name == "dtype" else np.ravel(value).astype(float).tolist()


def check_kernel(name: str, kernel: object) -> Kernel:
    """Return ``kernel`` if it is a kernel object."""
    if not isinstance(kernel, Kernel):
        raise TypeError(f"{name} must be a kernel such as SubsequenceKernel(); got {kernel!r}")
    return kernel
