"""What a user may say about their files, and the formats that file names stand for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

FORMATS = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "xlsx": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "fasta": (".fasta", ".fa", ".fna", ".ffn", ".faa", ".frn", ".fas", ".fsa", ".mpfa"),
    "html": (".html", ".htm", ".xhtml", ".shtml", ".asp", ".aspx", ".jsp", ".php"),
    "lines": (".txt", ".text", ""),
    "document": (),
}


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments of ``read_dataset``. None leaves the choice to the reader."""

    format: str | None = None
    text_column: str | int | None = None
    label_column: str | int | None = None
    header_row: int | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    # The rest is for the command line.
    trained_text_column: str | None = None  # a model's columns, which win over the usual names
    trained_label_column: str | None = None
    report: Callable[[str], None] | None = None  # is told which columns were read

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
