from typing import Any

import numpy as np
from numpy.typing import NDArray

def weighted_norms(
    ends: NDArray[np.int64],
    ids: NDArray[np.int32],
    values: NDArray[Any],
    weights: NDArray[np.float64],
    length_index: NDArray[np.uint8],
    norms: NDArray[np.float64],
) -> None: ...
def write_scaled(
    ends: NDArray[np.int64],
    ids: NDArray[np.int32],
    values: NDArray[Any],
    weights: NDArray[np.float64],
    length_index: NDArray[np.uint8],
    factors: NDArray[np.float64],
    new_ids: NDArray[np.int32],
    out_ids: NDArray[np.int32],
    out_values: NDArray[Any],
) -> None: ...
