"""A fitted SVM's scores, as weighted sums of kernel values against its support vectors."""

from collections.abc import Callable

import numpy as np

from stringkernel._typing import Floats
from stringkernel.kernels.operator import KernelOperator
from stringkernel.text.inputs import Text
from stringkernel.validation.rows import Batch

# With more binary SVMs than this, kernel values cost less than a weight vector for each.
MAX_MATVEC_OUTPUTS = 100


class KernelExpansion:
    """Gives ``Σ coef[j] k(x, support[j])``, with an output for each column of ``coef``."""

    def __init__(self, support: KernelOperator, coef: Floats, reads_strings: bool) -> None:
        self.support, self.coef, self.reads_strings = support, coef, reads_strings
        matvec = (
            KernelOperator.matvec if coef.shape[1] > MAX_MATVEC_OUTPUTS else type(support).matvec
        )
        self._score = matvec(support, coef)
        self._attributors: dict[int, Callable[[Text], Floats]] = {}

    def __call__(self, batch: Batch) -> Floats:
        queries = self.support.encode(batch.rows)
        return self._score(queries) if len(queries) else np.empty((0, self.coef.shape[1]))

    def attribute(self, text: Text, output: int) -> Floats:
        """Return what each character of a cleaned text adds to one output."""
        if output not in self._attributors:
            self._attributors[output] = self.support.attributor(self.coef[:, output].copy())
        return self._attributors[output](text)

    def baseline(self, text: Text, output: int) -> float:
        """Return the part of one output that belongs to no character."""
        return self.support.baseline(self.coef[:, output], text)

    def top_features(self, output: int, sign: int, k: int) -> dict[str, float]:
        """Return the features of greatest weight in one output times ``sign``."""
        return self.support.top_features(sign * self.coef[:, output], k)
