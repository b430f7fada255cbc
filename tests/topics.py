"""The bundled corpus, for tests that need real sentences."""

from importlib.resources import files

_LINES = (files("stringkernel") / "cli" / "demo_corpus.tsv").read_text("utf-8").splitlines()[1:]
TEXTS, LABELS = map(list, zip(*(line.split("\t") for line in _LINES), strict=True))
TRAIN = TEXTS[::2], LABELS[::2]
TEST = TEXTS[1::2], LABELS[1::2]
