"""Import an optional dependency, or say how to install it."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    """Return ``module``, which ``pip install "stringkernel[extra]"`` provides."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{error.name or module} is not installed; run: pip install "stringkernel[{extra}]"',
            name=error.name,
        ) from error
