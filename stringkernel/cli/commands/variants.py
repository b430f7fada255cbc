"""``stringkernel variants``."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import islice, zip_longest
from typing import Any

from stringkernel._typing import Floats
from stringkernel.cli.inputs import is_model, load_model, read_options
from stringkernel.cli.output.tab_separated import score_lines, write_lines
from stringkernel.cli.sides import model_side
from stringkernel.datasets.read import stream_rows
from stringkernel.datasets.streams import warn
from stringkernel.dna.deltasvm import DeltaSVM
from stringkernel.dna.scores import Score
from stringkernel.text.inputs import sizes_of


def _scorer(args: Namespace) -> tuple[Callable[[Any, Any], Floats], int]:
    """Return the function of references and variants, and the fewest bases that it can use."""
    if not is_model(args.model):
        if args.whole or args.label is not None:
            raise ValueError(f"--whole and --label need a model, which {args.model} is not")
        weights = DeltaSVM.read(args.model)
        return weights.score, weights.length
    label = model_side(args, model := load_model(args))
    if args.whole:
        score = Score.of(model, label)
        length = getattr(score.inner_kernel, "length", 1)
        shortest = length if isinstance(length, int) else 1
        return lambda before, after: score(after)[0] - score(before)[0], shortest
    weights = DeltaSVM(model, label)
    return weights.score, weights.length


def _lines(args: Namespace) -> Iterator[str]:
    (score, shortest), options = _scorer(args), read_options(args)
    variants = (
        row for b in stream_rows(args.variant, options) for row in zip(b.ids, b.texts, strict=True)
    )
    for batch in stream_rows(args.reference, options):
        rows = list(islice(variants, len(batch)))
        for source, id, row in zip_longest(batch.sources, batch.ids, rows):
            if row is None or (id and row[0] and id != row[0]):
                raise ValueError(
                    f"{args.variant} has {row[0] if row else 'no record'} where {args.reference} "
                    f"has {id or source}; they need the same names, in the same order"
                )
        texts = [text for _, text in rows]
        if (is_short := (sizes_of(batch.texts) < shortest) | (sizes_of(texts) < shortest)).any():
            warn(f"fewer than {shortest} bases in {batch.name_rows(is_short.tolist())}")
        yield score_lines(batch, score(batch.texts, texts).tolist())
    if next(variants, None):
        raise ValueError(f"{args.variant} has more records than {args.reference}")


def run(args: Namespace) -> None:
    """Write the effect of each variant, as deltasvm.pl does."""
    if args.reference == args.variant == "-":
        raise ValueError("only one of REFERENCE and VARIANT can be standard input")
    write_lines(args, args.output, _lines(args))
