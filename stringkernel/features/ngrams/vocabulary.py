"""The fitted state of a view, which turns new texts into rows and scores."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats, Indices
from stringkernel.features.ngrams._scoring import Lookup
from stringkernel.features.ngrams._table import REMEDY
from stringkernel.features.ngrams.view import SHARD_OCCURRENCES, View
from stringkernel.features.rows import Rows
from stringkernel.features.shards import OCCURRENCE_SECONDS, Shard, join_shards
from stringkernel.runtime.caching import Cached, cached_property
from stringkernel.runtime.threads import even_ranges, run_ranges
from stringkernel.text.alignment import align_nfc, spread
from stringkernel.text.corpus import common_kind, name_of_bytes
from stringkernel.text.inputs import Text

Weights: TypeAlias = NDArray[np.float32]

FEW_SYMBOLS = 30_000  # so few are scored at once, without planning any threads
NAMING_SYMBOLS = 3_000_000  # names come from a sample of the texts that has about this many


def _name_of(piece: Text) -> str:
    return name_of_bytes(piece) if isinstance(piece, bytes) else " ".join(map(str, piece))


@dataclass(eq=False, repr=False)
class NGramVocabulary(Cached):
    """A key and a weight for each column, and names for the columns that several texts have."""

    view: View
    kind: str | None  # what the symbols are, as in ``Corpus``
    keys: NDArray[np.uint32]
    weights: Weights
    named_columns: Indices
    column_names: list[str]

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.keys, self.weights)

    def named_from(self, texts: list[Text], is_named: NDArray[np.bool_]) -> "NGramVocabulary":
        """Return a copy that names the wanted columns, as far as a sample of the texts has them."""
        order = np.random.default_rng(0).permutation(len(texts))
        n_sampled = self.view.sizes(texts)[order].cumsum().searchsorted(NAMING_SYMBOLS) + 1
        counter = self.view.counter([texts[row] for row in order[:n_sampled].tolist()])
        pieces = self._lookup.find_examples(counter, is_named.view(np.uint8))
        columns = np.flatnonzero(np.fromiter(map(bool, pieces), bool, len(pieces)))
        names = [p if isinstance(p, str) else _name_of(p) for p in filter(None, pieces)]
        named = replace(self, named_columns=columns, column_names=names)
        named._lookup = self._lookup
        return named

    def names(self) -> tuple[Indices, list[str]]:
        """Return the columns that have a name, and those names."""
        return self.named_columns, self.column_names

    def transform(self, texts: list[Text]) -> Rows:
        """Return the normalised features of checked texts."""
        common_kind(texts, self.view.unit, self.kind)
        lookup = self._lookup

        def transform_shard(some: range) -> Shard:
            counter = self.view.counter(texts[some.start : some.stop])
            offsets, ids, values = room = Rows.empty(len(some), counter.max_entries())
            lookup.write_rows(counter, offsets, ids, values)
            rows = room.filled()
            return rows, partial(np.copyto, src=rows.ids)

        shards = even_ranges(self.view.occurrences(texts), SHARD_OCCURRENCES)
        return join_shards(transform_shard, shards, REMEDY)

    def score(self, texts: list[Text], coef: Weights) -> Floats:
        """Return ``transform(texts) @ coef``, from one pass a text. ``coef`` is C-contiguous."""
        common_kind(texts, self.view.unit, self.kind)
        lookup, counter = self._lookup, self.view.counter
        if sum(map(len, texts)) < FEW_SYMBOLS:
            return lookup.score(counter(texts), coef)
        seconds = self.view.occurrences(texts) * (OCCURRENCE_SECONDS * (1 + coef.shape[1] / 64))
        parts = run_ranges(
            lambda some: lookup.score(counter(texts[some.start : some.stop]), coef),
            seconds,
            "scores",
        )
        return np.concatenate(parts)

    def attribute(self, text: Text, coef: Weights) -> Floats:
        """Return what each character, byte or token of a text adds to its score under ``coef``."""
        common_kind([text], self.view.unit, self.kind)
        terms, spans = self._lookup.attribute(self.view.counter([text]), coef)
        if isinstance(text, str):
            origins = align_nfc(text)[1]
            spans = np.column_stack((origins[spans[:, 0], 0], origins[spans[:, 1] - 1, 1]))
        return spread(terms, spans, len(text))

    def top_features(self, coef: NDArray[Any], k: int) -> dict[str, float]:
        """Return the ``k`` names of greatest ``coef``. A name counts once, at its greatest."""
        weights = coef[self.named_columns]
        top: dict[str, float] = {}
        for at in np.argsort(-weights, kind="stable"):
            if len(top) == k:
                break
            top.setdefault(self.column_names[at], float(weights[at]))
        return top
