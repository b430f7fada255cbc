"""From the scores of binary SVMs to a classifier's answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from stringkernel._typing import Floats
from stringkernel.multiclass.acceptance import Acceptance
from stringkernel.multiclass.strategies import Binary, Strategy
from stringkernel.runtime.checks import check_scores

THRESHOLD = 0.5  # the probability from which a class accepts a text


@dataclass(eq=False, repr=False)
class DecisionRule(ClassifierMixin, BaseEstimator):
    """A classifier whose input is the binary scores, so a scorer can judge held-out ones."""

    classes_: NDArray[Any]
    strategy: Strategy
    temperatures: Floats  # empty if there was no calibration
    acceptance: Acceptance | None = None

    def predict(self, scores: Floats) -> NDArray[Any]:
        """Return the class with the greatest score, or with several labels their indicators."""
        return self.strategy.decide(scores, self.temperatures, self.classes_)

    def class_scores(self, scores: Floats) -> Floats:
        """Return a score for each class. With two, the first's is minus the second's."""
        by_class = self.strategy.class_scores(scores, self.temperatures)
        return 2 * by_class if isinstance(self.strategy, Binary) else by_class

    def decision_function(self, scores: Floats) -> Floats:
        """Return each class's score or, with two classes, the second's."""
        return scores[:, 0] if isinstance(self.strategy, Binary) else self.class_scores(scores)

    def predict_proba(self, scores: Floats) -> Floats:
        """Return each class's probability."""
        if not len(self.temperatures):
            raise ValueError(
                "probabilities need a model fitted with probability=True; fit it again"
            )
        return check_scores(self.strategy.probabilities(scores, self.temperatures))

    def logits(self, scores: Floats) -> Floats:
        """Return the classes' logits. Without temperatures, the scores are taken to be logits."""
        temperatures = self.temperatures if len(self.temperatures) else np.ones(1)
        return self.strategy.logits(scores, temperatures)

    def accept_proba(self, scores: Floats) -> Floats:
        """Return each class's own probability."""
        if self.acceptance is None:
            return self.predict_proba(scores)
        return check_scores(self.acceptance(self.logits(scores)))

    def accepts(self, scores: Floats, threshold: float | None = None) -> NDArray[np.bool_]:
        """Mark the classes whose own probability reaches the threshold."""
        if threshold is None and self.acceptance is None and not len(self.temperatures):
            return self.strategy.accepts(scores, self.temperatures)
        return self.accept_proba(scores) >= (THRESHOLD if threshold is None else threshold)
