"""Describe the fields of a stored object, and check values against that."""

from typing import Any, NamedTuple

import numpy as np


class Array(NamedTuple):
    """An array of one of NumPy's ``kinds``. Sizes with the same name must agree across fields."""

    kinds: str
    shape: tuple[str | int, ...]
    below: str | int | None = None  # if given, its values are places in something of this size


class Omissible(NamedTuple):
    """A field that only some fits have."""

    field: Any


def require(condition: Any, what: str) -> None:
    """Refuse a file whose contents no fit can have left."""
    if not condition:
        raise ValueError(f"impossible value for {what}")


def check_fields(fields: dict[str, Any], values: dict[str, Any]) -> None:
    """Check each value against its field: a type, an `Array`, or an `Omissible` one of those."""
    sizes: dict[Any, int] = {}
    for name, field in fields.items():
        if isinstance(field, Omissible) and name not in values:
            continue
        field, value = field.field if isinstance(field, Omissible) else field, values[name]
        if not isinstance(field, Array):
            require(isinstance(value, field), name)
            continue
        require(isinstance(value, np.ndarray) and value.dtype.kind in field.kinds, name)
        for size, found in zip(field.shape, value.shape, strict=True):
            require(
                found == (sizes.setdefault(size, found) if isinstance(size, str) else size), name
            )
        require(value.dtype.kind != "f" or np.isfinite(value).all(), name)
        require(field.kinds != "f" or value.dtype in (np.float32, np.float64), name)
        if field.below is not None and value.size:
            require(value.min() >= 0 and value.max() < sizes.get(field.below, field.below), name)
