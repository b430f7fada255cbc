from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from stringkernel.features.ngrams._counter import Counter

@final
class Lookup:
    def __new__(cls, keys: NDArray[np.uint32], weights: NDArray[np.float32]) -> Lookup: ...
    def write_rows(
        self,
        counter: Counter,
        offsets: NDArray[np.int64],
        columns: NDArray[np.int32],
        values: NDArray[np.float32],
    ) -> None: ...
    def score(self, counter: Counter, coef: NDArray[np.float32]) -> NDArray[np.float64]: ...
    def attribute(
        self, counter: Counter, coef: NDArray[np.float32]
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]: ...
    def find_examples(self, counter: Counter, is_wanted: NDArray[np.uint8]) -> list[Any]: ...
