"""``stringkernel score``."""

from argparse import Namespace

from stringkernel.cli.inputs import load_model, read_batches
from stringkernel.cli.output.tab_separated import score_lines, write_lines
from stringkernel.cli.sides import model_side
from stringkernel.datasets.dataset import Dataset
from stringkernel.datasets.streams import warn
from stringkernel.dna.scores import Score


def scores_of(score: Score, batch: Dataset) -> list[float]:
    """Return each row's score, and name the rows whose score says nothing."""
    scores, has_evidence = score(batch.texts)
    if not has_evidence.all():
        rows = batch.name_rows((~has_evidence).tolist())
        warn(f"no evidence in {rows}: empty, too short, or unlike the training texts")
    return scores.tolist()


def run(args: Namespace) -> None:
    """Write each sequence's name and signed score, as gkmpredict does."""
    score = Score.of(model := load_model(args), model_side(args, model))
    pieces = (score_lines(batch, scores_of(score, batch)) for batch in read_batches(args))
    write_lines(args, args.output, pieces)
