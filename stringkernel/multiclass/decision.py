"""From the scores of binary SVMs to a classifier's answers."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from stringkernel._typing import Floats
from stringkernel.multiclass.strategies import Binary, Strategy


@dataclass(eq=False, repr=False)
class DecisionRule(ClassifierMixin, BaseEstimator):
    """A classifier whose input is the binary scores, so a scorer can judge held-out ones."""

    classes_: NDArray[Any]
    strategy: Strategy
    temperatures: Floats  # empty if there was no calibration

    def predict(self, scores: Floats) -> NDArray[Any]:
        """Return the class with the greatest score."""
        return self.classes_[self.strategy.class_scores(scores, self.temperatures).argmax(axis=1)]

    def decision_function(self, scores: Floats) -> Floats:
        """Return each class's score or, with two classes, the second's."""
        if isinstance(self.strategy, Binary):
            return scores[:, 0]
        return self.strategy.class_scores(scores, self.temperatures)

    def predict_proba(self, scores: Floats) -> Floats:
        """Return each class's probability."""
        if not len(self.temperatures):
            raise ValueError(
                "probabilities need a model fitted with probability=True; fit it again"
            )
        return self.strategy.probabilities(scores, self.temperatures)
