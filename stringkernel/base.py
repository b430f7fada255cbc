"""What every kernel model shares: from the user's input to a basis, and back after a pickle."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, assert_all_finite, check_array
from sklearn.utils.validation import validate_data

from stringkernel import validation
from stringkernel._typing import Floats, Indices
from stringkernel.kernels.auto import choose_kernel
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.operator import KernelOperator
from stringkernel.kernels.vector import (
    VECTOR_KERNELS,
    PrecomputedOperator,
    VectorOperator,
    variance,
)
from stringkernel.multiclass.calibration import number_copies
from stringkernel.runtime.checks import check_choice, check_integer, check_number
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.cleaner import TextCleaner
from stringkernel.text.familiarity import Familiarity
from stringkernel.text.inputs import as_texts, describe_rows, string_tags

T = TypeVar("T")

# A precomputed matrix with more values than this is checked only where it is read.
SCANNED_VALUES = 1 << 18

# Queries are scored in batches of at most this many rows, and about this many symbols.
QUERY_ROWS = 1 << 14
QUERY_SYMBOLS = 1 << 22


class NoEvidenceWarning(UserWarning):
    """A text is empty, too short or unlike the training texts, so its score says nothing."""


def resolve_cleaner(preprocess: Any) -> TextCleaner | None:
    """Return a model's own copy of the cleaner that ``preprocess`` asks for."""
    if isinstance(preprocess, TextCleaner):
        return clone(preprocess)
    if preprocess is None or (isinstance(preprocess, str) and preprocess == "auto"):
        return None if preprocess is None else TextCleaner()
    raise ValueError(f"preprocess must be 'auto', None or a TextCleaner; got {preprocess!r}")


def copies_after_cleaning(X: Any, n_rows: int, preprocess: Any) -> Indices:
    """Return a number for each checked row, which texts share if they are equal once cleaned."""
    cleaner = resolve_cleaner(preprocess)
    return number_copies(cleaner.transform(X) if cleaner and isinstance(X, list) else X, n_rows)


def _check_symmetry(gram: NDArray[Any]) -> None:
    """Refuse a matrix on which the solver would never settle, judging by a sample."""
    step = 1 + len(gram) // 32
    sample = gram[::step, ::step]
    if np.abs(sample - sample.T).max() > 1e-3 * np.abs(sample).max():
        raise ValueError("a precomputed kernel must be symmetric: rows and columns in one order")


@dataclass(frozen=True, eq=False)
class Training:
    """The checked training rows of non-zero weight."""

    basis: KernelOperator
    data: Any  # cleaned texts, or vectors; None if the kernel is precomputed
    y: NDArray[Any]  # labels or targets; empty for a model that takes none
    weights: Floats  # sample weight times class weight
    rows: Indices  # where each row stood in the user's X
    C: float  # what suits the kernel

    @property
    def groups(self) -> Indices:
        """A number for each row. Rows with the same number belong in the same fold."""
        return number_copies(self.data, len(self.rows))


class KernelModel(BaseEstimator):
    """A model that sees its input only through a kernel.

    A subclass has the parameters ``kernel``, ``preprocess``, ``gamma``, ``degree``, ``coef0`` and
    ``n_jobs``. Inside ``thread_limit(self.n_jobs)`` its ``fit`` calls ``_prepare`` first and
    ``_keep`` last. It predicts through ``_apply``, which calls ``_products`` on each batch.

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

    _counts_rare_features = False  # under "auto"; a model that measures distances needs them

    def set_params(self: T, **params: Any) -> T:
        """Set parameters. Those of a kernel object are named as in ``kernel__decay``."""
        kernel = params.get("kernel", vars(self)["kernel"])
        if isinstance(kernel, str) and (nested := [n for n in params if n.startswith("kernel__")]):
            raise ValueError(
                f"{nested[0]} needs a kernel object, but kernel={kernel!r}; "
                "give one, such as SubsequenceKernel(), or use TunedSVC"
            )
        return BaseEstimator.set_params(self, **params)

    def _prepare(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        check_y: Callable[[Any, int], NDArray[Any]] | None = validation.check_labels,
    ) -> Training:
        """Forget any earlier fit, check the input, drop rows of weight 0 and fit the kernel."""
        for name in [name for name in vars(self) if name.endswith("_") or name == "_cache"]:
            delattr(self, name)
        X = validation.reusable(X)
        self.kernel_ = self._check_kernel(X)
        cleaner = resolve_cleaner(self.preprocess)
        self.cleaner_ = cleaner if self._reads_texts else None
        data = self._check_rows(X, reset=True)
        n_rows = len(data) if self._reads_texts else data.shape[0]
        if not n_rows:
            raise ValueError("X holds no texts to learn from")
        if self._reads_texts:
            validation.check_not_cells(data)
        y = check_y(y, n_rows) if check_y else np.empty(0)
        weights = self._weigh(y, validation.check_weights(sample_weight, n_rows))
        rows = np.flatnonzero(weights)
        if len(rows) < n_rows:
            y, weights = y[rows] if check_y else y, weights[rows]
        self._check_problem(y, weights)
        if self.kernel_ == "precomputed":
            _check_symmetry(data)
            return Training(PrecomputedOperator(data, rows, True), None, y, weights, rows, 1.0)
        data = validation.take(data, rows) if len(rows) < n_rows else data
        basis, C = self._fit_kernel(data)
        if self._reads_texts:
            self.familiarity_ = Familiarity.of(data)
        return Training(basis, data, y, weights, rows, C)

    def _weigh(self, y: NDArray[Any], weights: Floats) -> Floats:
        """Return each row's weight in the fit. A subclass may bring in class weights."""
        return weights

    def _check_problem(self, y: NDArray[Any], weights: Floats) -> None:
        """A subclass may refuse the rows of non-zero weight here, before any kernel work."""

    def _adjust(self, kernel: Kernel) -> Kernel:
        """Return the kernel to fit on the texts. A subclass may change its parameters."""
        return kernel

    def _check_kernel(self, X: Any) -> Any:
        if isinstance(self.kernel, Kernel):
            return clone(self.kernel)
        names = ("auto", "precomputed", *VECTOR_KERNELS)
        if not isinstance(self.kernel, str) or self.kernel not in names:
            raise ValueError(
                f"kernel must be a kernel object, such as SubsequenceKernel(), or one of "
                f"{', '.join(map(repr, names))}; got {self.kernel!r}"
            )
        if not validation.holds_texts(X):
            return "rbf" if self.kernel == "auto" else self.kernel
        if self.kernel != "auto":
            raise ValueError(
                f"kernel={self.kernel!r} needs numbers, but X holds texts; "
                "use kernel='auto' or a SubsequenceKernel"
            )
        return "auto"

    @property
    def _reads_texts(self) -> bool:
        return not isinstance(self.kernel_, str) or self.kernel_ == "auto"

    def _check_rows(self, X: Any, *, reset: bool) -> Any:
        """Return cleaned texts, float64 vectors, or the user's own matrix of kernel values."""
        if self._reads_texts:
            texts = as_texts(X)
            return texts if self.cleaner_ is None else self.cleaner_.transform(texts)
        X = validation.reusable(X)
        if not reset and validation.holds_texts(X):
            raise ValueError("this model was trained on numbers, but X does not hold numbers")
        if self.kernel_ != "precomputed":
            return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)
        types = [np.float64, np.float32]
        matrix = check_array(X, dtype=types, ensure_all_finite=False, input_name="X")
        if matrix.size <= SCANNED_VALUES:
            assert_all_finite(matrix, input_name="X")
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset and matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                f"a precomputed kernel must be a square matrix of the training rows against "
                f"themselves; got shape {matrix.shape}"
            )
        return matrix

    def _fit_kernel(self, data: Any) -> tuple[KernelOperator, float]:
        if not self._reads_texts:
            self.gamma_ = self._check_gamma(data)
            self.degree_ = check_integer("degree", self.degree, 0)
            self.coef0_ = check_number("coef0", self.coef0, -np.inf)
            return self._pack(data), 1.0
        C = 1.0
        if self.kernel_ == "auto":
            self.kernel_, C = choose_kernel(data)
            if self._counts_rare_features:
                names = [name for name in self.kernel_.get_params() if name.endswith("min_df")]
                self.kernel_.set_params(**dict.fromkeys(names, 0))
        self.kernel_ = self._adjust(self.kernel_)
        basis = self.kernel_.prepare(data, fit=True)
        if not basis.diagonal().any():
            raise ValueError(
                f"every training text is empty or too short for {self.kernel_!r}: none has as "
                "many symbols as a subsequence needs. Use a shorter length"
            )
        return basis, C

    def _check_gamma(self, vectors: Any) -> float:
        if not isinstance(self.gamma, str):
            return check_number("gamma", self.gamma, 0, include_low=True)
        is_scaled = check_choice("gamma", self.gamma, ("scale", "auto")) == "scale"
        spread = variance(vectors) if is_scaled else 1.0
        return 1 / (vectors.shape[1] * spread) if spread > 0 else 1.0

    def _pack(self, data: Any) -> KernelOperator:
        if self._reads_texts:
            return self.kernel_.prepare(as_texts(data, "support_vectors_"))
        if self.kernel_ == "precomputed":
            return PrecomputedOperator(np.empty((0, 0)), self.support_)
        name = check_choice("kernel_", self.kernel_, VECTOR_KERNELS)
        return VectorOperator(data, name, self.gamma_, self.degree_, self.coef0_)

    def _keep(self, training: Training, rows: Indices) -> None:
        """Keep these rows of ``training`` for prediction, which makes the model fitted."""
        data = training.data
        self.support_vectors_ = np.empty((0, 0)) if data is None else validation.take(data, rows)
        self._cache = {"basis": training.basis.subset(rows).detach()}
        self.support_ = training.rows[rows]

    def _derived(self, name: str, build: Callable[[], T]) -> T:
        """Return something that follows from the fitted attributes, building it on first use.

        It is left out of pickles. Threads that race each build it, and all get the first result.
        """
        cache = self.__dict__.setdefault("_cache", {})
        return cache[name] if name in cache else cache.setdefault(name, build())

    @property
    def _basis(self) -> KernelOperator:
        """The kept rows, ready to meet queries."""
        self._check_fitted()
        return self._derived("basis", lambda: self._pack(self.support_vectors_))

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first")

    def _batches(self, X: Any) -> Iterator[Any]:
        """Yield runs of checked queries, each small enough to hold its features."""
        self._check_fitted()
        data = self._check_rows(X, reset=False)
        size = QUERY_ROWS
        if self._reads_texts and (n_symbols := sum(map(len, data))) > QUERY_SYMBOLS:
            size = min(size, 1 + len(data) * QUERY_SYMBOLS // n_symbols)
        for first in range(0, max(1, len(data) if self._reads_texts else data.shape[0]), size):
            yield data[first : first + size]

    def _products(self, queries: KernelOperator) -> NDArray[Any]:
        """Return the model's weighted sums of kernel values: a row for each query."""
        raise NotImplementedError

    def _evidence(self, batch: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        products = self._products(self._basis.encode(batch))
        if not self._reads_texts:
            return products, np.ones(len(products), bool)
        return products, (products != 0).any(axis=1) & self.familiarity_(batch)

    def _apply(
        self, X: Any, finish: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray
    ) -> NDArray[Any]:
        """Return ``finish(products)`` in bounded memory, and warn of texts without evidence."""
        results, evidence = [], []
        with thread_limit(self.n_jobs):
            for products, has_evidence in map(self._evidence, self._batches(X)):
                evidence.append(has_evidence)
                results.append(finish(products))
        if not all(map(np.ndarray.all, evidence)):
            rows = describe_rows(np.flatnonzero(~np.concatenate(evidence)).tolist())
            message = f"no evidence in {rows}: empty, too short, or unlike the training texts"
            warnings.warn(message, NoEvidenceWarning, stacklevel=4)
        return np.concatenate(results)

    def has_evidence(self, X: Any) -> NDArray[np.bool_]:
        """Return False for each text that is too short, or is unlike the training texts.

        Such a text still gets a finite score, but that score says nothing about the text.
        """
        with thread_limit(self.n_jobs):
            return np.concatenate([self._evidence(batch)[1] for batch in self._batches(X)])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_cache"}

    def __sklearn_is_fitted__(self) -> bool:
        return "support_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.kernel, Kernel):
            return string_tags(tags)
        tags.input_tags.pairwise = isinstance(self.kernel, str) and self.kernel == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags
