"""The automatic kernel as an object, for use outside the models."""

from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

from stringkernel._typing import Floats
from stringkernel.kernels.auto import choose_kernel
from stringkernel.kernels.auto_sequences import sequence_kernels
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.combined import WeightedSum
from stringkernel.kernels.operator import KernelOperator
from stringkernel.text.alignment import spread
from stringkernel.text.cleaner import TextCleaner, resolve_cleaner
from stringkernel.text.inputs import Text, as_texts


@dataclass(eq=False)
class _CleaningOperator(WeightedSum):
    """Cleans new texts for its only part."""

    cleaner: TextCleaner

    def encode(self, X: Any) -> KernelOperator:
        return replace(self, parts=[self.parts[0].encode(self.cleaner.transform(X))])

    def attributor(self, coef: Floats) -> Callable[[Text], Floats]:
        attribute_cleaned = self.parts[0].attributor(coef)

        def attribute(text: Text) -> Floats:
            cleaned, offsets = self.cleaner.align(text)
            return spread(attribute_cleaned(cleaned), offsets, len(text))

        return attribute


@dataclass(eq=False, repr=False)
class AutoKernel(Kernel):
    """The kernel that ``kernel="auto"`` stands for, with the cleaning that the models apply.

    ``fit`` chooses it from the texts alone. As in `NearestNeighbors`, features that the fitted
    texts lack still count in a new text's norm.

    Parameters
    ----------
    preprocess : "auto", TextCleaner or None, default="auto"
        What every text goes through first. "auto" is ``TextCleaner()``, which folds case, so give
        None for strings such as SMILES.

    Attributes
    ----------
    kernel_ : Kernel
        The chosen kernel, fitted. It takes cleaned texts.
    cleaner_ : TextCleaner or None

    Examples
    --------
    >>> kernel = AutoKernel().fit(["Vịnh Hạ Long", "Phở bò Nam Định"])
    >>> kernel.pair("HẠ  LONG", "phở bò") == kernel.pair("hạ long", "phở bò")
    True
    """

    preprocess: TextCleaner | str | None = "auto"

    def _choose(self, texts: list[Text]) -> list[Text]:
        """Choose the cleaner and the kernel, and return the cleaned texts."""
        if not texts:
            raise ValueError("X holds no texts to choose a kernel from")
        cleaner = resolve_cleaner(self.preprocess)
        texts = cleaner.transform(texts) if cleaner else texts
        options = sequence_kernels(texts)
        kernel = options.anywhere[0] if options else choose_kernel(texts, keep_rare=True)[0]
        self.kernel_, self.cleaner_ = kernel, cleaner
        return texts

    def _clean(self, texts: list[Text]) -> list[Text]:
        check_is_fitted(self)
        return self.cleaner_.transform(texts) if self.cleaner_ else texts

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "AutoKernel":
        """Choose the kernel for the texts ``X``, and fit it. No label plays a part."""
        texts = self._choose(as_texts(X))
        self.kernel_.fit(texts)
        return self

    def prepare(self, texts: list[Text], *, fit: bool = False) -> KernelOperator:
        texts = self._choose(texts) if fit else self._clean(texts)
        operator = self.kernel_.prepare(texts, fit=fit)
        return _CleaningOperator([operator], 1.0, self.cleaner_) if self.cleaner_ else operator

    def can_read(self, texts: list[Text]) -> NDArray[np.bool_] | None:
        return self.kernel_.can_read(self._clean(texts))

    def vectorizer(self) -> Any:
        """Return an unfitted transformer that cleans texts and lists the chosen features."""
        check_is_fitted(self)
        return make_pipeline(resolve_cleaner(self.cleaner_), self.kernel_.vectorizer())

    def definition(self) -> dict[str, Any]:
        check_is_fitted(self)
        rules = self.cleaner_.get_params() if self.cleaner_ else {}
        rules = {name: sorted(v) if isinstance(v, Set) else v for name, v in rules.items()}
        return {"kernel": self.kernel_, "cleaner": rules}
