"""A progress bar for long work, shown only on a terminal or in a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

DELAY_SECONDS = 1.5

_inside_a_bar: ContextVar[bool] = ContextVar("inside_a_bar", default=False)
_bars: list[Any] = []


def clear_bars() -> None:
    """Make room on the terminal for other output. A bar comes back when it next advances."""
    for bar in _bars:
        bar.clear()


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], object]]:
    """Yield a function that advances a bar towards ``total``. Only the outermost bar shows."""
    if _inside_a_bar.get() or not _is_watched():
        yield lambda amount: None
        return
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} spent, {remaining} left"
    token = _inside_a_bar.set(True)
    try:
        with tqdm(
            desc=label, total=total, bar_format=layout, delay=DELAY_SECONDS, leave=False, miniters=0
        ) as bar:
            _bars.append(bar)
            try:
                yield lambda amount: bar.update(min(amount, total - bar.n))
            finally:
                _bars[:] = [each for each in _bars if each is not bar]
    finally:
        _inside_a_bar.reset(token)
