import numpy as np
from numpy.typing import NDArray

from stringkernel.kernels.exact.lineup import Lineup as _Lineup

n_lanes: int

def split(
    out: NDArray[np.float64],
    decay: float,
    query: _Lineup,
    lineup: _Lineup,
    shares: NDArray[np.float64],
    groups: range,
    stop: NDArray[np.uint8],
) -> None: ...
