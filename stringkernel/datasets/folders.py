"""Find the documents in a folder, and the class that each one's subfolder stands for."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stringkernel.datasets.formats.signatures import first_bytes, is_page
from stringkernel.datasets.options import FORMATS, suffix_of
from stringkernel.datasets.streams import warn

_DOCUMENTS = {suffix for kind in ("html", "mhtml", "warc", "lines") for suffix in FORMATS[kind]}
_SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}
_SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if (place := folder.resolve()) in above:  # a link that leads back up
        return
    entries = sorted(folder.iterdir())
    # A browser saves the pictures and frames of "page.html" in "page_files".
    assets = {f"{entry.stem}_files" for entry in entries if suffix_of(entry) in FORMATS["html"]}
    for entry in entries:
        if entry.name.startswith((".", "~$")) or entry.name.lower() in _SYSTEM_FILES:
            continue
        if not entry.is_dir():
            yield entry
        elif entry.name not in assets:
            yield from _walk(entry, above | {place})


def _is_document(path: Path) -> bool:
    """Say whether a file is a page or a text. Pages are saved under any name: "index.php?id=3"."""
    if not path.is_file() or suffix_of(path) in _DOCUMENTS:
        return path.is_file()
    with suppress(OSError), path.open("rb") as stream:
        return is_page(first_bytes(stream))
    return False


def find_documents(
    folder: Path, *, is_one_of_several: bool, needs_classes: bool = False
) -> list[tuple[Path, str]]:
    """Return each page or text file with its label: the name of its first subfolder, or "".

    Where several folders are read together, one without subfolders is itself a class.
    """
    found = {path: _is_document(path) for path in _walk(folder)}
    paths, others = [p for p in found if found[p]], [p for p in found if not found[p]]
    if not paths:
        hint = f"; to read a file such as {others[0]}, name it" if others else ""
        raise ValueError(f"{folder} holds no .html, .warc or .txt files{hint}")
    if others:
        warn(f"{folder}: skipped {len(others):,} files that are no pages or texts, as {others[0]}")
    parts = [path.relative_to(folder).parts for path in paths]
    labels = [names[0] if len(names) > 1 else "" for names in parts]
    inner = {names[1] for names in parts if len(names) > 2}
    if is_one_of_several and not any(labels):
        labels = [folder.resolve().name] * len(paths)
    elif max(map(len, parts)) > 2 and {label.lower() for label in labels} - {""} <= _SPLITS:
        raise ValueError(
            f"the subfolders of {folder} are splits, not classes; name one, as "
            f"{folder / max(labels)}"
        )
    elif needs_classes and len(set(labels) - {""}) == 1 and len(inner) > 1:
        raise ValueError(
            f"{folder} has just one subfolder, which would be the only class; if the folders in "
            f"that are the classes, name {folder / max(labels)}"
        )
    return list(zip(paths, labels, strict=True))
