"""The rule behind ``kernel="auto"``."""

import numpy as np

from stringkernel.kernels.base import Kernel
from stringkernel.kernels.subsequence import SubsequenceKernel
from stringkernel.text.inputs import Text


def choose_kernel(texts: list[Text]) -> tuple[Kernel, float]:
    """Return an unfitted kernel that suits these cleaned training texts, and a value of C."""
    return SubsequenceKernel(range(1, 5), 0.3, dtype=np.float32), 1.0
