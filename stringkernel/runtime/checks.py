"""Parameter checks whose errors give the name, the value and what is valid."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> Any:
    """Return ``value`` if it is one of ``choices``, which are strings, booleans or None."""
    if isinstance(value, np.bool_):
        value = bool(value)
    if (value is None or isinstance(value, str | bool)) and value in choices:
        return value
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def check_integer(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """Return ``value`` as an int if it is a whole number from ``low`` to ``high``."""
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    valid = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    raise ValueError(f"{name} must be an integer {valid}; got {value!r}")


def check_number(
    name: str, value: Any, low: float, high: float = math.inf, *, include_low: bool = False
) -> float:
    """Return ``value`` as a float if it is finite, above ``low`` and at most ``high``."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and (low < number <= high or (include_low and number == low)):
            return number
    valid = f"{'[' if include_low else '('}{low:g}, {high:g}{')' if high == math.inf else ']'}"
    raise ValueError(f"{name} must be a number in {valid}; got {value!r}")


def is_auto(value: Any) -> bool:
    """Say whether a parameter is "auto". It may be an array, which ``==`` would not suit."""
    return isinstance(value, str) and value == "auto"


def check_scores(scores: NDArray[Any]) -> NDArray[Any]:
    """Return a model's scores if they are finite, so that no class is ever chosen from NaN."""
    if not np.isfinite(scores).all():
        raise OverflowError("the scores overflow: X's values or the model's weights are too large")
    return scores
