"""``explain`` and ``top_features`` for models whose scores are sums of kernel values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stringkernel._typing import Floats
from stringkernel.explain.explanation import Explanation
from stringkernel.kernels.operator import KernelOperator
from stringkernel.runtime.checks import check_integer
from stringkernel.text.alignment import spread
from stringkernel.text.cleaner import TextCleaner
from stringkernel.text.familiarity import Familiarity
from stringkernel.text.inputs import Text, as_texts


class Explainer:
    """Splits the scores ``Σ coef[j] k(text, basis[j]) + intercept``.

    ``coef`` has a column, and ``intercepts`` a value, for each class. Two classes may share one
    column, which speaks for the second. A model without ``classes`` has one column.
    """

    def __init__(
        self,
        basis: KernelOperator,
        coef: Floats,
        intercepts: Floats,
        cleaner: TextCleaner | None,
        classes: Any = None,
    ) -> None:
        self.basis, self.coef, self.intercepts, self.cleaner = basis, coef, intercepts, cleaner
        self.labels = [None] if classes is None else np.asarray(classes).tolist()
        self._splitters: dict[int, Callable[[Text], Floats]] = {}

    def explain(
        self, text: Text, scores: Floats, label: Any, familiarity: Familiarity
    ) -> Explanation:
        """Split one of ``scores``, the model's own for each column, over ``text``."""
        if label is not None:
            number = self._number(label)
        elif len(scores) < len(self.labels):
            number = int(scores[0] > 0)
        else:
            number = int(scores.argmax())
        column, sign = self._column(number)
        if column not in self._splitters:
            self._splitters[column] = self.basis.attributor(self.coef[:, column].copy())
        split = self._splitters[column]
        if self.cleaner is None:
            cleaned, contributions = text, split(text)
        else:
            cleaned, offsets = self.cleaner.align(text)
            contributions = spread(split(cleaned), offsets, len(text))
        intercept, score = sign * float(self.intercepts[column]), sign * float(scores[column])
        label, is_familiar = self.labels[number], bool(familiarity([cleaned])[0])
        return Explanation(text, sign * contributions + 0.0, intercept, score, label, is_familiar)

    def top_features(self, label: Any, k: int) -> dict[Any, Any]:
        """Return one class's features by weight or, with no ``label``, those of each class."""
        if label is None and len(self.labels) > 1:
            return {each: self.top_features(each, k) for each in self.labels}
        column, sign = self._column(self._number(label))
        return self.basis.top_features(sign * self.coef[:, column], check_integer("k", k, 1))

    def _number(self, label: Any) -> int:
        if np.ndim(label) or label not in self.labels:
            valid = ", ".join(map(repr, self.labels))
            raise ValueError(f"label must be one of {valid}; got {label!r}")
        return self.labels.index(label)

    def _column(self, number: int) -> tuple[int, int]:
        """Return the column that scores a class, and the sign that makes it speak for the class."""
        return (0, 2 * number - 1) if self.coef.shape[1] < len(self.labels) else (number, 1)


class ExplainMixin:
    """Adds ``explain`` and ``top_features`` to a model that defines ``_explainer``."""

    def _explainer(self) -> Explainer:
        """Return the same explainer until the next fit, or say why the score cannot be split."""
        raise NotImplementedError

    def explain(self, text: Text, label: Any = None) -> Explanation:
        """Split the score of one text exactly over its characters, as they were given.

        The text's norms are held fixed, which makes the score linear in its features. Each
        feature's term is shared among its occurrences by weight, and each occurrence's share
        equally among its matched characters.

        Parameters
        ----------
        text : str, bytes or list of tokens
            One text.
        label : optional
            The class whose score is split; by default the predicted one. With two classes, the
            first one's score is minus ``decision_function``.
        """
        explainer = self._explainer()
        model: Any = self
        if not isinstance(text, str) and isinstance(model.support_vectors_[0], str):
            raise TypeError(f"explain takes one text, as a string; got {text!r:.60}")
        (text,) = as_texts([text], "text")
        score = model.decision_function if hasattr(model, "decision_function") else model.predict
        return explainer.explain(text, np.ravel(score([text])), label, model.familiarity_)

    def top_features(self, label: Any = None, k: int = 10) -> dict[Any, Any]:
        """Return the ``k`` subsequences that speak most for a class, as ``{feature: weight}``.

        Without ``label``, a classifier returns ``{label: {feature: weight}}`` for every class.
        """
        return self._explainer().top_features(label, k)
