"""Choose the best of some candidate models by their held-out scores."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from scipy.stats import rankdata

from stringkernel._typing import Floats
from stringkernel.selection.folds import Fold


class Candidate(Protocol):
    """One setting of a model, ready to be trained on any rows."""

    @property
    def params(self) -> dict[str, Any]:
        """The setting, as the user sees it."""

    @property
    def index(self) -> int:
        """Its place among the results. Of equally good candidates, the lowest wins."""

    def cross_validate(self, folds: list[Fold]) -> list[Floats]:
        """Return the binary scores of each fold's held-out rows, from its other rows alone."""


CandidateT = TypeVar("CandidateT", bound=Candidate)


@dataclass(frozen=True, eq=False)
class Selection(Generic[CandidateT]):
    """The winner, its held-out scores for each fold, and each candidate's merit on each fold."""

    best: CandidateT
    held_out: list[Floats]
    params: list[dict[str, Any]]
    merits: Floats

    def cv_results(self) -> dict[str, Any]:
        """Return the merits as ``GridSearchCV`` reports them."""
        return {
            "params": self.params,
            **{f"param_{name}": [each[name] for each in self.params] for name in self.params[0]},
            **{f"split{k}_test_score": column.copy() for k, column in enumerate(self.merits.T)},
            "mean_test_score": self.merits.mean(axis=1),
            "std_test_score": self.merits.std(axis=1),
            "rank_test_score": rankdata(-_mean(self.merits), method="min").astype(np.int32),
        }


def _mean(merits: Any) -> Any:
    return np.fmax(np.mean(merits, axis=-1), -np.inf)  # NaN ranks last


def select(
    candidates: Iterable[CandidateT],
    folds: list[Fold],
    judge: Callable[[list[Floats]], list[float]] | None,
) -> Selection[CandidateT]:
    """Cross-validate each candidate in turn, and keep only the best so far.

    ``judge`` turns held-out scores into a merit for each fold. A lone candidate needs none, and
    needs folds only if its held-out scores are wanted.
    """
    results, best, best_key = {}, None, (-np.inf, -np.inf)
    for candidate in candidates:
        held_out = candidate.cross_validate(folds) if folds else []
        merits = judge(held_out) if judge else [0.0]
        results[candidate.index] = candidate.params, merits
        if (key := (_mean(merits), -candidate.index)) > best_key:
            best, best_key = (candidate, held_out), key
        del candidate  # with its Gram matrix, before the next one is computed
    if best is None or best_key[0] == -np.inf:
        raise ValueError("the scoring is undefined on these folds; use fewer")
    params, table = zip(*(results[index] for index in sorted(results)), strict=True)
    return Selection(*best, list(params), np.array(table))
