"""State that follows from an object's attributes: built on first use, and never stored."""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Threads that compute the value at once all get the first one's, on every Python."""

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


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
