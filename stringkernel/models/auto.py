"""The rule behind ``kernel="auto"``."""

import numpy as np

from stringkernel.kernels.base import Kernel
from stringkernel.kernels.subsequence import SubsequenceKernel
from stringkernel.text.inputs import Text


def choose_kernel(texts: list[Text]) -> tuple[Kernel, float]:
    """Return an unfitted kernel that suits these cleaned training texts, and a value of C."""
    options: dict = {"counts": "log", "idf": "subsequence", "dtype": np.float32}
    characters = SubsequenceKernel(range(1, 6), max_gap=0, **options)
    if not all(isinstance(text, str) for text in texts):
        return characters, 2.0
    words = SubsequenceKernel((1, 2), max_gap=2, unit="word", **options)
    return characters + words, 1.0
