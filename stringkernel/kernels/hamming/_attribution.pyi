from typing import Any

import numpy as np
from numpy.typing import NDArray

def add_pairs(
    out: NDArray[np.float64],
    query: NDArray[Any],
    query_weights: NDArray[np.float64],
    support: NDArray[Any],
    support_weights: NDArray[np.float64],
    owners: NDArray[np.int32],
    coef: NDArray[np.float64],
    length: int,
    shares: NDArray[np.float64],
    stop: NDArray[np.uint8],
) -> None: ...
def add_runs(
    out: NDArray[np.float64],
    query: NDArray[np.int32],
    support: NDArray[np.int32],
    starts: NDArray[np.int64],
    sizes: NDArray[np.int64],
    coef: NDArray[np.float64],
    shift: int,
    shares: NDArray[np.float64],
) -> None: ...
