"""One self-contained HTML page about a model's results: scores, confusions and worst mistakes."""

import html
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.resources import files
from typing import Any

import numpy as np

from stringkernel.base import NoEvidenceWarning
from stringkernel.cli.output.cells import joined
from stringkernel.cli.output.charts import scatter, threshold_curves
from stringkernel.evaluation.answers import confidence_name
from stringkernel.evaluation.metrics import CLASS_COLUMNS, NUMBER_COLUMNS, THRESHOLD_COLUMNS
from stringkernel.evaluation.trial import Trial
from stringkernel.multiclass.decision import THRESHOLD
from stringkernel.text.display import printable

MAX_MISTAKES = 20
MAX_CLASSES = 100  # in the confusion matrix
MAX_CHARACTERS = 50_000  # of one text
MAX_CURVES, MAX_OPEN_CURVES = 50, 4
CURVE_THRESHOLDS = np.linspace(0.005, 0.995, 100)


def _escape(value: object) -> str:
    return html.escape(printable(str(value)))


def _table(heads: Iterable[str], rows: Iterable[tuple[str, str]], style: str = "") -> str:
    """Return a table of rows, each a plain name and its cells as HTML."""
    head = "".join(f'<th scope="col">{_escape(name)}</th>' for name in heads)
    body = "\n".join(
        f'<tr><th scope="row">{_escape(name)}</th>{cells}</tr>' for name, cells in rows
    )
    table = (
        f'<table class="{style}"><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table>'
    )
    return f'<div class="wide">{table}</div>'


def _cell(value: Any) -> str:
    return f"<td>{value:,}</td>" if isinstance(value, int) else f"<td>{value:,.3f}</td>"


def _figures(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    cells = [(name, "".join(map(_cell, values))) for name, *values in rows]
    return _table(map(str.capitalize, columns), cells)


def _thresholds(trial: Trial, only: Any) -> str:
    """Return the curves and table of one class, or of those with the most texts."""
    sizes = Counter({name: count for name, count, *_ in trial.scores})
    known = sorted((k for k in trial.model.classes_.tolist() if sizes[str(k)]), key=str)
    commonest = sorted(known, key=lambda label: -sizes[str(label)])[:MAX_CURVES]
    labels = [label for label in known if label in commonest] if only is None else [only]
    more = f" These are the {MAX_CURVES} largest classes." * (only is None and known != labels)
    parts = [
        '<h2>Thresholds</h2>\n<p class="note">A class accepts a text whose probability reaches the '
        "threshold, which is 0.5 unless <code>predict --threshold</code> sets it. A higher one "
        f"accepts fewer wrong texts, and finds fewer right ones.{more}</p>"
    ]
    for label in labels:
        curves = threshold_curves(trial.by_threshold(label, CURVE_THRESHOLDS))
        parts.append(
            f"<details{' open' * (len(labels) <= MAX_OPEN_CURVES)}><summary>{_escape(label)}"
            f'</summary><div class="beside">{curves}'
            f"{_figures(THRESHOLD_COLUMNS, trial.by_threshold(label))}</div></details>"
        )
    return "\n".join(parts)


def _confusions(true: list[str], predicted: list[str]) -> str:
    counts = Counter(zip(true, predicted, strict=True))
    if len(classes := sorted(set().union(*counts))) > MAX_CLASSES:
        return f"<p>It is left out for more than {MAX_CLASSES} classes.</p>"

    def cell(label: str, predicted: str) -> str:
        if not (count := counts[label, predicted]):
            return "<td>·</td>"
        colour = "60,170,90" if label == predicted else "225,60,60"
        opacity = 0.1 + 0.5 * count / sizes[label]
        return f'<td style="background:rgba({colour},{opacity:.2f})">{count}</td>'

    sizes = Counter(true)
    rows = [(label, "".join(cell(label, other) for other in classes)) for label in classes]
    style = "matrix many" if len(rows) > 8 else "matrix"
    return _table(["True ↓  Predicted →", *classes], rows, style)


def _highlighted(model: Any, text: str, label: Any) -> str:
    if hasattr(model, "explain") and len(text) <= MAX_CHARACTERS:
        with warnings.catch_warnings(), suppress(TypeError):  # if scores cannot be attributed
            warnings.simplefilter("ignore", NoEvidenceWarning)  # the page says so itself
            return model.explain(text, label).to_html()
    return _escape(text[:MAX_CHARACTERS]) + "…" * (len(text) > MAX_CHARACTERS)


def _find_mistakes(trial: Trial) -> Iterator[tuple[float, int, Any]]:
    """Yield how bad each mistake is, its row, and the class whose score went wrong, if any."""
    classes = {str(label): label for label in getattr(trial.model, "classes_", ())}
    for row, (true, predicted) in enumerate(zip(trial.true, trial.predicted, strict=True)):
        if trial.data.target == "number":
            yield from [(abs(predicted - true), row, None)] * (predicted != true)
        elif trial.data.target == "class":
            if predicted != true:
                yield trial.confidence(predicted)[row], row, classes[predicted]
        elif wrong := sorted(set(true) ^ set(predicted)):
            even = THRESHOLD * hasattr(trial.model, "predict_proba")
            sizes = {k: abs(trial.confidence(k)[row] - even) for k in wrong if k in classes}
            worst = max(sizes, key=sizes.__getitem__, default="")
            yield sizes.get(worst, 0.0), row, classes.get(worst)


def _spelt(answer: Any) -> str:
    return (
        f"<b>{_escape(f'{answer:.4g}' if isinstance(answer, float) else joined(answer) or '-')}</b>"
    )


def _mistakes(trial: Trial) -> str:
    model, data, sources = trial.model, trial.data, trial.data.sources
    if not (mistakes := sorted(_find_mistakes(trial), key=lambda mistake: -mistake[0])):
        return "<p>There are none.</p>"
    order, subject = {
        "class": ("most confident", "the prediction"),
        "labels": ("most confident", "the label in brackets"),
        "number": ("largest", "a higher number"),
    }[data.target]
    parts = [
        f'<p class="note">Showing {min(len(mistakes), MAX_MISTAKES)} of {len(mistakes):,}, {order} '
        f"first. Some may be wrongly labelled. Blue spoke for {subject}, orange against it.</p>"
    ]
    for _, row, label in mistakes[:MAX_MISTAKES]:
        sure = ""
        if label is not None:
            which = f"{_escape(label)}: " * (data.target == "labels")
            sure = f" ({which}{confidence_name(model)} {trial.confidence(label)[row]:.2f})"
        sure += "" if trial.answers.has_evidence[row] else ", with no evidence"
        parts.append(
            f"<article><p>Labelled {_spelt(trial.true[row])}, predicted "
            f"{_spelt(trial.predicted[row])}{sure}</p>"
            f'<p class="note">{_escape(sources[row])}</p>'
            f'<p class="text">{_highlighted(model, data.texts[row], label)}</p></article>'
        )
    return "\n".join(parts)


def _sections(title: str, trial: Trial, only: Any) -> Iterator[str]:
    scores, n_texts, target = trial.scores, len(trial.data), trial.data.target
    if target == "number":
        yield f"<h1>Mean absolute error {scores[-2][-1]:.3g}</h1>"
        yield f'<p class="note">{_escape(title)}: {n_texts:,} texts</p>'
    else:
        accuracy, right = scores[-1][-1], "wholly right" if target == "labels" else "right"
        yield f"<h1>Accuracy {accuracy:.1%}</h1>"
        count = f"{round(accuracy * n_texts):,} of {n_texts:,} texts {right}"
        yield f'<p class="note">{_escape(title)}: {count}</p>'
    yield from (f"<p>{note[0].upper()}{note[1:]}.</p>" for note in trial.notes())
    if only is not None:
        yield _thresholds(trial, only)
    yield "<h2>Scores</h2>"
    if target == "number":
        yield _figures(NUMBER_COLUMNS, scores) + scatter(trial.true, trial.predicted)
    else:
        yield (
            '<p class="note">Precision is the share of a class\'s predictions that were right, and '
            "recall the share of its texts that were found.</p>"
        )
        yield _figures(CLASS_COLUMNS, scores[:-1])
    if only is None and hasattr(trial.model, "predict_proba"):
        yield _thresholds(trial, only)
    if target == "class":
        yield f"<h2>Confusion matrix</h2>\n{_confusions(trial.true, trial.predicted)}"
    yield f"<h2>Worst mistakes</h2>\n{_mistakes(trial)}"


def render_report(title: str, trial: Trial, only: Any = None) -> str:
    """Return the page, with the thresholds of ``only`` if given. It has no script or link."""
    style = files("stringkernel.cli.output").joinpath("report.css").read_text("utf-8")
    body = "\n".join(_sections(title, trial, only))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{_escape(title)}</title>
<style>
{style}</style>
</head>
<body>
{body}
</body>
</html>
"""
