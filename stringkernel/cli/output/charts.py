"""The report's pictures, as inline SVG. They hold numbers and fixed words, never a user's text."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

WIDTH, HEIGHT, LEFT, TOP = 340, 220, 52, 28  # of the plot, and its place in the picture
MAX_POINTS = 2000


def _places(xs: Any, ys: Any) -> list[tuple[float, float]]:
    """Return where points of the unit square lie in the picture."""
    places = LEFT + WIDTH * np.asarray(xs), TOP + HEIGHT * (1 - np.asarray(ys))
    return list(zip(*np.round(places, 1).tolist(), strict=True))


def _line(xs: Any, ys: Any, style: str) -> str:
    points = " ".join(f"{x},{y}" for x, y in _places(xs, ys))
    return f'<polyline class="{style}" points="{points}"/>'


def _chart(name: str, x_name: str, legend: str, ticks: Iterable[float], marks: list[str]) -> str:
    """Draw marks on a grid. Both axes have the same five ticks."""
    grid = []
    for share, tick in zip(np.linspace(0, 1, 5), ticks, strict=True):
        ((x, y),) = _places([share], [share])
        grid += [
            _line([share, share], [0, 1], "grid") + _line([0, 1], [share, share], "grid"),
            f'<text x="{x}" y="{TOP + HEIGHT + 16}" text-anchor="middle">{tick:.3g}</text>',
            f'<text x="{LEFT - 6}" y="{y + 4}" text-anchor="end">{tick:.3g}</text>',
        ]
    box = f"0 0 {LEFT + WIDTH + 24} {TOP + HEIGHT + 40}"
    return (
        f'<svg viewBox="{box}" role="img" aria-label="{name}">'
        f'{"".join(grid + marks)}<text x="{LEFT}" y="16">{legend}</text>'
        f'<text x="{LEFT + WIDTH / 2}" y="{TOP + HEIGHT + 34}" text-anchor="middle">{x_name}</text>'
        "</svg>"
    )


def threshold_curves(rows: Sequence[tuple[Any, ...]]) -> str:
    """Draw the precision and recall in rows of ``threshold_scores``."""
    thresholds, n_accepted, precision, recall, _ = np.transpose(rows)
    marks = [
        _line(thresholds[n_accepted > 0], precision[n_accepted > 0], "precision"),
        _line(thresholds, recall, "recall"),
    ]
    legend = '<tspan class="precision">━ precision</tspan> <tspan class="recall">╍ recall</tspan>'
    name = "Precision and recall at each threshold"
    return _chart(name, "threshold", legend, np.linspace(0, 1, 5), marks)


def scatter(true: Sequence[float], predicted: Sequence[float]) -> str:
    """Draw predicted numbers against true ones, with the line on which they are equal."""
    values = np.array([true, predicted])[:, :: 1 + len(true) // MAX_POINTS]
    low, size = values.min(), np.ptp(values) or 1.0
    marks = [f'<circle cx="{x}" cy="{y}" r="2.5"/>' for x, y in _places(*(values - low) / size)]
    marks.append(_line([0, 1], [0, 1], "recall"))
    ticks = np.linspace(low, low + size, 5)
    return _chart("Predicted against true numbers", "true", "predicted", ticks, marks)
