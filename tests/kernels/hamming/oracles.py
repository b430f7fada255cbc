"""Slow, obvious versions of the sequence kernels, and sequences to try them on."""

import math
from itertools import combinations, product

import numpy as np

PROTEIN = "ACDEFGHIKLMNPQRSTVWY"


def other_strand(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


def related_sequences(rng, n, longest, letters="ACGT", *, shortest=0, ambiguous=""):
    """Return mutated stretches of one ancestor, so that even long windows are often near."""
    ancestor, sequences = rng.choice(list(letters), 2 * longest), []
    for size in rng.integers(shortest, longest + 1, n):
        own = ancestor[(first := rng.integers(longest)) : first + size].copy()
        for some, rate in ((letters, 0.15), (ambiguous, 0.02 if ambiguous else 0)):
            changed = rng.random(size) < rate
            own[changed] = rng.choice(list(some), changed.sum())
        sequences.append("".join(own))
    return sequences


def windows_of(sequence, length, letters, half_life=None, max_weight=50):
    """Return each window that has only these letters, with its weight."""
    n, found = len(sequence) - length + 1, []
    for i in range(n):
        weight = 1
        if half_life:
            decay = math.exp(-math.log(2) * abs(n // 2 - i) / half_life)
            weight = min(max_weight, math.floor(max_weight * decay + 1))
        if set(sequence[i : i + length]) <= set(letters):
            found.append((sequence[i : i + length], weight))
    return found


def window_kernel(s, t, length, table, letters="ACGT", two_strands=False, **centre):
    """Compare every window of s with every window of t."""
    left, right = (windows_of(each, length, letters, **centre) for each in (s, t))
    if two_strands:
        right += [(other_strand(window), weight) for window, weight in right]
    if not (left and right):
        return 0.0
    u, v = (np.array([list(map(ord, w)) for w, _ in side]) for side in (left, right))
    a, b = (np.array([weight for _, weight in side]) for side in (left, right))
    distances = (u[:, None] != v).sum(axis=2)
    return a @ np.pad(table, (0, length + 1))[distances] @ b


def gapped_kmer_features(sequence, length, k):
    """List the gapped k-mers, each with the places that it keeps."""
    return [
        (kept, tuple(sequence[i + place] for place in kept))
        for i in range(len(sequence) - length + 1)
        for kept in combinations(range(length), k)
    ]


def mismatch_features(sequence, length, mismatches, letters):
    """List each word once for every window that it is close to."""
    return [
        word
        for window, _ in windows_of(sequence, length, letters)
        for word in product(letters, repeat=length)
        if sum(a != b for a, b in zip(word, window, strict=True)) <= mismatches
    ]


def weighted_degree(s, t, degree, shifts, letters):
    def aligned(a, b):
        return sum(
            2 * (degree - j + 1) / (degree * (degree + 1))
            for j in range(1, degree + 1)
            for i in range(min(len(a), len(b)) - j + 1)
            if a[i : i + j] == b[i : i + j] and set(a[i : i + j]) <= set(letters)
        )

    shifted = ((aligned(s[e:], t) + aligned(s, t[e:])) / (2 * e) for e in range(1, shifts + 1))
    return aligned(s, t) + sum(shifted)
