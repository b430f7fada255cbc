"""The features of greatest weight in a sum of texts, under the exact kernel.

There are too many subsequences to weigh them all. Their contiguous occurrences draw up a
shortlist, and the kernel then gives each listed one its exact weight, gaps included.
"""

from dataclasses import replace
from itertools import islice

import numpy as np

from stringkernel._typing import Floats, Indices
from stringkernel.kernels.subsequence import dp
from stringkernel.kernels.subsequence.texts import Texts
from stringkernel.text.corpus import Corpus

SHORTLIST = 10  # times the number of features chosen from it
FIRST_ROUND = 10  # features; each further round takes four times as many


def _top_runs(corpus: Corpus, length: int, coef: Floats, k: int) -> Indices:
    """Return the positions of one occurrence of each of the heaviest runs: (runs, length)."""
    owners = np.repeat(np.arange(len(corpus)), corpus.sizes)
    starts = np.flatnonzero(np.arange(len(owners)) + length <= corpus.offsets[owners + 1])
    runs, values = np.zeros(len(starts), np.int64), coef[owners[starts]]
    for step in range(length):
        runs = np.unique((runs << 31) + corpus.symbols[starts + step], return_inverse=True)[1]
        values = values if corpus.weights is None else values * corpus.weights[starts + step]
    totals = np.bincount(runs, values)
    examples = np.zeros(len(totals), np.int64)
    examples[runs] = starts
    return examples[np.argsort(-totals, kind="stable")[:k], None] + np.arange(length)


def shortlist_features(texts: Texts, coef: Floats, k: int) -> dict[str, float]:
    """Return the names and weights of the top features; ``coef`` is (texts, lengths).

    The shortlist grows in fixed rounds, so that asking for more only adds to the end.
    """
    weights: dict[str, float] = {}
    size = FIRST_ROUND
    while len(weights) < k:
        found = _weigh_shortlist(texts, coef, size)
        weights = dict(islice((weights | (found | weights)).items(), size))
        if len(found) < size:
            break
        size *= 4
    return dict(islice(weights.items(), k))


def _weigh_shortlist(texts: Texts, coef: Floats, k: int) -> dict[str, float]:
    corpus = texts.corpus
    weights: dict[str, float] = {}
    for n, length in enumerate(texts.settings.lengths):
        at = _top_runs(corpus, length, coef[:, n], SHORTLIST * k)
        idf = np.ones(at.shape) if corpus.weights is None else corpus.weights[at]
        offsets = np.arange(len(at) + 1) * length
        runs = Corpus(corpus.symbols[at.ravel()], offsets, corpus.tokens, idf.ravel())
        # A text of exactly this length has one feature, whose value is its symbols' idf.
        settings = replace(texts.settings, lengths=(length,), length_weights=(1.0,))
        values = np.zeros((1, len(runs), len(corpus)))
        inverse = 1 / idf.prod(axis=1, keepdims=True)
        dp.accumulate(values, Texts(settings, runs), inverse, Texts(settings, corpus), coef[:, [n]])
        names = map(corpus.name_of, corpus.symbols[at].tolist())
        weights.update(zip(names, values[0].sum(axis=1).tolist(), strict=True))
    return dict(sorted(weights.items(), key=lambda item: -item[1])[:k])
