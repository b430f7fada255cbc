"""``stringkernel predict``."""

import pickle
import tempfile
from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from stringkernel.cli import say
from stringkernel.cli.inputs import kept_names, load_model, read_batches
from stringkernel.cli.output.cells import label_cells
from stringkernel.cli.output.destinations import open_results
from stringkernel.cli.settings import check_has_probabilities, find_class
from stringkernel.datasets.dataset import Dataset
from stringkernel.evaluation.answers import Answers, answer, confidence_name

Rows: TypeAlias = list[tuple[Any, ...]]  # of one text: source, label, confidence, note and the rest
SORTED_BATCH = 1000  # texts


def _shown(args: Namespace, classes: list[Any], answers: Answers) -> list[list[tuple[Any, Any]]]:
    """Return the labels that each text is shown with, each with its confidence."""
    confidence = answers.confidence
    if not confidence.size:
        return [[(label, None)] for label in answers.labels]
    ranked = np.argsort(-answers.scores, axis=1, kind="stable")[:, : args.top] if args.top else None
    if args.only is not None:
        is_shown = answers.is_accepted[:, column := classes.index(args.only)]
        is_shown = is_shown if ranked is None else is_shown & (ranked == column).any(axis=1)
        pairs = zip(confidence[:, column].tolist(), is_shown.tolist(), strict=True)
        return [[(args.only, value)] * shown for value, shown in pairs]
    if ranked is not None:
        values = np.take_along_axis(confidence, ranked, axis=1).tolist()
        return [
            [(classes[k], value) for k, value in zip(*text, strict=True)]
            for text in zip(ranked.tolist(), values, strict=True)
        ]
    if args.target == "labels":
        cells = label_cells(args, answers.labels)
        return [[pair] for pair in zip(cells, confidence.max(axis=1).tolist(), strict=True)]
    columns = list(map({label: k for k, label in enumerate(classes)}.__getitem__, answers.labels))
    values = confidence[np.arange(len(columns)), columns].tolist()
    return [[pair] for pair in zip(answers.labels, values, strict=True)]


def _rows(args: Namespace, model: Any, batch: Dataset) -> Iterator[Rows]:
    batch.warn_of_blanks("texts")
    answers = answer(model, list(filter(None, batch.texts)), args.threshold)
    notes = np.select([~answers.has_evidence, answers.is_unsure], ["no evidence", "unsure"], "")
    classes = model.classes_.tolist() if hasattr(model, "classes_") else []
    found = zip(_shown(args, classes, answers), notes.tolist(), strict=True)
    blank = [(None, None)] * (args.only is None), "no text"
    for source, kept, text in zip(batch.sources, batch.kept, batch.texts, strict=True):
        shown, note = next(found) if text else blank
        yield [(source, *each, note or None, *kept, text) for each in shown]


def _surest_first(batches: Iterable[Iterable[Rows]]) -> Iterator[list[Rows]]:
    """Sort by confidence, or by a predicted number. The rows wait on disk, to spare memory."""
    keys, places = [], []
    with tempfile.TemporaryFile() as file:
        for rows in (rows for batch in batches for rows in batch if rows):
            keys.append(next((v for v in rows[0][2:0:-1] if isinstance(v, float | int)), -np.inf))
            places.append(file.tell())
            pickle.dump(rows, file)
        order = np.array(places, np.int64)[np.argsort(np.negative(keys), kind="stable")]
        for some in np.split(order, range(SORTED_BATCH, len(order), SORTED_BATCH)):
            yield [pickle.load(file) for place in some.tolist() if file.seek(place) >= 0]


def run(args: Namespace) -> None:
    """Write the answers, batch by batch unless they are to be sorted."""
    model = load_model(args)
    if args.only is not None:
        args.only = find_class(model, args.only)
    if args.threshold is not None:
        check_has_probabilities(args, model, "--threshold")
    if args.top and not hasattr(model, "classes_"):
        raise ValueError(f"the {type(model).__name__} in {args.model} has no classes for --top")
    own = "source", "label", confidence_name(model), "note"
    with open_results(args, (*own, *kept_names(args, (*own, "text")), "text")) as results:
        batches: Iterable[Iterable[Rows]] = (_rows(args, model, b) for b in read_batches(args))
        n_rows = 0
        for batch in _surest_first(batches) if args.sort else batches:
            results.write(rows := [row for rows in batch for row in rows])
            n_rows += len(rows)
    if args.only is not None and not n_rows:
        hint = "; a lower --threshold takes more" * hasattr(model, "predict_proba")
        say(f"{args.only} accepts none of the texts{hint}")
