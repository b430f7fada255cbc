from collections.abc import Callable
from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class Rewriter:
    def __new__(
        cls, rule: Callable[[str], str], joins: Callable[[str], bool], pairs: dict[str, str]
    ) -> Rewriter: ...
    def rewrite(self, text: str) -> str: ...
    def rewrite_all(self, texts: tuple[str, ...]) -> list[str]: ...
    def align(self, text: str) -> tuple[str, NDArray[np.int64]]: ...
