"""``stringkernel predict``."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from stringkernel.cli.inputs import kept_names, load_model, read_batches
from stringkernel.cli.output.destinations import open_results
from stringkernel.cli.settings import find_class
from stringkernel.datasets.dataset import Dataset
from stringkernel.evaluation.metrics import confidence_name, predict_with_confidence


def _rows(model: Any, batch: Dataset) -> Iterator[tuple[Any, ...]]:
    answers = zip(*predict_with_confidence(model, list(filter(None, batch.texts))), strict=True)
    for source, kept, text in zip(batch.sources, batch.kept, batch.texts, strict=True):
        if text:
            label, confidence, has_evidence = next(answers)
            yield source, label, confidence, None if has_evidence else "no evidence", *kept, text
        else:
            yield source, None, None, "no text", *kept, text


def run(args: Namespace) -> None:
    """Write a row for each text, batch by batch."""
    model = load_model(args)
    wanted = None if args.only is None else find_class(model, args.only)
    own = "source", "label", confidence_name(model), "note"
    with open_results(args, (*own, *kept_names(args, (*own, "text")), "text")) as results:
        for batch in read_batches(args):
            batch.warn_of_blanks("texts")
            results.write(row for row in _rows(model, batch) if wanted in (None, row[1]))
