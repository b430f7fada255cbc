"""Which columns of a table are read, and the record that they make of a row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stringkernel.datasets.targets import is_ticked, listing, split_labels


class Record(NamedTuple):
    """What a reader yields for each text."""

    number: int | None  # of its row; None for a whole file, or if its ``id`` names it
    text: str
    label: str = ""  # several labels are a ``listing``
    id: str = ""  # a sequence's identifier or a page's address
    kept: tuple[str, ...] = ()
    group: str = ""
    is_html: bool = False  # whether ``text`` is a page, whose main text is yet to be found


@dataclass(frozen=True)
class Layout:
    """Where things are. Indices count from 0, and ``labels`` is empty in an unlabelled table."""

    start: int  # the first row of data, among the rows that were searched
    header: list[str]  # empty if there is none
    texts: list[int]
    labels: list[int]
    kept: list[int]
    group: int | None
    width: int  # cells past this belong to no column
    is_named: bool  # whether a name, not just a shape, marked the header
    is_by_shape: bool  # whether more rows could change the choice of columns
    has_ticks: bool  # whether each label column says yes or no to the label that is its name
    is_multi_label: bool
    has_sources: bool  # whether the first column says where each text came from, as in our results

    @property
    def used(self) -> list[int]:
        """Every column that is read."""
        others = [0] * self.has_sources + ([] if self.group is None else [self.group])
        return self.texts + self.labels + self.kept + others

    def name_of(self, column: int) -> str:
        """Return a column's name, or "" if it has none."""
        return "".join(self.header[column : column + 1]).strip()

    def describe(self) -> str:
        """Say which columns were chosen."""
        groups = [] if self.group is None else [self.group]
        return ", ".join(
            f"{role} from column{'s' * (len(columns) > 1)} "
            + " and ".join(
                f"{at + 1}" + f" {self.name_of(at)[:60]!r}" * bool(self.name_of(at))
                for at in columns
            )
            for role, columns in [
                ("texts", self.texts),
                ("labels", self.labels),
                ("groups", groups),
            ]
            if columns
        )

    def _gather_labels(self, cells: Sequence[str] | Mapping[int, str]) -> str:
        filled = {at: cells[at] for at in self.labels if cells[at].strip()}
        if self.has_ticks:
            found = [self.name_of(at) or str(at + 1) for at in filled if is_ticked(filled[at])]
        elif self.is_multi_label:
            found = [label for cell in filled.values() for label in split_labels(cell)]
        else:
            found = list(filled.values())
        if not filled or (len(found) == 1 and not self.is_multi_label):
            return "".join(found)
        return listing(found)

    def record(self, number: int, cells: Sequence[str] | Mapping[int, str]) -> Record:
        """Return the record of a row that has a cell in each ``used`` column."""
        texts, labels = self.texts, self.labels
        text = cells[texts[0]]
        if len(texts) > 1:
            text = "\n".join(filter(None, (cells[at].strip() for at in texts)))
        label = cells[labels[0]] if len(labels) == 1 else labels and self._gather_labels(cells)
        kept = tuple(map(cells.__getitem__, self.kept)) if self.kept else ()
        group = "" if self.group is None else cells[self.group]
        source = cells[0] if self.has_sources else ""
        return Record(None if source else number, text, label or "", source, kept, group)
