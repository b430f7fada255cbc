from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel.kernels.exact.lineup import Lineup as _Lineup
from stringkernel.kernels.exact.scaling import Scaling

n_lanes: int

def self_kernels(
    scaling: Scaling,
    lineup: _Lineup,
    groups: range,
    out: NDArray[np.float64],
    stop: NDArray[np.uint8],
) -> None: ...
def accumulate(
    out: NDArray[Any],
    scaling: Scaling,
    row_lineup: _Lineup,
    row_factors: NDArray[np.float64],
    places: range,
    column_lineup: _Lineup,
    column_factors: NDArray[np.float64],
    groups: range,
    triangular: bool,
    stop: NDArray[np.uint8],
) -> None: ...
