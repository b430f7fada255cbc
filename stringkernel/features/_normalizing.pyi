from typing import Any

import numpy as np
from numpy.typing import NDArray

def weighted_norms(
    offsets: NDArray[np.int64],
    ids: NDArray[np.int32],
    values: NDArray[Any],
    weights: NDArray[np.float64],
    length_index: NDArray[np.uint8],
    norms: NDArray[np.float64],
) -> None: ...
def scale_rows(
    offsets: NDArray[np.int64],
    ids: NDArray[np.int32],
    values: NDArray[Any],
    weights: NDArray[np.float64],
    length_index: NDArray[np.uint8],
    factors: NDArray[np.float64],
    columns: NDArray[np.int32],
    sizes: NDArray[np.int64],
) -> tuple[int, int]: ...
