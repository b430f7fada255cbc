"""Find the documents in a folder, and the class that each one's subfolder stands for."""

from collections.abc import Iterator
from pathlib import Path

from stringkernel.io.options import FORMATS, suffix_of
from stringkernel.io.streams import warn

_DOCUMENTS = {*FORMATS["html"], *FORMATS["lines"]}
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


def find_documents(folder: Path, *, is_one_of_several: bool) -> list[tuple[Path, str]]:
    """Return each page or text file with its label: the name of its first subfolder, or "".

    Where several folders are read together, one without subfolders is itself a class.
    """
    paths, others = [], []
    for path in _walk(folder):
        if suffix_of(path) in _DOCUMENTS and path.is_file():
            paths.append(path)
        else:
            others.append(path)
    if not paths:
        hint = f"; to read a file such as {others[0]}, name it" if others else ""
        raise ValueError(f"{folder} holds no .html or .txt files{hint}")
    if others:
        warn(f"{folder}: skipped {len(others):,} files that are not .html or .txt, as {others[0]}")
    parts = [path.relative_to(folder).parts for path in paths]
    labels = [names[0] if len(names) > 1 else "" for names in parts]
    if is_one_of_several and not any(labels):
        labels = [folder.resolve().name] * len(paths)
    elif max(map(len, parts)) > 2 and {label.lower() for label in labels} - {""} <= _SPLITS:
        raise ValueError(
            f"the subfolders of {folder} are splits, not classes; name one, as "
            f"{folder / max(labels)}"
        )
    return list(zip(paths, labels, strict=True))
