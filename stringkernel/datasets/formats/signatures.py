"""Tell from its first bytes that a file is a web page, or is not what its name says."""

import re
import zlib
from contextlib import suppress
from typing import Any

HEAD_BYTES = 1 << 14

_AS_TABLE = "save its texts and labels as .csv"
# Each kind's start, what it is, and the way out. The first that matches is taken.
_BINARY = [
    (rb"%PDF", "a PDF file", "save its text as .txt"),
    (
        rb"PK\x03\x04.*(word/|opendocument\.text)|\{\\rtf",
        "a word processor's file",
        "save it as .txt",
    ),
    (
        rb"PK\x03\x04.*(xl/|opendocument\.spreadsheet)",
        "a workbook",
        "name it .xlsx, or give --input-format xlsx",
    ),
    (rb"PK\x03\x04", "a zip archive", "unpack it, and name the file or folder in it"),
    (rb"\xd0\xcf\x11\xe0", "an old Office file", "save it as .txt, .csv or .xlsx"),
    (rb"\x1f\x8b", "compressed with gzip", "add .gz to its name"),
    (rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\(\xb5/\xfd", "a compressed archive", "unpack it"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", "a picture", "give its text as .txt"),
]
_TEXT = [
    (rb"(%[^\n]*\n\s*)*(?i:@relation\s.*@attribute\s)", "a Weka ARFF file", _AS_TABLE),
    (
        rb"([#;][^\n]*\n\s*)*>[^\n]*\n\s*(\d+ +)?([A-Za-z*-]{20,}|[ACGTUNacgtun ]{4,})\s"
        rb"|>[^\n]*\n[A-Z*-]+\r?\n>",
        "in FASTA format",
        "name it .fasta, or give --input-format fasta",
    ),
    (rb"@[^\n]*\n[A-Za-z]+\r?\n\+", "in FASTQ format", "convert it to FASTA"),
    (rb'\[?\s*\{\s*"[^"\n]*"\s*:', "JSON", "name it .jsonl, or give --input-format jsonl"),
]
# The formats that are read under any name.
_UNMISTAKABLE = {
    "parquet": rb"PAR1\x15",
    "warc": rb"WARC/\d\.\d+\r?\n",
    "mhtml": rb"(?is)(?=From: [<\"]?Saved|MIME-Version:).{,999}multipart/related",
    "fasttext": rb"__label__[^\s,;]+(\s|\xc2\xa0)|[^\n\t{]*\s__label__[^\s,;]+\s*(\n|\Z)",
}
_PAGE = re.compile(
    rb"(?s)(<\?[^>]*>\s*|<!--((?!-->).)*-->\s*)*<(!doctype\s+html|html|head|body|meta)\b"
)
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1a\x1c-\x1f]")


def first_bytes(stream: Any) -> bytes:
    """Return the start of a binary stream, and leave it to be read."""
    if not stream.seekable():
        return bytes(stream.peek(HEAD_BYTES)[:HEAD_BYTES])
    head = stream.read(HEAD_BYTES)
    stream.seek(-len(head), 1)
    return bytes(head)


def _ascii_start(head: bytes) -> bytes:
    """Drop a byte-order mark, the zero bytes of UTF-16 and white space."""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def is_page(head: bytes) -> bool:
    """Say whether these bytes begin one web page, and not one on each line."""
    head = _ascii_start(head).lower()
    return bool(_PAGE.match(head)) and not re.search(rb"</html>\s*<(!doctype|html)", head)


def evident_format(head: bytes) -> str | None:
    """Return the format that these bytes leave no doubt of. A crawl is known through gzip, too."""
    with suppress(zlib.error):
        if zlib.decompressobj(wbits=31).decompress(head, 5) == b"WARC/":
            return "warc"
    head = _ascii_start(head)
    return next((kind for kind, start in _UNMISTAKABLE.items() if re.match(start, head)), None)


def _refuse(name: str, head: bytes, kinds: list[tuple[bytes, str, str]], ending: str = "") -> None:
    for start, kind, advice in kinds:
        if re.match(start, head, re.DOTALL):
            raise ValueError(f"{name} is {kind}; {advice}{ending}")


def refuse_binary_formats(name: str, head: bytes) -> None:
    """Say what a file is if it is no text file."""
    _refuse(name, head, _BINARY)


def refuse_text_formats(name: str, head: bytes) -> None:
    """Say what a text file is if it would be misread as plain text or as a table."""
    ending = ". To read it as it stands, name a format with --input-format"
    _refuse(name, _ascii_start(head), _TEXT, ending)


def refuse_control_characters(name: str, start: str) -> None:
    """Refuse decoded text of which more than one character in twenty cannot be typed."""
    if len(_CONTROL.findall(start)) > max(4, len(start) // 20):
        raise ValueError(
            f"{name} is not text, or it is UTF-16 and needs --encoding utf-16-le or utf-16-be"
        )
