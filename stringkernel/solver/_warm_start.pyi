import numpy as np
from numpy.typing import NDArray

def descend(
    offsets: NDArray[np.int64],
    features: NDArray[np.int32],
    values: NDArray[np.float32],
    n_features: int,
    singletons: NDArray[np.float64],
    diagonal: NDArray[np.float64],
    rows: NDArray[np.int64],
    linear: NDArray[np.float64],
    lower: NDArray[np.float64],
    upper: NDArray[np.float64],
    shift: NDArray[np.float64],
    coef: NDArray[np.float64],
    group_size: int,
    biases: NDArray[np.float64],
    tolerance: float,
    max_epochs: int,
    max_moves: int,
    stop: NDArray[np.uint8],
) -> int: ...
