"""``explain`` and ``top_features``, for models whose scores are linear in a text's features."""

from typing import Any, Protocol

import numpy as np

from stringkernel._typing import Floats
from stringkernel.explain.explanation import Explanation
from stringkernel.runtime.caching import cached_property
from stringkernel.runtime.checks import check_integer
from stringkernel.text.alignment import spread
from stringkernel.text.inputs import Text, as_texts


class Explainable(Protocol):
    """Scores without their intercepts. There is an output for each class, or one for two."""

    reads_strings: bool  # and not bytes or lists of tokens

    def attribute(self, text: Text, output: int) -> Floats:
        """Return what each character of a cleaned text adds to one output."""

    def baseline(self, text: Text, output: int) -> float:
        """Return the part of one output that belongs to no character."""

    def top_features(self, output: int, sign: int, k: int) -> dict[str, float]:
        """Return the features of greatest weight in one output times ``sign``."""


class ExplainMixin:
    """Explains a kernel model that has ``intercept_`` and an `Explainable` as ``_scorer``."""

    @cached_property
    def _scorer(self) -> Explainable:
        raise NotImplementedError

    def explain(self, text: Text, label: Any = None) -> Explanation:
        """Attribute the score of one text exactly to its characters, as they were given.

        The text's norms are held fixed, which makes the score linear in its features. Each
        feature's term is shared among its occurrences by weight, and each occurrence's share
        equally among its matched characters. For a gapped k-mer kernel, these are the importance
        scores of gkmexplain.

        Parameters
        ----------
        text : str, bytes or list of tokens
            One text.
        label : optional
            The class whose score is explained; by default the predicted one. With two classes, the
            first one's score is minus ``decision_function``.
        """
        model: Any = self
        labels = self._explainable_labels()
        if not isinstance(text, str) and self._scorer.reads_strings:
            raise TypeError(f"explain takes one text, as a string; got {text!r:.60}")
        (text,) = as_texts([text], "text")
        scores = model._scores([text])[0]
        if label is None:
            label = labels[int(scores[0] > 0) if len(scores) < len(labels) else scores.argmax()]
        output, sign, label = self._find_output(label)
        if model.cleaner_ is None:
            cleaned, contributions = text, self._scorer.attribute(text, output)
        else:
            cleaned, offsets = model.cleaner_.align(text)
            contributions = spread(self._scorer.attribute(cleaned, output), offsets, len(text))
        intercept = sign * float(model.intercept_[output] + self._scorer.baseline(cleaned, output))
        score = sign * float(scores[output])
        is_familiar = bool(model._is_familiar([cleaned])[0])
        contributions, encoder = sign * contributions + 0.0, 0.0
        if getattr(model, "embedding_", None) is not None:
            encoder, is_familiar = score - intercept - float(contributions.sum()), bool(cleaned)
        return Explanation(text, contributions, intercept, score, label, is_familiar, encoder)

    def top_features(self, label: Any = None, k: int = 10) -> dict[Any, Any]:
        """Return the ``k`` features that speak most for a class, as ``{feature: weight}``.

        Without ``label``, a classifier returns ``{label: {feature: weight}}`` for every class.
        """
        if len(labels := self._explainable_labels()) > 1 and label is None:
            return {each: self.top_features(each, k) for each in labels}
        output, sign, _ = self._find_output(label)
        return self._scorer.top_features(output, sign, check_integer("k", k, 1))

    def _explainable_labels(self) -> list[Any]:
        """Return the classes ([None] if there are none), or say why no score can be explained."""
        model: Any = self
        model._check_fitted()
        if isinstance(model.kernel_, str):
            raise TypeError("only a model that was trained on texts can explain a text")
        if not hasattr(model, "classes_"):
            return [None]
        if not model.strategy_.is_explainable:
            raise TypeError(
                f"with multiclass={model.multiclass!r} a class's score cannot be split exactly "
                "over the characters of a text; use multiclass='ovr'"
            )
        return model.classes_.tolist()

    def _find_output(self, label: Any) -> tuple[int, int, Any]:
        """Return a class's output, the sign that makes it speak for the class, and its label."""
        model: Any = self
        labels = self._explainable_labels()
        if np.ndim(label) or label not in labels:
            raise ValueError(f"label must be one of {', '.join(map(repr, labels))}; got {label!r}")
        k = labels.index(label)
        return (
            (0, 2 * k - 1, labels[k]) if len(model.intercept_) < len(labels) else (k, 1, labels[k])
        )
