"""Tell whether a text is written like a model's training texts.

A text in another script or a broken encoding still shares spaces, digits and stray letters with
them. So it is judged by the share of its character 1- to 3-grams that they hold, beside the share
that a training text finds among the others.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stringkernel.runtime.caching import cached_property
from stringkernel.text import _coverage
from stringkernel.text.inputs import Text

N_SLOTS = 1 << 21
MAX_TEXTS = 100_000  # that are learnt from; more would add next to nothing
SAMPLE_TEXTS = 1000  # from which the usual share is estimated
LOW_QUANTILE = 0.02
MARGIN = 0.85  # a text is familiar down to this fraction of that quantile
FEW_TEXTS = 3  # with so few, the quantile says little, and the fraction is halved


def _as_string(text: Text) -> str:
    if isinstance(text, str):
        return str.__str__(text)
    return text.decode("latin-1") if isinstance(text, bytes) else " ".join(map(str, text))


@dataclass(frozen=True, eq=False)
class Familiarity:
    """The hashed n-grams of some texts, and the share of them that a familiar text exceeds."""

    slots: NDArray[np.int32]
    threshold: float

    @classmethod
    def of(cls, texts: list[Text]) -> "Familiarity":
        """Learn from training texts. Copies of a text do not vouch for each other."""
        if len(texts) > MAX_TEXTS:
            rows = np.random.default_rng(0).choice(len(texts), MAX_TEXTS, replace=False)
            texts = [texts[row] for row in np.sort(rows).tolist()]
        distinct = list(filter(None, dict.fromkeys(map(_as_string, texts))))
        table = np.zeros(N_SLOTS, np.uint8)
        _coverage.add_texts(table, distinct)
        sample = distinct[:: 1 + len(distinct) // SAMPLE_TEXTS] or [""]
        shares = np.sort(_coverage.known_shares(table, sample, leave_out=True))
        margin = MARGIN * len(distinct) / (len(distinct) + FEW_TEXTS)
        slots = np.flatnonzero(table >= _coverage.KNOWN_CREDIT).astype(np.int32)
        return cls(slots, float(margin * shares[int(LOW_QUANTILE * len(shares))]))

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        table = np.zeros(N_SLOTS, np.uint8)
        table[self.slots] = _coverage.KNOWN_CREDIT
        return table

    def __call__(self, texts: list[Text]) -> NDArray[np.bool_]:
        """Return True for each text that is familiar."""
        return _coverage.known_shares(self._table, list(map(_as_string, texts))) > self.threshold

    def __reduce__(self) -> tuple[type, tuple[NDArray[np.int32], float]]:
        return Familiarity, (self.slots, self.threshold)  # without the table
