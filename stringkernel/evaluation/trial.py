"""A model's answers to labelled texts, beside the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stringkernel._typing import Floats
from stringkernel.datasets.dataset import Dataset
from stringkernel.evaluation.answers import Answers, answer
from stringkernel.evaluation.metrics import THRESHOLDS, auc_note, target_scores, threshold_scores
from stringkernel.runtime.caching import cached_property


@dataclass(frozen=True, eq=False)
class Trial:
    """Classes are spelt as strings in ``true`` and ``predicted``, as a file spells them."""

    model: Any
    data: Dataset
    answers: Answers
    true: list[Any]
    predicted: list[Any]

    @classmethod
    def of(cls, model: Any, data: Dataset) -> "Trial":
        """Ask the model about every text."""
        answers = answer(model, data.texts)
        predicted = answers.labels
        if data.target != "number":
            data.respell(model.classes_.tolist())
            predicted = [list(map(str, x)) if isinstance(x, list) else str(x) for x in predicted]
        return cls(model, data, answers, data.targets, predicted)

    @cached_property
    def scores(self) -> list[tuple[Any, ...]]:
        """The rows of `target_scores`."""
        return target_scores(self.true, self.predicted)

    def confidence(self, label: Any) -> Floats:
        """Return one class's confidence in each text."""
        return self.answers.confidence[:, self._columns[str(label)]]

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {str(label): k for k, label in enumerate(self.model.classes_.tolist())}

    def by_threshold(self, label: Any, thresholds: Floats = THRESHOLDS) -> list[tuple[Any, ...]]:
        """Return the rows of `threshold_scores` for one class."""
        name, are_lists = str(label), self.data.target == "labels"
        is_member = np.array([name in true if are_lists else name == true for true in self.true])
        return threshold_scores(is_member, self.confidence(label), thresholds)

    def notes(self) -> list[str]:
        """Return what a reader of the scores should know of the texts behind them."""
        has_evidence, of_all = self.answers.has_evidence, f"of {len(self.data):,} texts"
        notes = []
        if count := np.count_nonzero(~has_evidence):
            notes.append(
                f"no evidence for {count:,} {of_all}: the model knows too little of them, so "
                "their predictions are guesses, which the scores include"
            )
        count = np.count_nonzero(self.answers.is_unsure & has_evidence)
        if count and self.data.target == "class":
            notes.append(
                f"no class accepts {count:,} {of_all}: predict marks them unsure, and the classes' "
                "scores count their best class"
            )
        if (
            self.data.target == "class"
            and len(self._columns) == 2
            and set(self.true) == {*self._columns}
        ):
            # The lead of the predicted class does not saturate, as its probability does.
            signs = np.where(np.array(self.predicted) == self.true[0], 1, -1)
            notes.append(
                auc_note([y == self.true[0] for y in self.true], signs * self.answers.margins)
            )
        return notes
