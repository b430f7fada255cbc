"""What every kernel model shares: fitting a kernel, keeping rows, and scoring in batches."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from stringkernel._typing import Indices
from stringkernel.kernels.auto import choose_kernel
from stringkernel.kernels.auto_sequences import SequenceKernels, sequence_kernels
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.operator import KernelOperator
from stringkernel.kernels.precomputed import PrecomputedKernel
from stringkernel.kernels.vector import VECTOR_KERNELS, VectorKernel
from stringkernel.runtime.caching import Cached, cached_property
from stringkernel.runtime.checks import check_scores
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.familiarity import Familiarity
from stringkernel.text.inputs import Text, describe_rows, string_tags
from stringkernel.validation.rows import (
    Batch,
    InputKind,
    check_rows,
    count_rows,
    holds_texts,
    reusable,
    take,
)
from stringkernel.validation.training_set import TrainingSet, validate

T = TypeVar("T")
AnyKernel: TypeAlias = Kernel | VectorKernel | PrecomputedKernel

# Queries are scored in batches of at most this many rows, and about this many symbols.
QUERY_ROWS = 1 << 14
QUERY_SYMBOLS = 1 << 22


class NoEvidenceWarning(UserWarning):
    """A text is empty, too short or unlike the training texts, so its score says nothing."""


def uses_labels(kernel: AnyKernel) -> bool:
    """Say whether a kernel learns from labels, so that no fold may share it."""
    return getattr(kernel, "uses_labels", False)


def fit_kernel(kernel: Any, data: TrainingSet, rows: Indices | None = None) -> KernelOperator:
    """Fit a kernel and return its operator on all the data. Only ``rows`` show it their labels."""
    if uses_labels(kernel):
        rows = np.arange(len(data)) if rows is None else rows
        operator = kernel.fit(take(data.X, rows), data.y[rows], data.weights[rows]).prepare(data.X)
    else:
        operator = kernel.prepare(data.X, fit=True)
    if data.kind == "texts" and not operator.diagonal().any():
        raise ValueError(
            f"every training text is empty or too short for {kernel!r}: none has as "
            "many symbols as the kernel compares at a time. Use a shorter length"
        )
    return operator


class KernelModel(Cached, BaseEstimator):
    """A model that sees its input only through a kernel.

    A subclass's ``fit`` calls ``_validate``, ``_choose_kernel`` and last ``_store``. It predicts
    through ``_apply``, which calls its ``_products`` on each batch of queries.

    Attributes
    ----------
    kernel_ : Kernel or str
        The fitted kernel, or the name of a kernel on numbers.
    cleaner_ : TextCleaner or None
        What is applied to texts before the kernel.
    support_ : ndarray of int
        The training rows that the model keeps.
    support_vectors_ : list of texts, or array
        Those rows, cleaned. It is empty if the kernel is precomputed.
    """

    kernel: Any
    preprocess: Any
    gamma: Any
    degree: Any
    coef0: Any
    n_jobs: int | None
    kernel_: Any

    def _set_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments, unchanged, under their own names."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def set_params(self: T, **params: Any) -> T:
        """Set parameters. Those of a kernel object are named as in ``kernel__decay``."""
        kernel = params.get("kernel", vars(self)["kernel"])
        if isinstance(kernel, str) and (nested := [n for n in params if n.startswith("kernel__")]):
            raise ValueError(
                f"{nested[0]} needs a kernel object, but kernel={kernel!r}; "
                "give one, such as SubsequenceKernel(), or use TunedSVC"
            )
        return BaseEstimator.set_params(self, **params)

    def _validate(self, X: Any, y: Any, sample_weight: Any, **options: Any) -> TrainingSet:
        """Check the input as the kernel needs it. The options are those of ``validate``."""
        X, kernel, names = reusable(X), self.kernel, ("auto", "precomputed", *VECTOR_KERNELS)
        if not isinstance(kernel, Kernel) and not (isinstance(kernel, str) and kernel in names):
            raise ValueError(
                f"kernel must be a kernel object, such as SubsequenceKernel(), or one of "
                f"{', '.join(map(repr, names))}; got {kernel!r}"
            )
        if kernel in names[1:] and holds_texts(X):
            raise ValueError(
                f"kernel={kernel!r} needs numbers, but X holds texts; "
                "use kernel='auto' or a SubsequenceKernel"
            )
        kind = None if kernel == "auto" else _input_kind(kernel)
        return validate(self, X, y, sample_weight, kind=kind, preprocess=self.preprocess, **options)

    def _choose_kernel(self, data: TrainingSet, *, keep_rare: bool = False) -> tuple[Any, float]:
        """Return the unfitted kernel that ``kernel`` stands for, and a C that suits it."""
        if data.kind == "precomputed":
            return PrecomputedKernel(data.given_rows), 1.0
        if data.kind == "vectors":
            name = "rbf" if self.kernel == "auto" else self.kernel
            return VectorKernel.of(name, self.gamma, self.degree, self.coef0, data.X), 1.0
        if self.kernel != "auto":
            return clone(self.kernel), 1.0
        if options := sequence_kernels(data.X):
            return self._select_kernel(data, options), options.C
        return choose_kernel(data.X, keep_rare=keep_rare)

    def _select_kernel(self, data: TrainingSet, options: SequenceKernels) -> Kernel:
        """Return one of the kernels that suit DNA or proteins."""
        raise NotImplementedError

    def _store(
        self, data: TrainingSet, kernel: AnyKernel, operator: KernelOperator, support: Indices
    ) -> None:
        """Keep the kernel and the ``support`` rows of the data, which makes the model fitted."""
        self.cleaner_, self.support_ = data.cleaner, data.given_rows[support]
        self._operator = operator.subset(support).detach()
        if isinstance(kernel, PrecomputedKernel):
            self.support_vectors_, self.kernel_ = np.empty((0, 0)), "precomputed"
            return
        self.support_vectors_ = take(data.X, support)
        if isinstance(kernel, VectorKernel):
            self.gamma_, self.degree_, self.coef0_ = kernel.gamma, kernel.degree, kernel.coef0
            self.kernel_ = kernel.name
        else:
            learnt = data.X if kernel.can_read([]) is None else []
            self.familiarity_, self.kernel_ = Familiarity.of(learnt), kernel

    @cached_property
    def _operator(self) -> KernelOperator:
        """The kernel on the rows that were kept."""
        self._check_fitted()
        kernel = self.kernel_
        if kernel == "precomputed":
            kernel = PrecomputedKernel(self.support_)
        elif isinstance(kernel, str):
            kernel = VectorKernel(kernel, self.gamma_, self.degree_, self.coef0_)
        return kernel.prepare(self.support_vectors_)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")

    def _batches(self, X: Any) -> Iterator[Batch]:
        """Yield runs of checked queries, each small enough to hold its features."""
        self._check_fitted()
        rows = check_rows(self, X, _input_kind(self.kernel_))
        size = QUERY_ROWS
        if isinstance(rows, list) and (n_symbols := sum(map(len, rows))) > QUERY_SYMBOLS:
            size = min(size, 1 + len(rows) * QUERY_SYMBOLS // n_symbols)
        for first in range(0, max(1, count_rows(rows)), size):
            yield Batch.of(rows[first : first + size], self.cleaner_)

    def _products(self, batch: Batch) -> NDArray[Any]:
        """Return the model's weighted sums of kernel values: a row for each query."""
        raise NotImplementedError

    def _evidence(self, batch: Batch, products: NDArray[Any]) -> NDArray[np.bool_]:
        if not isinstance(batch.rows, list):
            return np.ones(len(products), bool)
        return products.any(axis=1) & self._is_familiar(batch.rows)

    def _is_familiar(self, texts: list[Text]) -> NDArray[np.bool_]:
        readable = self.kernel_.can_read(texts)
        return self.familiarity_(texts) if readable is None else readable

    def _apply_quietly(
        self, X: Any, finish: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray
    ) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """Return ``finish(products)``, computed in bounded memory, and which rows have evidence."""
        results, evidence = [], []
        with thread_limit(self.n_jobs):
            for batch in self._batches(X):
                products = check_scores(self._products(batch))
                evidence.append(self._evidence(batch, products))
                results.append(finish(products))
        return np.concatenate(results), np.concatenate(evidence)

    def _apply(
        self, X: Any, finish: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray
    ) -> NDArray[Any]:
        """Return ``finish(products)``, and warn of texts without evidence."""
        results, has_evidence = self._apply_quietly(X, finish)
        if not has_evidence.all():
            rows = describe_rows(np.flatnonzero(~has_evidence).tolist())
            message = f"no evidence in {rows}: empty, too short, or unlike the training texts"
            warnings.warn(message, NoEvidenceWarning, stacklevel=4)
        return results

    def has_evidence(self, X: Any) -> NDArray[np.bool_]:
        """Return False for each text that is too short, or is unlike the training texts.

        Such a text still gets a finite score, but that score says nothing about the text.
        """
        return self._apply_quietly(X, lambda products: np.empty(0))[1]

    def __sklearn_is_fitted__(self) -> bool:
        return "kernel_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.kernel, Kernel):
            return string_tags(tags)
        tags.input_tags.pairwise = isinstance(self.kernel, str) and self.kernel == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags


def _input_kind(kernel: Kernel | str) -> InputKind:
    if isinstance(kernel, str):
        return "precomputed" if kernel == "precomputed" else "vectors"
    return "texts"
