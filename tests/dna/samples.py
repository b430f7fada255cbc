"""Sequences with a motif, and a slow scorer of model files that follows LS-GKM's definitions."""

import math
import re

import numpy as np

from stringkernel.kernels.hamming.weights import gapped_weights
from tests.kernels.hamming.oracles import window_kernel
from tests.oracles import random_texts

MOTIF = "TGACTCA"


def planted(n, size=30, seed=0):
    """Return sequences, of which every other holds MOTIF, and their labels."""
    rng, labels = np.random.default_rng(seed), np.arange(n) % 2
    texts = random_texts(rng, n, size, "ACGT", shortest=size)
    places = rng.integers(size - len(MOTIF), size=n)
    rows = zip(texts, places, labels, strict=True)
    return [t[:at] + MOTIF + t[at + len(MOTIF) :] if y else t for t, at, y in rows], labels


def fasta(sequences, name="seq"):
    return "".join(f">{name}{k}\n{sequence}\n" for k, sequence in enumerate(sequences))


def file_scores(text, queries):
    head, body = text.split("\nSV\n")
    keys = dict(line.split(" ", 1) for line in head.splitlines())
    kind, length = keys["kernel_type"], int(keys["L"])
    weighting = "counts" if "cnt" in kind else "full" if "full" in kind else "truncated"
    table = gapped_weights(length, int(keys["k"]), int(keys["d"]), weighting)
    centre = {"half_life": float(keys["H"]), "max_weight": int(keys["M"])} if "H" in keys else {}

    def raw(*pair):
        s, t = (re.sub("[^ACGT]", "A", each.upper()[:2047]) for each in pair)
        return window_kernel(s, t, length, table, two_strands=keys.get("norc") != "1", **centre)

    scores = np.full(len(queries), -float(keys["rho"]))
    for coef, v in map(str.split, body.splitlines()):
        cosines = np.array([raw(x, v) / math.sqrt(raw(x, x)) for x in queries]) / raw(v, v) ** 0.5
        values = np.exp(float(keys["gamma"]) * (cosines - 1)) if "rbf" in kind else cosines
        scores += float(coef) * values
    return scores
