"""Bytes become text by one library call, and a guess that gave nonsense is refused."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from stringkernel.datasets.formats.signatures import first_bytes
from stringkernel.datasets.streams import warn
from stringkernel.runtime.extras import require

MAX_WHOLE_BYTES = 32 << 20  # a command that streams holds no larger file in memory
MAX_BADNESS = 1 / 200  # ftfy's unlikely sequences for each character; right guesses have far fewer

# Common Vietnamese words in TCVN3 and in VNI, which no detector knows, as Latin-1 shows them.
_FONT_WORDS = (
    "vµ lµ cña kh«ng ®\xadîc ®i nhµ víi nµy c¸c ng\xadêi rÊt ®· t«i gi¸ ®Õn "
    "vaø laø cuûa khoâng ñöôïc ñi nhaø vôùi naøy caùc ngöôøi raát ñaõ toâi giaù ñeán"
)
_FONT_WORD = re.compile(f" (?:{_FONT_WORDS.replace(' ', '|')})[ ,.]".encode("latin-1"))
# What a program writes for a letter that the encoding lacks, as in "k?t" and unlike "page?id=3".
_LOST_LETTER = re.compile(rb"[A-Za-z]\?{1,3}[a-z](?!\w{,30}=)")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_UTF8_CHARACTER = re.compile(
    rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}"
)


def _is_mostly_utf8(data: bytes) -> bool:
    """Say whether the bytes past ASCII form at least two UTF-8 characters for each stray byte."""
    with suppress(UnicodeDecodeError):
        return not data.decode().isascii()
    rest, n_characters = _UTF8_CHARACTER.subn(b"", data)
    return n_characters >= max(1, 2 * len(_HIGH_BYTE.findall(rest)))


def _decode_page(data: bytes, content_type: str | None) -> tuple[str, str]:
    """Return a page's encoding and its text."""
    # A crawler that saves a page as UTF-8 leaves its old declaration in place.
    content_type = "text/html; charset=utf-8" if _is_mostly_utf8(data) else content_type
    encoding, page = require("w3lib.encoding", "io").html_to_unicode(content_type, data)
    return encoding, page


def _check_guess(name: str, data: bytes, decoded: Any) -> None:
    """Refuse a file that is not valid UTF-8 if the guess at its encoding cannot be right."""
    text, guess = decoded.unicode_markup, decoded.original_encoding
    marked = decoded.detector.sniffed_encoding
    if marked == guess and not decoded.contains_replacement_characters:
        return
    if marked or _is_mostly_utf8(data):
        raise ValueError(
            f"{name} seems to be {marked or 'utf-8'} with some damaged bytes; give --encoding "
            f"{marked or 'utf-8'} to read it and see which rows hold them"
        )
    if len(_FONT_WORD.findall(data)) > len(data) // 2000:
        raise ValueError(
            f"{name} seems to be in an old Vietnamese font encoding (TCVN3 or VNI); convert it to "
            "Unicode, as UniKey's toolkit does, or name its encoding with --encoding"
        )
    if len(_LOST_LETTER.findall(data)) > 2 + len(data) // 100:
        raise ValueError(
            f"{name} was saved in an encoding that lacks many of its letters, which became '?'; "
            "save the original as .xlsx or CSV UTF-8, or give --encoding to read it as it is"
        )
    badness = require("ftfy.badness", "io").badness(text)
    if decoded.contains_replacement_characters or badness > MAX_BADNESS * len(text):
        raise ValueError(
            f"{name} is not UTF-8, and the best guess, {guess}, gives nonsense; save it as UTF-8, "
            "or name its encoding with --encoding (utf-8 if it is only damaged)"
        )


class Decoder:
    """Decodes the files of one data set, and reports those that are not UTF-8."""

    def __init__(self, encoding: str | None) -> None:
        self.encoding = encoding
        self.found: Counter[str] = Counter()

    def _report(self, name: str, encoding: str) -> None:
        if encoding != "utf-8":
            self.found[encoding] += 1
            if self.found[encoding] == 1:
                warn(f"{name}: read as {encoding}, not UTF-8; if that is wrong, give --encoding")

    def _detect(self, data: bytes, name: str) -> str:
        decoded = require("bs4", "io").UnicodeDammit(data or b"\n", user_encodings=["utf-8"])
        if decoded.original_encoding != "utf-8" or decoded.contains_replacement_characters:
            _check_guess(name, data, decoded)
        self._report(name, decoded.original_encoding)
        return str(decoded.unicode_markup)

    def read_page(self, stream: Any, name: str) -> str:
        """Return a page as a browser would decode it."""
        if self.encoding:
            with self.open(stream, name, is_pipe=False, is_streamed=False) as text:
                return text.read()
        encoding, page = _decode_page(stream.read(), None)
        self._report(name, codecs.lookup(encoding).name)
        return page

    def decode_page(self, data: bytes, content_type: str | None = None) -> str:
        """Return a page from inside an archive, whose header there may name a charset."""
        if self.encoding:
            return self.read_page(io.BytesIO(data), "a page")
        return _decode_page(data, content_type)[1]

    @contextmanager
    def open(self, stream: Any, name: str, *, is_pipe: bool, is_streamed: bool) -> Iterator[TextIO]:
        """Yield any other file as text, with "\\n" for every line end.

        Detection needs the whole file. So a pipe is UTF-8, as is a file that ``is_streamed``.
        """
        if not (self.encoding or is_pipe or is_streamed):
            yield io.StringIO(self._detect(stream.read(), name), newline=None)
            return
        errors = "replace" if self.encoding or is_pipe else "strict"
        try:
            is_marked = first_bytes(stream).startswith(codecs.BOM_UTF8)  # as our own CSV files are
            text = io.TextIOWrapper(
                stream, "utf-8" if is_marked else self.encoding or "utf-8", errors
            )
        except LookupError:
            raise ValueError(
                f"--encoding {self.encoding!r} is unknown; try utf-8, utf-16, cp1258 or cp1252"
            ) from None
        try:
            yield text
        except UnicodeError as error:
            advice = (
                f"a file of more than {MAX_WHOLE_BYTES >> 20} MB is read piece by piece, so name "
                "its encoding with --encoding (utf-8 if it is only damaged)"
            )
            raise ValueError(
                f"{name} is not valid {text.encoding}; {error if self.encoding else advice}"
            ) from None
        finally:
            text.detach()  # which leaves standard input open

    def report_the_rest(self) -> None:
        """Count the files after the first of each encoding, in place of a warning for each."""
        for encoding, count in self.found.items():
            if count > 1:
                warn(f"{count:,} files in all were read as {encoding}")
