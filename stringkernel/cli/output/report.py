"""One self-contained HTML page about a model's results: scores, confusions and worst mistakes."""

import html
from collections import Counter
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from stringkernel.datasets.dataset import Dataset
from stringkernel.evaluation.metrics import Predictions, confidence_name
from stringkernel.text.display import printable

MAX_MISTAKES = 20
MAX_CLASSES = 100  # in the confusion matrix
MAX_CHARACTERS = 50_000  # of one text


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


def _scores(scores: list[tuple[Any, ...]]) -> str:
    rows = [
        (name, f"<td>{count:,}</td>" + "".join(f"<td>{value:.3f}</td>" for value in values))
        for name, count, *values in scores[:-1]
    ]
    return _table(["Class", "Rows", "Precision", "Recall", "F1"], rows)


def _confusions(true: list[str], predictions: Predictions) -> str:
    counts = Counter(zip(true, map(str, predictions.labels), strict=True))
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


def _highlighted(model: Any, text: str) -> str:
    if hasattr(model, "explain") and len(text) <= MAX_CHARACTERS:
        try:
            return model.explain(text).to_html()
        except TypeError:  # this model's scores cannot be attributed
            pass
    return _escape(text[:MAX_CHARACTERS]) + "…" * (len(text) > MAX_CHARACTERS)


def _mistakes(model: Any, data: Dataset, predictions: Predictions) -> str:
    predicted, confidence, sources = predictions.labels, predictions.confidence, data.sources
    wrong = [k for k, label in enumerate(data.labels) if str(predicted[k]) != label]
    if not wrong:
        return "<p>There are none.</p>"
    wrong.sort(key=lambda k: -(confidence[k] or 0))
    parts = [
        f'<p class="note">Showing {min(len(wrong), MAX_MISTAKES)} of {len(wrong):,}, most '
        "confident first. Some may be wrongly labelled. "
        "Blue spoke for the prediction, orange against it.</p>"
    ]
    for k in wrong[:MAX_MISTAKES]:
        sure = "" if confidence[k] is None else f" ({confidence_name(model)} {confidence[k]:.2f})"
        sure += "" if predictions.has_evidence[k] else ", with no evidence"
        parts.append(
            f"<article><p>Labelled <b>{_escape(data.labels[k])}</b>, predicted "
            f"<b>{_escape(predicted[k])}</b>{sure}</p>"
            f'<p class="note">{_escape(sources[k])}</p>'
            f'<p class="text">{_highlighted(model, data.texts[k])}</p></article>'
        )
    return "\n".join(parts)


def evidence_note(predictions: Predictions) -> str:
    """Return a sentence that counts the texts without evidence, or "" if there are none."""
    if not (count := predictions.has_evidence.count(False)):
        return ""
    return (
        f"no evidence for {count:,} of {len(predictions.labels):,} texts: the model knows too "
        "little of them, so their predictions are guesses, which the scores include"
    )


def render_report(
    title: str, model: Any, data: Dataset, predictions: Predictions, scores: list[tuple[Any, ...]]
) -> str:
    """Return the page for the rows of ``class_scores``. It holds no script and loads nothing."""
    style = files("stringkernel.cli.output").joinpath("report.css").read_text("utf-8")
    note, accuracy = evidence_note(predictions), scores[-1][-1]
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
<h1>Accuracy {accuracy:.1%}</h1>
<p class="note">{_escape(title)}: {round(accuracy * len(data)):,} of {len(data):,} texts right</p>
{note and f"<p>There is {note}.</p>"}
<h2>Scores</h2>
<p class="note">Precision is the share of a class's predictions that were right, and recall the
share of its texts that were found.</p>
{_scores(scores)}
<h2>Confusion matrix</h2>
{_confusions(data.labels, predictions)}
<h2>Worst mistakes</h2>
{_mistakes(model, data, predictions)}
</body>
</html>
"""
