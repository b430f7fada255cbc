"""A string kernel as the covariance of scikit-learn's Gaussian processes."""

from copy import copy
from typing import Any

import joblib
import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import kernels
from sklearn.gaussian_process.kernels import Hyperparameter

from stringkernel._typing import Floats
from stringkernel.kernels.base import Kernel, check_kernel
from stringkernel.kernels.subsequence.kernel import SubsequenceKernel
from stringkernel.runtime.checks import check_number
from stringkernel.runtime.memory import check_fits
from stringkernel.text.inputs import as_texts

STEP = 1e-6  # in the logarithm of a decay; rounding then costs a derivative about 1e-9


def _copy(kernel: Kernel, **changes: Any) -> Kernel:
    """Copy a kernel and its parts, which keep what they have learnt. Each takes the ``changes``."""
    kernel = copy(kernel)
    for name, value in vars(kernel).items():
        is_part = isinstance(value, Kernel)
        setattr(kernel, name, _copy(value, **changes) if is_part else changes.get(name, value))
    return kernel


def _has_decay(part: Any) -> bool:
    if isinstance(part, SubsequenceKernel):
        return part.settings().depends_on_decay
    return isinstance(part, Kernel) and "decay" in part.get_params(deep=False)


def _check_bounds(name: str, bounds: Any, limit: float = np.inf) -> Any:
    if isinstance(bounds, str) and bounds == "fixed":
        return bounds
    if np.shape(bounds) != (2,):
        raise ValueError(f"{name} must be a pair (low, high), or 'fixed'; got {bounds!r}")
    low = check_number(name, bounds[0], 0, limit)
    return low, check_number(name, bounds[1], low, limit, include_low=True)


class GaussianProcessKernel(kernels.GenericKernelMixin, kernels.Kernel):
    """``scale * kernel``, for ``GaussianProcessRegressor`` and ``GaussianProcessClassifier``.

    Its hyperparameters are the decay of each part of ``kernel`` that depends on one, and then the
    scale. It adds to and multiplies with scikit-learn's ``WhiteKernel`` and ``ConstantKernel``, and
    with others of its kind. Values are computed in float64, and texts are not cleaned.

    Parameters
    ----------
    kernel : Kernel
        Its decay is where the search starts. A Gaussian process never fits a kernel to texts, so
        one that learns from them, such as with ``idf``, must be fitted. Clones keep that fit.
    scale : float, default=1
        The prior variance, if the kernel is normalised.
    decay_bounds, scale_bounds : pair of float, or "fixed"
        The range to search. A decay is at most 1.

    Examples
    --------
    "car" and "cat" share only "ca", so their kernel is decay⁴, and its derivative by the
    logarithm of the decay is four times that:

    >>> kernel = GaussianProcessKernel(SubsequenceKernel(2, 0.5, normalize=False))
    >>> values, gradient = kernel(["car", "cat"], eval_gradient=True)
    >>> gradient[0, 1].round(6).tolist()
    [0.25, 0.0625]
    """

    def __init__(
        self,
        kernel: Kernel,
        scale: float = 1.0,
        *,
        decay_bounds: tuple[float, float] | str = (1e-3, 1.0),
        scale_bounds: tuple[float, float] | str = (1e-5, 1e5),
    ) -> None:
        self.kernel = kernel
        self.scale = scale
        self.decay_bounds = decay_bounds
        self.scale_bounds = scale_bounds

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters. With ``deep``, the kernel's are named as in ``kernel__decay``."""
        nested = check_kernel("kernel", self.kernel).get_params() if deep else {}
        return super().get_params() | {f"kernel__{name}": value for name, value in nested.items()}

    def __sklearn_clone__(self) -> "GaussianProcessKernel":
        cloned = copy(self)
        cloned.kernel = _copy(check_kernel("kernel", self.kernel))
        return cloned

    @property
    def hyperparameters(self) -> list[Hyperparameter]:
        """The decays, and then the scale."""
        decay_bounds = _check_bounds("decay_bounds", self.decay_bounds, 1)
        names = [f"{name}__decay" for name, part in self.get_params().items() if _has_decay(part)]
        scale = Hyperparameter("scale", "numeric", _check_bounds("scale_bounds", self.scale_bounds))
        return [*(Hyperparameter(name, "numeric", decay_bounds) for name in names), scale]

    def _free(self) -> dict[str, float]:
        values = self.get_params()
        names = [each.name for each in self.hyperparameters if not each.fixed]
        return {name: check_number(name, values[name], 0) for name in names}

    @property
    def theta(self) -> Floats:
        """The logarithms of the hyperparameters that are not fixed."""
        return np.log(list(self._free().values()))

    @theta.setter
    def theta(self, theta: Floats) -> None:
        if len(theta) != len(names := list(self._free())):
            raise ValueError(f"theta must have an entry for each of {names}; got {len(theta)}")
        self.kernel = _copy(self.kernel)  # the user's own object may serve elsewhere too
        self.set_params(**dict(zip(names, np.exp(theta).tolist(), strict=True)))

    def _evaluate(self, method: str, *texts: Any) -> Floats:
        # Rounding in float32 would swamp the differences, and make the matrix indefinite.
        kernel = _copy(check_kernel("kernel", self.kernel), dtype=np.float64)
        try:
            values = getattr(kernel, method)(*texts).astype(np.float64, copy=False)
        except NotFittedError:
            raise NotFittedError(
                f"{self.kernel!r} learns from texts, and a Gaussian process never fits a kernel; "
                "use GaussianProcessKernel(kernel.fit(texts))"
            ) from None
        values *= check_number("scale", self.scale, 0)
        return values

    def __call__(self, X: Any, Y: Any = None, eval_gradient: bool = False) -> Any:
        """Return k(X, Y) and, with ``eval_gradient``, its derivatives by ``theta`` on a last axis.

        Each free decay costs two more Gram matrices.
        """
        if not eval_gradient:
            return self._evaluate("__call__", X, Y)
        if Y is not None:
            raise ValueError("the gradient can be evaluated only when Y is None")
        texts, free = as_texts(X), self._free()
        size = 8 * len(texts) ** 2 * (len(free) + 4)
        check_fits(size, f"The gradient on {len(texts):,} texts", "Fit on a sample of them")
        values, gradient = self(texts), np.empty((len(texts), len(texts), len(free)))
        for k, (name, value) in enumerate(free.items()):
            if name == "scale":
                gradient[..., k] = values
                continue
            # A backward difference of the second order, since a decay cannot step above 1.
            near, far = (
                self.__sklearn_clone__().set_params(**{name: value * np.exp(-step)})(texts)
                for step in (STEP, 2 * STEP)
            )
            gradient[..., k] = (3 * (values - near) - (near - far)) / (2 * STEP)
        return values, gradient

    def diag(self, X: Any) -> Floats:
        """Return k(x, x) for each text."""
        return self._evaluate("diag", X)

    def is_stationary(self) -> bool:
        """Return False, as texts have no differences that the kernel could depend on."""
        return False

    def _contents(self) -> list[Any]:
        return [
            (name, type(value), joblib.hash(value._fitted_state()))
            if isinstance(value, Kernel)
            else (name, np.asarray(value, object).tolist())
            for name, value in self.get_params().items()
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GaussianProcessKernel) and self._contents() == other._contents()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.kernel!r}, scale={self.scale:.3g})"
