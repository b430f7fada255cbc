"""``stringkernel weights``."""

from argparse import Namespace

from stringkernel.cli.inputs import load_model
from stringkernel.cli.output.tab_separated import write_lines
from stringkernel.cli.sides import model_side
from stringkernel.dna.deltasvm import WEIGHTS, DeltaSVM


def run(args: Namespace) -> None:
    """Write deltaSVM's table of every window's weight."""
    weights = DeltaSVM(model := load_model(args), model_side(args, model))
    write_lines(args, args.output, weights.lines(), WEIGHTS)
