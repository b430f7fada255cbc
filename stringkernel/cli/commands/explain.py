"""``stringkernel explain``."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any, TextIO

from stringkernel.cli.inputs import load_model, read_batches
from stringkernel.cli.output.destinations import open_results, result_format
from stringkernel.cli.settings import find_class
from stringkernel.explain.explanation import Explanation, Span, shows_colour, span_line
from stringkernel.text.display import printable

COLUMNS = ("source", "label", "score", "intercept", "start", "end", "contribution", "text", "rest")


def _spans(explanation: Explanation, k: int) -> list[Span]:
    return [*explanation.top(k), *explanation.top(k // 2, against=True)]


def _rows(source: str, explanation: Explanation, k: int) -> Iterator[tuple[Any, ...]]:
    whole = source, explanation.label, explanation.score, explanation.intercept
    spans = _spans(explanation, k)
    rest = float(explanation.contributions.sum()) - sum(span.contribution for span in spans)
    spans += [Span("(encoder)", 0, 0, explanation.encoder)] * bool(explanation.encoder)
    for span in spans or [Span("", 0, 0, 0.0)]:
        yield *whole, span.start, span.end, span.contribution, span.text, rest


def _show(stream: TextIO, source: str, explanation: Explanation, k: int) -> None:
    label = "" if explanation.label is None else f"{explanation.label}  "
    note = "" if explanation.has_evidence else "  (no evidence)"
    print(printable(f"{source}  {label}score {explanation.score:+.3f}{note}"), file=stream)
    if shows_colour(stream):
        print(explanation.to_ansi(), file=stream)
    parts = [(round(span.contribution, 3), span.text) for span in _spans(explanation, k)]
    parts += [(round(explanation.encoder, 3), "(encoder)")] * bool(explanation.encoder)
    score, intercept = round(explanation.score, 3), round(explanation.intercept, 3)
    # The rest takes up the rounding too, so that the figures add up as they are printed.
    rest = round(score - intercept - sum(value for value, _ in parts), 3) + 0.0
    for value, text in [*parts, (rest, "(the rest of the text)"), (intercept, "(intercept)")]:
        print(span_line(value, text), file=stream)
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
