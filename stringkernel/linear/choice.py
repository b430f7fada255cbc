"""Choose each term's share by a quick cross-validation on a sample of the training rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.linear.sources import Source
from stringkernel.linear.stacking import fit_stack
from stringkernel.linear.terms import Terms
from stringkernel.runtime.threads import Task, run
from stringkernel.selection.folds import deal

N_FOLDS = 3
MIN_SAMPLE, MAX_SAMPLE = 20, 4000  # distinct texts
MAX_SAMPLE_CLASSES = 100
SAMPLE_TOL_FACTOR = 2  # scores that only set shares need less precision


class LabelledRows(NamedTuple):
    """What is known of each training row besides its features."""

    codes: Indices
    weights: Floats
    groups: Indices  # equal texts share a number
    fold_groups: Indices  # and so do the user's groups

    def weighting(self, terms: Terms, source: Source, train: Indices) -> Any:
        """Fit a source's weighting to some rows. Label sets play no part in it."""
        return source.fit(train, self.codes if terms.signs is None else None, self.weights)

    def term_scores(
        self, terms: Terms, train: Indices, test: Indices, source: Source, is_wanted: Any
    ) -> Iterator[tuple[slice, Matrix]]:
        """Yield some outputs at a time, and the wanted terms' scores of ``test`` for them."""
        weighting = self.weighting(terms, source, train)
        X, queries = source.matrix(weighting, train), source.matrix(weighting, test)
        for piece in terms.train(X, self.codes[train], self.weights[train], is_wanted):
            pairs = zip(piece.coefs, piece.intercepts, strict=True)
            yield piece.outputs, np.array([queries.dot(coef) + offset for coef, offset in pairs])

    def blended_scores(
        self, terms: Terms, train: Indices, test: Indices, source: Source, factors: Floats
    ) -> Matrix:
        """Return the sum of a source's scores of ``test``, each times its factor."""
        pieces = self.term_scores(terms, train, test, source, factors > 0)
        used = factors[factors > 0].astype(np.float32)
        return np.hstack([np.einsum("t,tij->ij", used, scores) for _, scores in pieces])


class Choice(NamedTuple):
    """A `Stack` whose factors and shares are listed source by source."""

    factors: list[Floats]
    offsets: Floats
    shares: list[Floats]
    held_out: tuple[Indices, Matrix] | None  # the sample's rows, and the logits that they got


def sample_rows(rows: LabelledRows, among: Indices, n_texts: int, seed: int) -> Indices:
    """Return the rows of at most so many distinct texts, drawn evenly from each class."""
    groups = np.unique(rows.groups[among], return_inverse=True)[1]
    # With a fold for each group, the folds run through the classes in turn.
    places = deal(n_groups := groups.max() + 1, rows.codes[among], groups, seed)
    return among[places * n_texts % n_groups < n_texts]


def choose_stack(
    sources: list[Source], terms: Terms, rows: LabelledRows, among: Indices, seed: int
) -> Choice:
    """Return the factors and offsets that do best on held-out rows, reading only ``among``."""
    n_terms = [len(terms.costs) + source.has_counts for source in sources]
    quick = replace(terms, tol=SAMPLE_TOL_FACTOR * terms.tol)
    if has_many_classes := terms.are_rivals and terms.n_classes > MAX_SAMPLE_CLASSES:
        # The work grows with the classes, and some of them tell as much about the terms as all.
        shuffled = rows.codes[np.random.default_rng(seed).permutation(among)]
        classes = list(dict.fromkeys(shuffled.tolist()))[:MAX_SAMPLE_CLASSES]
        among = among[np.isin(rows.codes[among], classes)]
        rows = rows._replace(codes=np.searchsorted(np.sort(classes), rows.codes))
        quick = replace(quick, n_classes=MAX_SAMPLE_CLASSES)
    sample = sample_rows(rows, among, MAX_SAMPLE, seed)
    copies, groups = (
        np.unique(each[sample], return_inverse=True)[1] for each in (rows.groups, rows.fold_groups)
    )
    groups = groups if groups.max() + 1 >= N_FOLDS else copies

    # With too few texts to judge by, or no term that helps: each source's SVM of the greatest C.
    factors = shares = np.concatenate([np.eye(n)[len(terms.costs) - 1] for n in n_terms])
    offsets, held_out = np.zeros(terms.n_outputs), None
    if copies.max() + 1 >= MIN_SAMPLE:
        folds = deal(N_FOLDS, rows.codes[sample], groups, seed)
        scores = [np.empty((n, len(sample), quick.n_outputs), np.float32) for n in n_terms]

        def score(source: Source, out: Matrix, is_held: Any) -> None:
            split = quick, sample[~is_held], sample[is_held]
            for outputs, some in rows.term_scores(*split, source, [True] * len(out)):
                # Scores that are all alike tell nothing of what a term will do with evidence.
                out[:, is_held, outputs] = some * np.ptp(some, axis=1, keepdims=True).astype(bool)

        tasks = [
            Task(
                partial(score, source, out, folds == k),
                source.seconds * len(sample) / len(rows.codes),
            )
            for source, out in zip(sources, scores, strict=True)
            for k in range(N_FOLDS)
        ]
        run(tasks, "choosing")
        stack = fit_stack(
            np.concatenate(scores), rows.codes[sample], rows.weights[sample], terms.signs
        )
        if stack.shares.any():
            factors, shares = stack.factors, stack.shares
            if not has_many_classes:
                offsets, held_out = stack.offsets, (sample, stack.logits)
    cuts = np.cumsum(n_terms)[:-1]
    return Choice(np.split(factors, cuts), offsets, np.split(shares, cuts), held_out)
