"""Single windows: which of them count, and their codes on DNA, with the first letter highest."""

import numpy as np

from stringkernel._typing import Floats, Ids, Indices
from stringkernel.kernels.hamming.sequences import Sequences, ragged_ranges
from stringkernel.kernels.hamming.weights import Windows


def window_weights(sequences: Sequences, windows: Windows) -> Floats:
    """Return the weight of the window at each symbol of detached sequences; 0 if none counts."""
    length, sizes = windows.length, sequences.sizes
    places, n_windows = ragged_ranges(sizes), np.repeat(sequences.n_windows(length), sizes)
    skipped = np.cumsum(np.pad(sequences.symbols < 0, (1, length - 1)))
    counts = (places < n_windows) & (skipped[length:] == skipped[:-length])
    return windows.centre_weights.take(abs(places - n_windows // 2), mode="clip") * counts * 1.0


def window_codes(symbols: Ids, length: int) -> Indices:
    """Return the window of DNA at each symbol as a base-4 number, with A for any other letter."""
    padded, codes = np.pad(symbols.clip(min=0), (0, length)), np.zeros(len(symbols), np.int64)
    for q in range(length):
        codes <<= 2
        codes |= padded[q : q + len(symbols)]
    return codes


def reverse_complements(length: int) -> Indices:
    """Return the code of the reverse complement of each window's code."""
    return np.arange(4**length)[::-1].reshape((4,) * length).T.ravel()


def bases_of(codes: Indices, length: int) -> Indices:
    """Return the symbols of each code, along a new last axis."""
    return np.stack([codes >> 2 * q & 3 for q in reversed(range(length))], axis=-1)
