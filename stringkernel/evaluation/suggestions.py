"""Active learning: the texts most worth labelling next."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from stringkernel._typing import Floats, Indices
from stringkernel.baselines.tfidf import NGrams
from stringkernel.evaluation.answers import Answers, answer
from stringkernel.runtime.checks import check_integer
from stringkernel.text.inputs import Text, as_texts, fingerprints

MAX_SUGGESTIONS = 1000
SHORTLIST, MIN_SHORTLIST = 20, 1000  # texts, for each that is wanted and in all
RANK_SCALE = 10  # a text's worth falls by e over so many times the number that are wanted
SIMILARITY_POWER = 3
NO_EVIDENCE_MARGIN = 1e9
HEAD = 2000  # symbols, by which texts are compared


def check_can_suggest(model: Any, n: Any) -> None:
    """Refuse a model that has no doubt to measure, and a number of texts past the limit."""
    if not is_classifier(model):
        raise TypeError(f"suggest needs a classifier; this is a {type(model).__name__}")
    check_integer("the number of suggestions", n, 1, MAX_SUGGESTIONS)


def ranking_margins(answers: Answers) -> Floats:
    """Return each text's margin. One without evidence has a small margin, but ranks last."""
    return answers.margins + NO_EVIDENCE_MARGIN * ~answers.has_evidence


def shortlist(texts: list[Any], margins: Floats, n: int) -> Indices:
    """Return the distinct texts of least margin, in order, from which ``n`` are to be chosen."""
    order = np.argsort(margins, kind="stable")
    firsts = np.unique(fingerprints(texts)[order], return_index=True)[1]
    return order[np.sort(firsts)][: max(SHORTLIST * n, MIN_SHORTLIST)]


def spread_out(texts: list[Any], n: int) -> list[int]:
    """Choose from a shortlist, each time the text that stands early and is unlike those chosen."""
    if len(texts) < 2:
        return list(range(len(texts)))
    features = NGrams(preprocess=None).fit_transform([text[:HEAD] for text in texts])
    worth = np.exp(-np.arange(len(texts)) / (RANK_SCALE * n))
    similarity, chosen = np.zeros(len(texts)), []  # the greatest cosine with a chosen text
    for _ in range(min(n, len(texts))):
        chosen.append(best := int(np.argmax(worth * (1.001 - similarity) ** SIMILARITY_POWER)))
        similarity = np.maximum(similarity, features @ features[best].toarray().ravel())
        worth[best] = -1
    return chosen


def suggest(model: Any, X: Any, n: int = 20) -> Indices:
    """Return the rows of the ``n`` texts whose labels would teach a classifier most.

    They are texts that nearly got another answer, and are unlike each other. Blank texts and
    copies are never among them, so there may be fewer than ``n``.

    Parameters
    ----------
    model : fitted classifier
    X : list of texts
        The texts that have no label yet.
    n : int, default=20
        At most 1,000.

    Examples
    --------
    >>> from stringkernel import SVC, SpectrumKernel
    >>> model = SVC(SpectrumKernel(1)).fit(["aaaa", "bbbb"], ["A", "B"])
    >>> suggest(model, ["aaab", "aaabb", "bbbb"], n=1).tolist()
    [1]
    """
    check_can_suggest(model, n)
    given: list[Text] = as_texts(X)
    rows = np.flatnonzero([len(t.strip() if isinstance(t, str) else t) for t in given])
    texts = [given[row] for row in rows]
    listed = shortlist(texts, ranking_margins(answer(model, texts)), n)
    return rows[listed[spread_out([texts[k] for k in listed], n)]]
