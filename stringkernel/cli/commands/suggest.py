"""``stringkernel suggest``."""

from argparse import Namespace
from typing import Any, NamedTuple

import numpy as np

from stringkernel.cli import say
from stringkernel.cli.inputs import kept_names, load_model, read_options
from stringkernel.cli.output.cells import label_cells
from stringkernel.cli.output.destinations import is_stdout, open_results, result_format
from stringkernel.datasets.column_names import SUGGESTED_NAMES
from stringkernel.datasets.read import read_rows, stream_rows
from stringkernel.evaluation import suggestions
from stringkernel.evaluation.answers import answer

KEY_CHARACTERS = 10_000  # by which a labelled text is known, since a cell may hold just its start


class _Candidate(NamedTuple):
    margin: float
    source: str
    kept: tuple[str, ...]
    guess: Any
    text: str


def _labelled_texts(args: Namespace) -> set[str]:
    if not args.skip:
        return set()
    data = read_rows(args.skip, read_options(Namespace(**vars(args) | {"kept_columns": None})))
    labelled = data.select(data.labels) if any(data.labels) else data
    return {text[:KEY_CHARACTERS] for text in labelled.texts}


def _shortlist(listed: list[_Candidate], n: int) -> list[_Candidate]:
    texts, margins = [c.text for c in listed], np.array([c.margin for c in listed])
    return [listed[k] for k in suggestions.shortlist(texts, margins, n)]


def run(args: Namespace) -> None:
    """Write the texts most worth labelling, with an empty column for their labels."""
    model = load_model(args)
    suggestions.check_can_suggest(model, args.n)
    if not is_stdout(args.output) and not args.format and result_format(args) == "table":
        raise ValueError(f"train could not read {args.output} back; use .xlsx, .csv or .jsonl")
    own = SUGGESTED_NAMES
    with open_results(args, (*own[:2], *kept_names(args, own), *own[2:])) as results:
        skipped, listed, n_kept = _labelled_texts(args), list[_Candidate](), 0
        for batch in stream_rows(args.data, read_options(args)):
            data = batch.select([t and t[:KEY_CHARACTERS] not in skipped for t in batch.texts])
            answers = answer(model, data.texts)
            margins = suggestions.ranking_margins(answers)
            listed += map(_Candidate, margins, data.sources, data.kept, answers.labels, data.texts)
            if len(listed) > 2 * n_kept:  # pruning reads the whole list, so it waits for as many
                n_kept = len(listed := _shortlist(listed, args.n))
        if not (listed := _shortlist(listed, args.n)):
            raise ValueError("DATA holds no text that is not labelled already")
        chosen = [listed[k] for k in suggestions.spread_out([c.text for c in listed], args.n)]
        pairs = zip(chosen, label_cells(args, [c.guess for c in chosen]), strict=True)
        results.write((c.source, None, *c.kept, guess, c.text) for c, guess in pairs)
    if args.output:
        say(
            f"wrote {len(chosen):,} texts to {args.output}; type their labels, then train on it too"
        )
