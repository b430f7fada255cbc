from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from stringkernel.features.ngrams.view import View

@final
class Counter:
    def __new__(cls, view: View, texts: list[Any]) -> Counter: ...
    def max_entries(self) -> int: ...
    def write_counts(
        self, offsets: NDArray[np.int64], keys: NDArray[np.uint32], values: NDArray[np.float32]
    ) -> None: ...
