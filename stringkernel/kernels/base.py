"""What all kernel objects share: the calls that users make, and arithmetic."""

from abc import ABC, abstractmethod
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from stringkernel._typing import Matrix
from stringkernel.kernels.operator import KernelOperator
from stringkernel.text.inputs import Text, as_texts, string_tags

KernelT = TypeVar("KernelT", bound="Kernel")


class Kernel(BaseEstimator, ABC):
    """A positive semi-definite similarity between texts."""

    @abstractmethod
    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        """Check the parameters and pack checked texts; with ``fit``, learn idf from them too."""

    def fit(self: KernelT, X: Any, y: object = None) -> KernelT:
        """Learn the rarity weights that ``idf`` asks for. Other kernels need no fitting."""
        self.prepare(as_texts(X), fit=True)
        return self

    def __call__(self, X: Any, Y: Any = None) -> Matrix:
        """Return k(X[i], Y[j]), of shape (len(X), len(Y)). Without ``Y``, X meets itself."""
        rows = as_texts(X)
        if Y is None or Y is X:
            return self.prepare(rows).gram()
        columns = self.prepare(as_texts(Y, "Y"))
        return columns.against(columns.encode(rows))

    def diag(self, X: Any) -> Matrix:
        """Return k(x, x) for each text, of shape (len(X),)."""
        basis = self.prepare(as_texts(X))
        return basis.diagonal().astype(basis.dtype)

    def pair(self, s: Text, t: Text) -> float:
        """Return k(s, t) for two texts."""
        return float(self([s], [t])[0, 0])

    def definition(self) -> dict[str, Any]:
        """Return the parameters and the fitted state that decide this kernel's values."""
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        parameters = self.get_params(deep=False)
        parameters.pop("n_jobs", None)
        parameters.pop("algorithm", None)
        for name, value in parameters.items():  # so that 1, 1.0 and [1] are one definition
            if name == "dtype":
                parameters[name] = np.dtype(value).name
            elif not isinstance(value, str | Kernel | None):
                parameters[name] = np.ravel(value).astype(np.float64).tolist()
        return parameters | fitted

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


def check_kernel(name: str, kernel: object) -> Kernel:
    """Return ``kernel`` if it is a kernel object."""
    if not isinstance(kernel, Kernel):
        raise TypeError(f"{name} must be a kernel such as SubsequenceKernel(); got {kernel!r}")
    return kernel
