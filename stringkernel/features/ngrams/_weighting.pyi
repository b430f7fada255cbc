import numpy as np
from numpy.typing import NDArray

def class_divergences(
    offsets: NDArray[np.int64],
    ids: NDArray[np.int32],
    n_features: int,
    rows: NDArray[np.int64],
    masses: NDArray[np.float64],
    bounds: NDArray[np.int64],
    priors: NDArray[np.float64],
    smoothing: float,
    stop: NDArray[np.uint8],
) -> NDArray[np.float64]: ...
def select_rows(
    offsets: NDArray[np.int64],
    ids: NDArray[np.int32],
    values: NDArray[np.float32],
    rows: NDArray[np.int64],
    columns: NDArray[np.int32],
    weights: NDArray[np.float32] | None,
    sizes: NDArray[np.int64],
    out_ids: NDArray[np.int32],
    out_values: NDArray[np.float32],
    start: int,
) -> int: ...
