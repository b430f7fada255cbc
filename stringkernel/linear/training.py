"""Train the default text model: count once, choose each term's share, then fit on all the rows."""

from dataclasses import dataclass, field
from functools import partial, reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from stringkernel._typing import Floats, Indices, Matrix
from stringkernel.kernels.auto import are_documents, choose_views
from stringkernel.kernels.ngram import NGramKernel
from stringkernel.linear.choice import (
    MAX_SAMPLE,
    MAX_SAMPLE_CLASSES,
    LabelledRows,
    choose_stack,
    sample_rows,
)
from stringkernel.linear.encoder import Embedder
from stringkernel.linear.label_terms import LabelTerms
from stringkernel.linear.scorer import Embedding
from stringkernel.linear.sources import EmbeddingSource, NGramSource, Source
from stringkernel.linear.terms import Terms
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.progress import progress
from stringkernel.runtime.threads import Task, run
from stringkernel.selection.folds import Fold, join_groups
from stringkernel.text.inputs import fingerprints
from stringkernel.validation.training_set import TrainingSet

# The values of C, and the constant feature. Documents get no free intercept, because it would
# outweigh the little evidence in a short query.
SENTENCES = (0.4, 5.0), 1.0
DOCUMENTS = (5.0,), 0.0

MIN_SHARED_OUTPUTS = 8  # the solver can share so many among threads; with fewer, each takes a view


class LinearModel(NamedTuple):
    """What a fit leaves. It holds no text."""

    kernel: NGramKernel
    view_coef: list[Matrix]  # (features, outputs) for each of the kernel's views
    embedding: Embedding | None
    intercept: Floats
    recipe: dict[str, float]  # each term's share
    C: float  # of the SVMs that have the greatest share
    n_epochs: int
    has_converged: bool
    held_out: tuple[Indices, Matrix] | None  # some rows, and their scores from the choice's folds


class _Fitted(NamedTuple):
    part: Any  # see Source.part
    intercept: Floats
    n_epochs: int
    has_converged: bool


@dataclass(eq=False)
class LinearCandidate:
    """The default model as a candidate for ``select``. Its choice is repeated within each fold."""

    places: Indices  # where each row of the training set stands in ``rows``; copies share a place
    weights: Floats  # of the training set's rows
    rows: LabelledRows
    sources: list[Source]
    terms: Terms
    seed: int
    params: dict[str, Any] = field(default_factory=dict)
    index: int = 0

    @classmethod
    def of(
        cls,
        data: TrainingSet,
        C: float | None,
        embedder: Embedder | None,
        random_state: Any,
        **solver: Any,
    ) -> "LinearCandidate":
        """Count the features. ``solver`` holds ``loss``, ``tol`` and ``max_epochs``."""
        # Merging copies makes a weight of 2 the same as two rows, and the order depends on the
        # rows alone, so that shuffling them changes nothing.
        groups = np.unique(fingerprints(data.X), return_inverse=True)[1]
        keys = groups * (data.codes.max() + 1) + data.codes
        order, places = np.unique(keys, return_index=True, return_inverse=True)[1:]
        texts, groups = [data.X[row] for row in order.tolist()], groups[order]
        sources: list[Source] = [NGramSource(view, texts, groups) for view in choose_views(texts)]
        if embedder is not None:
            sources.append(EmbeddingSource(embedder, [data.given[row] for row in order]))
        costs, bias = DOCUMENTS if are_documents(texts) else SENTENCES
        costs, signs = costs if C is None else (C,), data.label_sets and data.label_sets.signs
        kind = LabelTerms if data.label_sets else Terms
        terms = kind(len(data.classes), costs, bias=bias, signs=signs, **solver)
        weights = np.bincount(places, data.weights).astype(float)
        joined = groups if data.given_groups is None else join_groups(groups, data.groups[order])
        rows = LabelledRows(data.codes[order], weights, groups, joined)
        seed = check_random_state(random_state).randint(2**31)
        return cls(places, data.weights, rows, sources, terms, seed)

    def train(self) -> LinearModel:
        """Fit on all the rows. This uses the counts up."""
        every = np.arange(len(self.rows.codes))
        stack = choose_stack(self.sources, self.terms, self.rows, every, self.seed)
        pairs = zip(self.sources, stack.factors, strict=True)
        tasks = [Task(partial(self._fit, s, f), s.seconds) for s, f in pairs if f.any()]
        batches = [tasks] if self.terms.n_outputs < MIN_SHARED_OUTPUTS else [[t] for t in tasks]
        fits: list[_Fitted] = [fit for batch in batches for fit in run(batch, "training")]

        parts = [fit.part for fit in fits]
        embedding = parts.pop() if isinstance(parts[-1], Embedding) else None
        kernel = NGramKernel([vocabulary.view for vocabulary, _ in parts])
        kernel.vocabularies_ = [vocabulary for vocabulary, _ in parts]
        by_cost = sum(shares[: len(self.terms.costs)] for shares in stack.shares)
        held_out = stack.held_out
        if held_out is not None:
            held_out = np.unique(self.places, return_index=True)[1][held_out[0]], held_out[1]
        return LinearModel(
            kernel,
            [coef for _, coef in parts],
            embedding,
            stack.offsets + sum(fit.intercept for fit in fits),
            self._recipe(stack.shares),
            self.terms.costs[np.argmax(by_cost)],
            max(fit.n_epochs for fit in fits),
            all(fit.has_converged for fit in fits),
            held_out,
        )

    def _fit(self, source: Source, factors: Floats) -> _Fitted:
        """Train a source's terms on all the rows, and add them up, each times its factor."""
        codes, weights = self.rows.codes, self.rows.weights
        weighting = self.rows.weighting(self.terms, source, np.arange(len(codes)))
        X, n_outputs = source.matrix(weighting, None), self.terms.n_outputs
        what = f"A model of {n_outputs:,} classes and {X.n_features:,} features"
        check_fits(4 * X.n_features * n_outputs, what, "Use fewer classes or fewer texts")
        coef, intercept = np.empty((X.n_features, n_outputs), np.float32), np.empty(n_outputs)
        used, n_epochs, has_converged = factors[factors > 0].astype(np.float32), 0, True
        for piece in self.terms.train(X, codes, weights, factors > 0):
            coef[:, piece.outputs] = reduce(iadd, map(np.multiply, used, piece.coefs))
            intercept[piece.outputs] = used @ piece.intercepts
            n_epochs = max(n_epochs, piece.n_epochs)
            has_converged &= piece.has_converged
        if (
            self.terms.are_rivals
        ):  # what all classes share decides nothing, and would cloud explanations
            coef -= coef.mean(axis=1, keepdims=True)
            intercept -= intercept.mean()
        return _Fitted(source.part(weighting, coef), intercept, n_epochs, has_converged)

    def _recipe(self, shares: list[Floats]) -> dict[str, float]:
        models = [*(f"SVM with C={C:g}" for C in self.terms.costs), "naive Bayes"]
        total = sum(map(np.sum, shares))
        return {
            f"{source.name}: {model}": float(share / total)
            for source, some in zip(self.sources, shares, strict=True)
            for model, share in zip(models, some, strict=False)
        }

    def cross_validate(self, folds: list[Fold]) -> list[Matrix]:
        """Return each fold's held-out scores. Weights, shares and SVMs all come from the rest."""
        results = []
        with progress("cross-validating", len(folds)) as advance:
            for train, test in folds:
                results.append(self._held_out(train, self.places[test]))
                advance(1)
        return results

    def _held_out(self, train: Indices, test: Indices) -> Matrix:
        weights = np.bincount(self.places[train], self.weights[train], len(self.rows.codes))
        rows, train = self.rows._replace(weights=weights.astype(float)), np.flatnonzero(weights)
        stack = choose_stack(self.sources, self.terms, rows, train, self.seed)
        pairs = zip(self.sources, stack.factors, strict=True)
        work = partial(rows.blended_scores, self.terms, train, test)
        tasks = [Task(partial(work, s, f), s.seconds) for s, f in pairs if f.any()]
        scores = sum(run(tasks, "training"), stack.offsets.astype(np.float32))
        # A class that these rows lack is a held-out label, so it must never win.
        if self.terms.are_rivals:
            is_absent = np.bincount(rows.codes[train], minlength=self.terms.n_classes) == 0
            scores[:, is_absent] = scores.min(axis=1, keepdims=True) - 1
        return scores

    def calibration_folds(self) -> list[Fold]:
        """Return a fold to calibrate on, if the shares come from too small a part of the data."""
        n_rows = len(self.rows.codes)
        if n_rows <= 2 * MAX_SAMPLE and self.terms.n_classes <= MAX_SAMPLE_CLASSES:
            return []
        rows = self.rows._replace(groups=self.rows.fold_groups)
        n_groups = (rows.groups.max() + 1) * min(MAX_SAMPLE, n_rows // 5) // n_rows
        test = sample_rows(rows, np.arange(n_rows), max(n_groups, 1), self.seed)
        is_held = np.isin(self.places, test)
        return [] if is_held.all() else [(np.flatnonzero(~is_held), np.flatnonzero(is_held))]
