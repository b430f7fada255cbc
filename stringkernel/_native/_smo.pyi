from typing import Any, final

import numpy as np
from numpy.typing import NDArray

@final
class Columns:
    def __init__(self, matrix: NDArray[Any], columns: NDArray[np.int64]) -> None: ...
    def combine(
        self, rows: NDArray[np.int64], coef: NDArray[np.float64], stop: NDArray[np.uint8]
    ) -> NDArray[np.float64]: ...

@final
class Variables:
    def __init__(
        self,
        lower: NDArray[np.float64],
        upper: NDArray[np.float64],
        coef: NDArray[np.float64],
        gradient: NDArray[np.float64],
        split: int,
    ) -> None: ...
    def find_gap(self) -> float: ...
    def working_set(self, most: int) -> NDArray[np.int64]: ...

@final
class Solver:
    @property
    def iterations(self) -> int: ...
    def __init__(
        self,
        variables: Variables,
        matrix: NDArray[Any],
        rows: NDArray[np.int64],
        diagonal: NDArray[np.float64],
        stop: NDArray[np.uint8],
    ) -> None: ...
    def run(self, tolerance: float, max_iter: int) -> None: ...
