"""One score of a fitted SVM: that of a class against the rest, or a regression's prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats
from stringkernel.kernels.base import Kernel
from stringkernel.kernels.combined import RBFKernel
from stringkernel.svm.base import SupportVectorMachine


@dataclass(frozen=True, eq=False)
class Score:
    """``sign`` times the binary SVM numbered ``output``, which speaks for ``label``."""

    model: Any
    output: int
    sign: int
    label: Any

    @classmethod
    def of(cls, model: Any, label: Any = None) -> "Score":
        """Return a class's score. With two classes it is by default that of the second."""
        if not isinstance(model, SupportVectorMachine):
            raise TypeError(f"model must be a fitted SVM, such as SVC; got {type(model).__name__}")
        labels = model._explainable_labels()
        if label is None and len(model.intercept_) > 1:
            raise ValueError(f"name the label to score, one of {', '.join(map(repr, labels))}")
        return cls(model, *model._find_output(labels[-1] if label is None else label))

    @property
    def coef(self) -> Floats:
        """The coefficient of each support sequence."""
        if not hasattr(self.model, "dual_coef_"):
            raise TypeError(
                "this needs a model of DNA, but the training texts were not recognised as DNA; "
                "train with a GappedKmerKernel"
            )
        return self.sign * self.model.dual_coef_[self.output]

    @property
    def intercept(self) -> float:
        """The constant term."""
        return self.sign * float(self.model.intercept_[self.output])

    @property
    def inner_kernel(self) -> Kernel:
        """The model's kernel, without an RBF kernel on top."""
        kernel = self.model.kernel_
        return kernel.kernel if isinstance(kernel, RBFKernel) else kernel

    def __call__(self, sequences: Any) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the sequences' scores, and which of them have evidence."""
        scores, has_evidence = self.model._scores_and_evidence(sequences)
        return self.sign * scores[:, self.output], has_evidence
