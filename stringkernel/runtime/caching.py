"""State that follows from an object's attributes: built on first use, and never stored."""

from functools import cached_property
from typing import Any


class Cached:
    """Leaves a class's ``cached_property`` values out of pickles and copies."""

    def _is_cached(self, name: str) -> bool:
        return isinstance(getattr(type(self), name, None), cached_property)

    def _clear_cache(self) -> None:
        for name in list(filter(self._is_cached, vars(self))):
            delattr(self, name)

    def __getstate__(self) -> dict[str, Any]:
        state = getattr(super(), "__getstate__", lambda: vars(self))()  # scikit-learn adds to it
        return {name: value for name, value in state.items() if not self._is_cached(name)}
