"""Pictures of kernels and models. They need the ``plot`` extra.

Each function draws on ``ax``, or on a new figure, and returns the axes.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from stringkernel.runtime.extras import require
from stringkernel.text.display import printable
from stringkernel.validation.rows import reusable
from stringkernel.validation.targets import check_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PIXELS = 1000  # along each side of a Gram matrix
MAX_NUMBERED_CLASSES = 15  # whose confusion matrix still has room for numbers
MAX_NAME_SIZE = 40


def _axes(ax: Axes | None, width: float = 6.4, height: float = 4.8) -> Axes:
    pyplot = require("matplotlib.pyplot", "plot")
    return pyplot.subplots(figsize=(width, height), layout="compressed")[1] if ax is None else ax


def _square_axes(ax: Axes | None, n_classes: int) -> Axes:
    side = np.clip(0.2 * n_classes + 2, 5, 16)
    return _axes(ax, side + 1, side)


def _name(value: Any) -> str:
    """Return a label that Matplotlib will show as it is, and not as a formula."""
    name = printable(f"{value:g}" if isinstance(value, float) else str(value))
    shortened = name if len(name) <= MAX_NAME_SIZE else name[: MAX_NAME_SIZE - 1] + "…"
    return shortened.replace("$", r"\$")


def _slant(ax: Axes) -> None:
    for label in ax.get_xticklabels():
        label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")


def plot_gram(gram: Any, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw a square matrix of kernel values, such as ``kernel(X)``, ordered by the classes ``y``.

    A kernel that suits the task shows bright blocks along the diagonal. The colours span the
    values off the diagonal. Of more than 1,000 rows, an even sample is drawn.
    """
    gram = np.asarray(gram)
    if gram.ndim != 2 or gram.shape[0] != gram.shape[1] or not gram.size:
        raise ValueError(f"gram must be a square matrix, such as kernel(X); got shape {gram.shape}")
    labels = np.zeros(len(gram)) if y is None else check_labels(y, len(gram))
    rows = np.argsort(labels, kind="stable")[:: -(-len(gram) // MAX_PIXELS)]
    shown = gram[np.ix_(rows, rows)]
    off_diagonal = shown[~np.eye(len(rows), dtype=bool)] if len(rows) > 1 else 0
    low, high = np.quantile(off_diagonal, (0, 0.99))
    classes, starts, sizes = np.unique(labels[rows], return_index=True, return_counts=True)

    ax = _square_axes(ax, len(classes))
    image = ax.imshow(shown, vmin=low, vmax=high if high > low else None)
    ax.figure.colorbar(image, ax=ax, label="kernel value", extend="max", shrink=0.8)
    if y is None:
        ax.set(xticks=[], yticks=[])
        return ax
    for start in starts[1:]:
        ax.axhline(start - 0.5, color="white", linewidth=0.8)
        ax.axvline(start - 0.5, color="white", linewidth=0.8)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(starts + (sizes - 1) / 2, list(map(_name, classes)))
    _slant(ax)
    return ax


def plot_confusion(
    y_true: Any, y_pred: Any, *, normalize: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw how often each true class got each label. ``normalize="true"`` gives fractions."""
    y_true, y_pred = reusable(y_true), reusable(y_pred)
    classes = unique_labels(y_true, y_pred)
    ax = _square_axes(ax, len(classes))
    ConfusionMatrixDisplay.from_predictions(
        y_true,
        y_pred,
        normalize=normalize,
        display_labels=list(map(_name, classes)),
        include_values=len(classes) <= MAX_NUMBERED_CLASSES,
        values_format="d" if normalize is None else ".2f",
        cmap="Blues",
        ax=ax,
    )
    _slant(ax)
    return ax


def plot_tuning(search: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the mean scores of a fitted `TunedSVC` or ``GridSearchCV``, and frame the best.

    ``C`` runs across, and each combination of the other parameters has a row.
    """
    if not hasattr(search, "cv_results_"):
        raise TypeError(f"search must be a fitted TunedSVC or GridSearchCV; got {search!r}")
    trials = search.cv_results_["params"]
    names = list(dict.fromkeys(name for trial in trials for name in trial))
    across = next((name for name in names if name.split("__")[-1] == "C"), names[-1])
    down = [name for name in names if name != across]
    rows: dict[str, int] = {}
    columns: dict[str, int] = {}
    cells = [
        (
            rows.setdefault(", ".join(_name(trial.get(name, "–")) for name in down), len(rows)),
            columns.setdefault(_name(trial.get(across, "–")), len(columns)),
        )
        for trial in trials
    ]
    grid = np.full((len(rows), len(columns)), np.nan)
    grid[tuple(np.transpose(cells))] = search.cv_results_["mean_test_score"]

    ax = _axes(ax, max(6.4, 0.7 * len(columns) + 3), max(2.5, 0.35 * len(rows) + 1.5))
    image = ax.imshow(grid, cmap="Blues", aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="mean score over the folds")
    is_dark = np.greater(image.norm(grid), 0.6)
    for row, column in cells:
        colour = "white" if is_dark[row, column] else "black"
        ax.text(column, row, f"{grid[row, column]:.3f}", color=colour, ha="center", va="center")
    row, column = cells[trials.index(search.best_params_)]
    frame = require("matplotlib.patches", "plot").Rectangle((column - 0.5, row - 0.5), 1, 1)
    frame.set(fill=False, edgecolor="darkorange", linewidth=3, clip_on=False, zorder=3)
    ax.add_patch(frame)
    ax.set_xticks(range(len(columns)), list(columns))
    ax.set_yticks(range(len(rows)), list(rows))
    ax.set(xlabel=across, ylabel=", ".join(down))
    return ax


def plot_boundary(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the points ``X``, which have two features, over the regions of a fitted classifier.

    With two classes and ``predict_proba``, the shade is the second class's probability.
    """
    check_is_fitted(model)
    if np.ndim(X) != 2 or np.shape(X)[1] != 2:
        raise ValueError(f"X must be numbers in two columns; got shape {np.shape(X)}")
    points = np.asarray(X, dtype=np.float64)
    labels, classes = check_labels(y, len(points)), model.classes_
    ax = _axes(ax)
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.where(high > low, (high - low) / 5, 1)
    corners: Any = np.array([low - margin, high + margin])
    if hasattr(X, "columns"):
        corners = type(X)(dict(zip(X.columns, corners.T, strict=True)))
    draw = partial(
        DecisionBoundaryDisplay.from_estimator, model, corners, eps=0, grid_resolution=300, ax=ax
    )
    if len(classes) == 2 and hasattr(model, "predict_proba"):
        steps = np.linspace(0, 1, 11)
        surface = draw(response_method="predict_proba", levels=steps, cmap="coolwarm").surface_
        ax.figure.colorbar(surface, ax=ax, label=f"probability of {_name(classes[1])}")
        draw(response_method="predict_proba", plot_method="contour", levels=[0.5], colors="black")
    else:
        limits = {"vmin": 0, "vmax": len(classes) - 1}
        surface = draw(response_method="predict", plot_method="pcolormesh", **limits).surface_
    surface.set_alpha(0.4)
    palette = surface.cmap(np.linspace(0, 1, len(classes)))
    dots = [
        ax.scatter(*points[labels == label].T, color=colour, edgecolor="black", zorder=3)
        for label, colour in zip(classes, palette, strict=True)
    ]
    ax.legend(dots, list(map(_name, classes)))
    return ax


def plot_loss(model: Any, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a fitted `LogisticRegression`'s loss after each step, on logarithmic axes.

    To compare runs, draw them on one ``ax``, each with a ``label``.
    """
    if not hasattr(model, "loss_curve_"):
        raise TypeError(f"model must be a fitted LogisticRegression; got {model!r}")
    losses = model.loss_curve_
    ax = _axes(ax)
    ax.loglog(range(1, len(losses) + 1), losses, marker="o" * (len(losses) < 50), label=label)
    ax.set(xlabel="step", ylabel="loss")
    if label is not None:
        ax.legend()
    return ax
