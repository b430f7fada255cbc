from collections.abc import Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

@final
class Walk:
    def __init__(self, lengths: Sequence[int], max_gap: int, decay: float, size: int) -> None: ...

def count_steps(offsets: NDArray[np.int64], longest: int, max_gap: int) -> NDArray[np.float64]: ...
def list_entries(
    walk: Walk,
    symbols: NDArray[np.int32],
    offsets: NDArray[np.int64],
    counts: str,
    ends: NDArray[np.int64],
    nodes: NDArray[np.int32],
    values: NDArray[Any],
    stop: NDArray[np.uint8],
) -> NDArray[np.int64]: ...
def split_terms(
    walk: Walk, text: NDArray[np.int32], terms: NDArray[np.float64], stop: NDArray[np.uint8]
) -> NDArray[np.float64]: ...
def measure(
    ends: NDArray[np.int64],
    nodes: NDArray[np.int32],
    values: NDArray[Any],
    weights: NDArray[np.float64],
    columns: NDArray[np.uint8],
    norms: NDArray[np.float64],
) -> None: ...
def finish(
    ends: NDArray[np.int64],
    nodes: NDArray[np.int32],
    values: NDArray[Any],
    weights: NDArray[np.float64],
    columns: NDArray[np.uint8],
    factors: NDArray[np.float64],
    numbers: NDArray[np.int32],
    out_nodes: NDArray[np.int32],
    out_values: NDArray[Any],
) -> None: ...
def tally(nodes: NDArray[np.int32], n_nodes: int) -> NDArray[np.int32]: ...
