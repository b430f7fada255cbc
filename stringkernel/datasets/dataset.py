"""The rows that were read, and the targets that their labels stand for."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, compress, groupby
from pathlib import Path
from typing import Any

from stringkernel.datasets.labels import find_combination, respell
from stringkernel.datasets.options import Target, format_of
from stringkernel.datasets.streams import warn
from stringkernel.datasets.targets import listing, read_numbers, split_labels

_ROW_PARTS = ("texts", "labels", "files", "numbers", "ids", "kept", "groups")


@dataclass
class Dataset:
    """Rows as they were read, with the parts of a ``Record``. A missing text or label is ""."""

    texts: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    numbers: list[int | None] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    kept: list[tuple[str, ...]] = field(default_factory=list)
    groups: list[str] | None = None  # None unless a group column is read
    target: Target = "class"
    # The names of the columns in the user's first table, if it has any.
    text_columns: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def sources(self) -> list[str]:
        """Where each row came from: "page.html", "table.csv:12", an identifier or an address."""
        places = zip(self.files, self.numbers, self.ids, strict=True)
        return [id or file if number is None else f"{file}:{number}" for file, number, id in places]

    @property
    def targets(self) -> list[Any]:
        """What ``fit`` takes for the ``complete`` rows: labels, lists of labels, or floats."""
        if self.target == "labels":
            split = cache(split_labels)
            return [list(split(label)) for label in self.labels]
        if self.target == "class":
            return self.labels
        numbers: list[float] = []
        sources = self.sources
        for file, rows in groupby(self.files):  # each file has its own decimal mark
            part = slice(len(numbers), len(numbers) + len(list(rows)))
            is_typed = format_of(Path(file)) in ("xlsx", "jsonl", "parquet")
            numbers += read_numbers(self.labels[part], sources[part], is_typed=is_typed)
        return numbers

    def select(self, keep: Sequence[object]) -> "Dataset":
        """Return the rows for which ``keep`` is true."""
        parts: dict[str, Any] = {part: getattr(self, part) for part in _ROW_PARTS}
        parts = {part: rows and list(compress(rows, keep)) for part, rows in parts.items()}
        return replace(self, **parts)

    def relabel(self, change: Callable[[list[str]], list[str]]) -> None:
        """Pass all the labels through ``change``, one by one also where a row has several."""
        if self.target == "class":
            self.labels = change(self.labels)
        elif self.target == "labels":
            old = list(chain.from_iterable(self.targets))
            new = dict(zip(old, change(old), strict=True))
            cells = {
                cell: listing(map(new.__getitem__, split_labels(cell))) for cell in {*self.labels}
            }
            self.labels = [cell and cells[cell] for cell in self.labels]

    def respell(self, classes: Collection[Any]) -> None:
        """Spell the labels as a model's ``classes`` do, and warn of those that it does not have."""
        self.relabel(partial(respell, classes=classes))

    def name_rows(self, chosen: Sequence[object], max_named: int = 5) -> str:
        """Name, for a message, the rows for which ``chosen`` is true."""
        sources = self.select(chosen).sources
        more = f" and {len(sources) - max_named:,} more" * (len(sources) > max_named)
        return ", ".join(sources[:max_named]) + more

    def warn_of_blanks(self, part: str, outcome: str = "") -> None:
        """Name the rows that lack one of the "texts" or "labels", and say what becomes of them."""
        if not all(values := getattr(self, part)):
            warn(f"no {part[:-1]} in {self.name_rows([not value for value in values])}{outcome}")

    def complete(self) -> "Dataset":
        """Return the rows with a text and, if any has one, a label; warn of the others."""
        if not any(self.texts):
            raise ValueError(f"found no text in {self.files[0]}; see `stringkernel extract`")
        data = self
        for part in ("texts", "labels"):
            if any(values := getattr(data, part)) and not all(values):
                is_list = part == self.target == "labels"
                data.warn_of_blanks(part, "; left out" + " (write - if none applies)" * is_list)
                data = data.select(values)
        if self.target == "class" and (several := find_combination(data.labels)):
            raise ValueError(
                f"{data.sources[data.labels.index(several)]} has several labels, {several!r:.60}, "
                "but a text can have just one class; train with --multi-label, or keep one label "
                "for each text. If it is one class, rename it"
            )
        return data
