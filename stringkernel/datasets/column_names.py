"""What the names in a header stand for."""

import unicodedata
from collections.abc import Sequence

from stringkernel.datasets.options import Column, ReadOptions

# Usual names as ``name_key`` spells them. A name of the first group wins over one of the second.
TEXT_NAMES = (
    "text texts vanban",
    "content body message msg sms sentence document article review reviewtext comment commenttext "
    "tweet tweettext post sequence seq noidung baiviet baibao binhluan cau cauvan doanvan tinnhan",
)
LABEL_NAMES = (
    "label labels nhan",
    "class classes category topic target sentiment intent y "
    "chude chuyenmuc danhmuc theloai phanloai loai lop camxuc",
)
# Columns that are neither, whatever their shape.
OTHER_NAMES = "id index no stt ma date time ngay thoigian url link file filename source split"
SUGGESTED_NAMES = "source", "label", "guess", "text"  # the columns that ``suggest`` writes


def name_key(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name[:80].casefold()).replace("đ", "d")
    return "".join(filter(str.isalnum, letters))


def find_named(cells: list[str], name: Column) -> list[int]:
    """Return the column of a header with this very name, or else those with a spelling of it."""
    if str(name).isdecimal():
        return []
    if name in cells:
        return [cells.index(str(name))]
    return [at for at, cell in enumerate(cells) if name_key(cell) == name_key(str(name)) != ""]


def find_usual(cells: list[str], groups: Sequence[str]) -> list[int]:
    """Return the columns of a header that bear a name of the best group."""
    keys = [name_key(cell) for cell in cells]
    found = ([at for at, key in enumerate(keys) if key in names.split()] for names in groups)
    return next(filter(None, found), [])


def label_names(options: ReadOptions) -> tuple[str, ...]:
    if options.target == "labels":
        return LABEL_NAMES[0], "tags tag topics categories", LABEL_NAMES[1]
    return LABEL_NAMES


def named_columns(cells: list[str], options: ReadOptions) -> tuple[list[int], list[int]]:
    """Return the columns of a header whose names stand for the text, and for the label."""
    carried = {at for name in options.carried_columns for at in find_named(cells, name)}
    others = ["" if at in carried else cell for at, cell in enumerate(cells)]

    def named(given: Sequence[Column], trained: Sequence[str], usual: Sequence[str]) -> list[int]:
        found = [at for name in given or trained for at in find_named(cells, name)]
        is_by_name = not all(str(name).isdecimal() and str(name) not in cells for name in given)
        return found if found or is_by_name else find_usual(others, usual)

    return (
        named(options.text_columns, options.trained_text_columns, TEXT_NAMES),
        named(options.label_columns, options.trained_label_columns, label_names(options)),
    )


def kept_name(given: Column, taken: Sequence[str]) -> str:
    """Return what a table of ours calls a kept column, beside the names that are ``taken``."""
    name = f"column_{given}" if str(given).isdecimal() else str(given)
    while name.casefold() in map(str.casefold, taken):
        name = f"input_{name}"
    return name


def is_ours(header: list[str]) -> bool:
    """Say whether a table is one that ``extract``, ``predict`` or ``suggest`` wrote."""
    return header[:2] + header[-1:] == ["source", "label", "text"] or is_suggested(header)


def is_suggested(header: list[str]) -> bool:
    """Say whether ``suggest`` wrote a table, even if columns were since moved or added."""
    return {*SUGGESTED_NAMES} <= {cell.strip().lower() for cell in header}
