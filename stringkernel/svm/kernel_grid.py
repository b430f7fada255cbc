"""The kernels that ``TunedSVC`` tries, of which those of one decay can share a pass."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from stringkernel._typing import Matrix
from stringkernel.base import AnyKernel, fit_kernel
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.operator import KernelOperator
from stringkernel.solver.gram import FLOAT32_RANGE, memory_budget
from stringkernel.svm.trainer import Trainer
from stringkernel.validation.training_set import TrainingSet


class KernelGrid:
    """A kernel with each of some decays and lengths. ``settings`` lists their combinations."""

    def __init__(self, kernel: Any, decay: Any, length: Any, *, is_automatic: bool) -> None:
        given = {"decay": decay, "length": length}
        grid = {name: listed(name, value) for name, value in given.items() if value is not None}
        self.kernel, self.settings = kernel, list(ParameterGrid(grid))
        self.lengths = sorted(
            {n for each in grid.get("length", ()) for n in listed("length", each)}
        )
        self.n_lengths = len(grid.get("length", [None]))
        if not grid:
            return
        if not isinstance(kernel, Kernel):
            raise ValueError(f"{' and '.join(grid)} can be tuned only for a kernel on texts")
        if "length" in grid and is_automatic:  # its weights suit its own lengths
            kernel.set_params(**dict.fromkeys(_keys(kernel, "length_weights")[:1]))
        kernels = [_with(kernel, setting) for setting in self.settings]
        for each in kernels:
            each.prepare([], fit=True)  # which checks its parameters
        if "decay" in grid and not any(map(_depends_on_decay, kernels)):
            raise ValueError(
                "decay has no effect on this kernel, which weighs no gaps; leave it out, or "
                "tune a kernel with gaps, such as SubsequenceKernel(3, max_gap=2)"
            )

    def trainers(
        self, data: TrainingSet, cache_size: float | None, make_trainer: Callable[..., Trainer]
    ) -> Iterator[tuple[AnyKernel, Trainer]]:
        """Yield each fitted kernel, and ``make_trainer(operator, cache_size, matrix)`` for it."""
        if self.settings == [{}]:
            yield self.kernel, make_trainer(fit_kernel(self.kernel, data), cache_size, None)
            return
        n_bytes = (len(self.lengths) + 2) * 4 * len(data) ** 2
        budget = memory_budget(cache_size, 2 * n_bytes)
        has_terms = hasattr(self.kernel, "length_weights")  # one for each length, from one pass
        is_shared = self.n_lengths > 1 and has_terms and n_bytes <= budget
        cache_size = budget / min(2, len(self.settings)) / 2**20  # the best so far keeps its Gram
        for k, setting in enumerate(self.settings):
            if is_shared and k % self.n_lengths == 0:
                planes = np.empty(0)  # let go of the last decay's first
                widest = _with(self.kernel, setting | {"length": self.lengths})
                planes = fit_kernel(widest, data).grams_by_length(np.float32)
            operator, matrix = fit_kernel(kernel := _with(self.kernel, setting), data), None
            if is_shared:
                places = [self.lengths.index(n) for n in listed("length", setting["length"])]
                matrix = _mix(planes, places, operator)
            yield kernel, make_trainer(operator, cache_size, matrix)


def listed(name: str, value: Any) -> list[Any]:
    """Return the candidates of a parameter. A single value is a list of one."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    if not (values := value.tolist() if isinstance(value, np.ndarray) else list(value)):
        raise ValueError(f"{name} must list at least one value to try; got {value!r}")
    return values


def _keys(kernel: Kernel, name: str) -> list[str]:
    return [key for key in kernel.get_params() if key.rpartition("__")[2] == name]


def _depends_on_decay(kernel: Kernel) -> bool:
    parts = [part for part in (kernel, *kernel.get_params().values()) if hasattr(part, "decay")]
    return any(part.settings().depends_on_decay for part in parts)


def _with(kernel: Kernel, setting: dict[str, Any]) -> Kernel:
    """Return a copy whose first part has the setting's length, and every part its decay."""
    parameters, changes = kernel.get_params(), {}
    for name, value in setting.items():
        if not (keys := _keys(kernel, name)):
            raise ValueError(f"{kernel!r} has no {name} to tune")
        if name == "length" and parameters.get(keys[0] + "_weights") is not None:
            raise ValueError("length cannot be tuned in a kernel that has length_weights")
        changes.update(dict.fromkeys(keys[:1] if name == "length" else keys, value))
    return clone(kernel).set_params(**changes)


def _mix(planes: Matrix, places: list[int], operator: KernelOperator) -> Matrix | None:
    """Return the Gram matrix of ``operator`` from its lengths' terms in a kernel of more lengths.

    Whatever the normalisation, the two differ by a factor for each text, which the diagonal
    reveals. The result is None if float32 lost a term.
    """
    wanted, found = (
        operator.diagonal(),
        np.diagonal(planes, 0, 1, 2)[places].sum(axis=0, dtype=float),
    )
    if not (np.isfinite(found) & ((found > 1 / FLOAT32_RANGE) | (wanted == 0))).all():
        return None
    factors = np.sqrt(wanted / np.maximum(found, 1 / FLOAT32_RANGE)).astype(np.float32)
    gram = planes[places[0]].copy()
    for place in places[1:]:
        gram += planes[place]
    gram *= factors
    gram *= factors[:, None]
    return gram
