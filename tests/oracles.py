"""Slow, obvious versions of the kernels, straight from their definitions."""

import math
from collections import Counter
from itertools import combinations

import numpy as np


def occurrences(text, length, decay, max_gap=None):
    """Yield the positions of every occurrence, its subsequence and decay ** skipped symbols."""
    for at in combinations(range(len(text)), length):
        gap = at[-1] - at[0] + 1 - length
        if max_gap is None or gap <= max_gap:
            yield at, tuple(text[i] for i in at), decay**gap


def features(text, length, decay, max_gap=None, counts="raw", idf=None, fitted_on=(), min_df=0):
    def idf_weight(document_frequency):
        if document_frequency < min_df:
            return 0.0
        return math.log((1 + len(fitted_on)) / (1 + document_frequency)) + 1

    totals = Counter()
    for _, u, weight in occurrences(text, length, decay, max_gap):
        totals[u] += weight
    damp = {"raw": float, "log": math.log1p, "binary": lambda c: 1.0}[counts]
    values = {u: decay**length * damp(c) for u, c in totals.items()}
    if idf == "symbol":
        for u in values:
            values[u] *= math.prod(idf_weight(sum(s in list(t) for t in fitted_on)) for s in u)
    if idf == "subsequence":
        seen = [features(t, length, 1.0, max_gap) for t in fitted_on]
        for u in values:
            values[u] *= idf_weight(sum(u in found for found in seen))
    return values


def kernel(X, Y, length=5, decay=0.5, normalize=True, length_weights=None, **options):
    """Return the kernel matrix of sequences of symbols; options are those of ``features``."""
    lengths = [length] if isinstance(length, int) else list(length)
    weights = np.array(length_weights or [1.0] * len(lengths))

    def dots(a, b):
        pairs = zip(a, b, strict=True)
        return np.array([math.fsum(v * g.get(u, 0) for u, v in f.items()) for f, g in pairs])

    def cosine(st, ss, tt):
        return st / math.sqrt(ss) / math.sqrt(tt) if ss and tt else 0.0

    def value(a, b):
        st, ss, tt = dots(a, b), dots(a, a), dots(b, b)
        if normalize is True:
            return weights @ list(map(cosine, st, ss, tt)) / weights.sum()
        return cosine(weights @ st, weights @ ss, weights @ tt) if normalize else weights @ st

    xs, ys = ([[features(t, n, decay, **options) for n in lengths] for t in Z] for Z in (X, Y))
    return np.array([[value(a, b) for b in ys] for a in xs]).reshape(len(X), len(Y))


def random_texts(rng, count, longest, alphabet="abc", shortest=0):
    sizes = rng.integers(shortest, longest + 1, count)
    return ["".join(alphabet[k] for k in rng.integers(len(alphabet), size=n)) for n in sizes]
