"""``stringkernel importance``."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from stringkernel._typing import Floats
from stringkernel.cli import say
from stringkernel.cli.commands.score import scores_of
from stringkernel.cli.inputs import load_model, read_batches
from stringkernel.cli.output.destinations import check_output
from stringkernel.cli.output.tab_separated import score_lines, write_lines
from stringkernel.cli.sides import model_side
from stringkernel.dna.importance import ARRAYS, Importance, write_modisco
from stringkernel.dna.scores import Score


def _groups(scores: Floats) -> str:
    return ";".join(["%.6g,%.6g,%.6g,%.6g"] * len(scores)) % tuple(scores.ravel().tolist())


def _lines(args: Namespace, model: Any, label: Any) -> Iterator[str]:
    score, importance = Score.of(model, label), Importance(model, label)
    for batch in read_batches(args):
        groups = map(_groups, importance(list(batch.texts), args.hypothetical))
        yield score_lines(batch, scores_of(score, batch), groups)


def run(args: Namespace) -> None:
    """Write a score for each base: as gkmexplain does, or as the arrays that TF-MoDISco reads."""
    label = model_side(args, model := load_model(args))
    if args.modisco is None:
        return write_lines(args, args.output, _lines(args, model, label))
    if args.output is not None:
        raise ValueError("--modisco names its own files, so leave out -o")
    one_hot, scores = f"{args.modisco}.ohe.npz", f"{args.modisco}.scores.npz"
    for path in (one_hot, scores):
        check_output(args, path, ARRAYS)
    sequences = [text for batch in read_batches(args) for text in batch.texts]
    write_modisco(model, sequences, one_hot, scores, label)
    say(f"wrote {len(sequences):,} sequences to {one_hot}, and their scores to {scores}")
