"""``stringkernel explain``."""

import os
from argparse import Namespace
from collections.abc import Iterator
from typing import Any, TextIO

from stringkernel.cli.inputs import load_model, read_batches
from stringkernel.cli.outputs import open_results, result_format
from stringkernel.cli.settings import find_class
from stringkernel.explain.explanation import Explanation, Span
from stringkernel.text.display import printable

COLUMNS = ("source", "label", "score", "intercept", "start", "end", "contribution", "text")


def _spans(explanation: Explanation, most: int) -> list[Span]:
    return [*explanation.top(most), *explanation.top(most // 2, against=True)]


def _rows(source: str, explanation: Explanation, most: int) -> Iterator[tuple[Any, ...]]:
    whole = source, explanation.label, explanation.score, explanation.intercept
    for span in _spans(explanation, most) or [Span("", 0, 0, 0.0)]:
        yield *whole, span.start, span.end, span.contribution, span.text


def _show(stream: TextIO, source: str, explanation: Explanation, most: int) -> None:
    label = "" if explanation.label is None else f"{explanation.label}  "
    note = "" if explanation.has_evidence else "  (no evidence)"
    print(printable(f"{source}  {label}score {explanation.score:+.3f}{note}"), file=stream)
    if stream.isatty() and not os.environ.get("NO_COLOR"):
        print(explanation.to_ansi(), file=stream)
    for span in _spans(explanation, most):
        print(f"{span.contribution:+9.3f}  {printable(str(span.text))}", file=stream)
    print(file=stream, flush=True)


def run(args: Namespace) -> None:
    """Show each text's strongest spans: in colour on a terminal, or as one row a span."""
    model = load_model(args)
    if not hasattr(model, "explain"):
        raise ValueError(f"the {type(model).__name__} in {args.model} cannot explain; use an SVM")
    label = None if args.label is None else find_class(model, args.label)
    is_for_reading = result_format(args) == "table"
    with open_results(args, COLUMNS) as results:
        for batch in read_batches(args):
            batch.warn_of_blanks("texts")
            data = batch.select(batch.texts)
            for source, text in zip(data.sources, data.texts, strict=True):
                explanation = model.explain(text, label)
                if is_for_reading:
                    _show(results.stream, source, explanation, args.top)
                else:
                    results.write(_rows(source, explanation, args.top))
