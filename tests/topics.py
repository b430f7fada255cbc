"""The bundled corpus, for tests that need real sentences."""

from importlib.resources import files

import numpy as np

_LINES = (files("stringkernel") / "cli" / "demo_corpus.tsv").read_text("utf-8").splitlines()[1:]
TEXTS, LABELS = map(list, zip(*(line.split("\t") for line in _LINES), strict=True))
TRAIN = TEXTS[::2], LABELS[::2]
TEST = TEXTS[1::2], LABELS[1::2]

_LETTERS = np.random.default_rng(0).choice(list("aehilnorst"), (41, 30, 6))
WORDS = _LETTERS.view("U6")[..., 0]  # for each topic, and last those that all share


def _words(rng, topics, n_words):
    """Draw made-up words: half from the topics' own, and half from those that all share."""
    pools = np.where(rng.random(n_words) < 0.5, rng.choice(topics, n_words), -1)
    return " ".join(WORDS[pools, (30 * rng.random(n_words) ** 2).astype(int)])


def topic_texts(topics, n_each, seed=0):
    """Return made-up texts of some of 40 topics, topic by topic, and their labels."""
    rng, rows = np.random.default_rng(seed), np.repeat(topics, n_each)
    return [_words(rng, [topic], 30) for topic in rows], [f"topic {topic}" for topic in rows]


def tagged_texts(n_texts, seed=0):
    """Return made-up texts on any number of four topics, and their indicator matrix."""
    rng = np.random.default_rng(seed)
    tags = rng.random((n_texts, 4)) < [0.5, 0.3, 0.3, 0.2]
    return [_words(rng, np.flatnonzero(np.r_[row, not row.any()]), 40) for row in tags], tags
