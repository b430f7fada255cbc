"""What a user may say about their files, and the formats that file names stand for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

Column: TypeAlias = str | int  # a name, or a number counted from 1
Target: TypeAlias = Literal["class", "labels", "number"]  # what each text has

FORMATS = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "xlsx": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "parquet": (".parquet", ".pq"),
    "fasttext": (),
    "fasta": (".fasta", ".fa", ".fna", ".ffn", ".faa", ".frn", ".fas", ".fsa", ".mpfa"),
    "html": (".html", ".htm", ".xhtml", ".shtml", ".asp", ".aspx", ".jsp", ".php"),
    "mhtml": (".mhtml", ".mht"),
    "warc": (".warc", ".wet"),
    "lines": (".txt", ".text", ""),
    "document": (),
}


@dataclass(frozen=True)
class ReadOptions:
    """The options of ``read_dataset``. An empty one leaves the choice to the reader."""

    format: str | None = None
    text_columns: Sequence[Column] = ()
    label_columns: Sequence[Column] = ()
    kept_columns: Sequence[Column] = ()
    target: Target = "class"
    header_row: int | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    # The rest is for the command line.
    group_column: Column | None = None
    trained_text_columns: Sequence[str] = ()  # a model's columns, which win over the usual names
    trained_label_columns: Sequence[str] = ()
    report: Callable[[str], None] | None = None  # is told which columns were read

    @property
    def carried_columns(self) -> list[Column]:
        """The kept columns, and then the group column."""
        return [*self.kept_columns, *([] if self.group_column is None else [self.group_column])]

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise ValueError(f"format must be one of {', '.join(FORMATS)}; got {self.format!r}")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ValueError(
                f"delimiter must be one character, not a quote or line end; got {self.delimiter!r}"
            )


def suffix_of(path: Path) -> str:
    """Return a file's extension in lower case, looking through ".gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_of(path: Path) -> str | None:
    """Return the format that a file's name stands for, if any."""
    suffix = suffix_of(path)
    return next((name for name, suffixes in FORMATS.items() if suffix in suffixes), None)
