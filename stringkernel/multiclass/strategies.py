"""Several classes from two-class machines: which machines to train, and how their scores meet."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import expit

from stringkernel._typing import Floats
from stringkernel.multiclass.class_trees import Forest, random_dichotomies
from stringkernel.runtime.checks import check_choice


@dataclass(frozen=True)
class Strategy:
    """``forest.splits[m]`` holds the classes on machine ``m``'s negative and positive sides."""

    name: str  # "binary", "ovr", "ovo" or "end"
    forest: Forest

    def class_scores(self, scores: Floats, temperatures: Floats) -> Floats:
        """Turn each machine's score into each class's, of which the greatest wins.

        Only nested dichotomies use ``temperatures``, and their result is a log probability.
        """
        if self.name == "ovr":
            return scores
        if self.name == "binary":
            return scores * [-0.5, 0.5]
        if self.name == "end":
            shares = expit((scores / temperatures).T[:, :, None] * [-1, 1])
            return np.log(np.maximum(self.forest.multiply(list(shares)), 1e-300))
        sides = np.eye(self.forest.n_classes)[np.array(self.forest.splits)[:, :, 0].T]
        votes = (scores < 0) @ sides[0] + (scores >= 0) @ sides[1]
        leads = scores @ (sides[1] - sides[0])
        return votes + leads / (3 * (np.abs(leads) + 1))  # too little to outweigh a vote

    def logits(self, scores: Floats, temperatures: Floats) -> Floats:
        """Return the class scores from which probabilities are made.

        Votes are too coarse for that, so one against one gives each class its worst duel's score.
        """
        if self.name != "ovo":
            return self.class_scores(scores, temperatures)
        worst = np.full((self.forest.n_classes, len(scores)), np.inf)
        for ((negative,), (positive,)), duel in zip(self.forest.splits, scores.T, strict=True):
            worst[positive] = np.minimum(worst[positive], duel)
            worst[negative] = np.minimum(worst[negative], -duel)
        return worst.T


def choose_strategy(multiclass: Any, n_classes: int, random_state: Any) -> Strategy:
    """Return the machines that ``multiclass`` asks for. Two classes always need just one."""
    name = check_choice("multiclass", multiclass, ("ovr", "ovo", "end"))
    classes = range(n_classes)
    if n_classes == 2:
        return Strategy("binary", Forest(2, (((0,), (1,)),), ()))
    if name == "end":
        return Strategy(name, random_dichotomies(n_classes, random_state=random_state))
    if name == "ovr":
        splits = [(tuple(other for other in classes if other != c), (c,)) for c in classes]
    else:
        splits = [((second,), (first,)) for first, second in combinations(classes, 2)]
    return Strategy(name, Forest(n_classes, tuple(splits), ()))
