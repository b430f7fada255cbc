"""A kernel's features, approximated from a sample of the texts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin, clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from stringkernel._typing import Matrix
from stringkernel.kernels.auto_kernel import AutoKernel
from stringkernel.kernels.base import Kernel, check_kernel
from stringkernel.kernels.operator import BATCH_VALUES, KernelOperator
from stringkernel.kernels.subsequence.kernel import SubsequenceKernel
from stringkernel.runtime.caching import Cached, cached_property
from stringkernel.runtime.checks import check_integer, is_auto
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.progress import progress
from stringkernel.runtime.threads import thread_limit
from stringkernel.text.inputs import as_texts, string_tags


class Nystroem(Cached, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Map texts to vectors whose inner products approximate a kernel.

    Each text is compared with a random sample of the training texts, so time and memory grow
    linearly with the rows. The vectors suit any linear model, and ``partial_fit`` in batches.

    Parameters
    ----------
    kernel : Kernel or "auto", optional
        By default ``SubsequenceKernel(range(2, 6))``. "auto" is ``AutoKernel()``, which also cleans
        the texts. The results have the kernel's ``dtype``.
    n_components : int, default=1000
        The size of the sample and of the vectors. With fewer training texts, all are used.
    random_state : int or RandomState, default=0
        Draws the sample.
    n_jobs : int, optional
        The number of threads for kernel values; by default every usable core.

    Attributes
    ----------
    kernel_ : Kernel
        The fitted kernel.
    components_, component_indices_ : list of texts, ndarray of int
        The sample, and its rows in the training texts.
    normalization_ : ndarray of shape (n_components, n_components)
        The inverse square root of the sample's kernel matrix.

    Examples
    --------
    >>> vectors = Nystroem(SubsequenceKernel(2)).fit_transform(["cat", "car"])
    >>> round(float(vectors[0] @ vectors[1]), 4)  # exact, as both texts are in the sample
    0.4444
    """

    def __init__(
        self,
        kernel: Kernel | str | None = None,
        n_components: int = 1000,
        *,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> "Nystroem":
        """Draw the sample from the texts ``X``. Only a kernel that uses labels reads ``y``."""
        texts = as_texts(X)
        size = min(check_integer("n_components", self.n_components, 1), len(texts))
        check_fits(4 * 8 * size**2, f"n_components={size:,}", "Use fewer components")
        given = SubsequenceKernel(range(2, 6)) if self.kernel is None else self.kernel
        kernel = AutoKernel() if is_auto(given) else clone(check_kernel("kernel", given))
        rows = np.sort(check_random_state(self.random_state).permutation(len(texts))[:size])
        components = [texts[row][:] for row in rows]  # a token list may change later
        with thread_limit(self.n_jobs):
            operator = kernel.fit(texts, y).prepare(components)
            if not operator.diagonal().any():
                raise ValueError(f"X holds no text that is long enough for {kernel!r}")
            values, vectors = eigh(operator.gram(np.float64), driver="evd", overwrite_a=True)
        # Repeated texts give directions of no weight, in which rounding must not be magnified.
        kept = values > values[-1] * np.finfo(operator.dtype).eps * size**0.5 * 10
        vectors = vectors[:, kept] * values[kept] ** -0.25
        self.normalization_ = (vectors @ vectors.T).astype(operator.dtype)
        self.kernel_, self.components_, self.component_indices_ = kernel, components, rows
        self._operator = operator
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Matrix:
        """Fit, and return the vectors of the same texts."""
        texts = as_texts(X)
        return self.fit(texts, y).transform(texts)

    def transform(self, X: Any) -> Matrix:
        """Return a vector for each text, of shape (len(X), n_components)."""
        check_is_fitted(self)
        texts, size = as_texts(X), len(self.components_)
        dtype = self.normalization_.dtype
        remedy = "Transform the texts in batches, and give each batch to partial_fit"
        check_fits(len(texts) * size * dtype.itemsize, f"Transforming {len(texts):,} texts", remedy)
        out: NDArray[Any] = np.empty((len(texts), size), dtype)
        batch = max(1, BATCH_VALUES // size)
        with thread_limit(self.n_jobs), progress("transforming", len(texts)) as advance:
            for first in range(0, len(texts), batch):
                values = self._operator.against(self._operator.encode(texts[first : first + batch]))
                np.matmul(values, self.normalization_, out=out[first : first + batch])
                advance(len(values))
        return out

    @cached_property
    def _operator(self) -> KernelOperator:
        return self.kernel_.prepare(as_texts(self.components_, "components_"))

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        return string_tags(super().__sklearn_tags__())
