"""strkernels, the rival for exact kernel values, and how to compare work with it."""

import numpy as np
from strkernels import SubsequenceStringKernel
from threadpoolctl import threadpool_limits

from stringkernel import SubsequenceKernel


def strkernels_gram(texts, length, others=None, n_threads=1):
    """Return strkernels' matrix: lengths 1 to ``length`` over UTF-8 bytes, normalised once."""
    X = np.array(texts)
    with threadpool_limits(n_threads, user_api="openmp"):
        kernel = SubsequenceStringKernel(maxlen=length, ssk_lambda=0.5)
        return kernel(X, X if others is None else np.array(others))


def like_strkernels(length, **options):
    """Return our kernel with the same values as ``strkernels_gram``."""
    return SubsequenceKernel(range(1, length + 1), normalize="total", unit="byte", **options)


def cells(texts):
    """Return the pairs of byte positions in one triangle of a Gram, with its diagonal."""
    sizes = np.array([len(text.encode()) for text in texts], float)
    return (sizes.sum() ** 2 + (sizes**2).sum()) / 2
