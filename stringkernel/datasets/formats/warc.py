"""The pages of a crawl in a WARC file.

warcio parses each record. The records are told apart here, since it cannot go on after damage.
"""

import io
import re
from collections.abc import Iterator
from typing import Any

from stringkernel.datasets.decoding import Decoder
from stringkernel.datasets.formats.gzip_members import MAGIC, Window, unpack
from stringkernel.datasets.formats.signatures import HEAD_BYTES, is_page
from stringkernel.datasets.layout import Record
from stringkernel.datasets.streams import warn
from stringkernel.datasets.tables import Source
from stringkernel.runtime.extras import require

MAX_PAGE_BYTES = 8 << 20  # as it is stored, and unpacked
MAX_HEADER_BYTES = 1 << 16
READ_BYTES = 1 << 16

_START = b"WARC/"
_END = b"\r\n\r\n"
_VERSION = re.compile(rb"WARC/\d\.\d+\r?\n")
_TEXT_TYPE = re.compile(rb"(?im)^Content-Type: *(text/|application/xhtml)")
_HEADER_STOP = re.compile(rb"(\n\r?\n)|" + _VERSION.pattern)
_LENGTH = re.compile(rb"(?im)^Content-Length: *(\d{1,18})\s*$")
_ADDRESS = re.compile(rb"(?im)^WARC-Target-URI: *<?([^\r\n>]+)>?\r?\n")
_PAGE_TYPES = ("text/html", "application/xhtml+xml")


class _Unreadable(Exception):
    """Says what is wrong with a page."""


def _ends_at(window: Window, end: int) -> bool:
    """Say whether the record at the window's start ends where its length says."""
    window.fill(end + len(_END))
    # One that was cut short may reach to a blank line of the next, whose start it then holds.
    if window.data.startswith(_END, end) and not _VERSION.search(window.data, 1, end):
        return True
    window.fill(end + 16)
    return _START.startswith(window.data[end : end + 16].lstrip()[: len(_START)])


class _Archive:
    """Yields the bytes of each record, and names those that cannot be read."""

    def __init__(self, stream: Any, source: Source) -> None:
        self.stream, self.source = stream, source
        self.last = ""  # the address of the last record that was read
        self.is_lost = False  # whether damage has been reported since then

    def skip(self, start: bytes, fault: str) -> None:
        """Report a record by the address in its ``start``, or else by its place."""
        if found := _ADDRESS.search(start, 0, MAX_HEADER_BYTES):
            which = f"the record of {found[1].decode(errors='replace')}"
        elif self.is_lost:
            return
        else:
            which = f"the record after {self.last}" if self.last else "a record at the start"
        warn(f"{self.source.name}: {which} {fault}; left out")
        self.is_lost = True

    def _stored(self) -> Iterator[bytes]:
        while chunk := self.stream.read1(READ_BYTES):
            self.source.advance(len(chunk))
            yield chunk

    def _unpacked(self) -> Iterator[bytes]:
        window = Window(self._stored())
        window.fill(READ_BYTES)
        if MAGIC not in window.data.partition(_START + b"1.")[0]:
            yield bytes(window.data)
            yield from window.chunks
            return
        for data, fault in unpack(window, self.source.name):
            if not fault:
                yield data
            elif (end := data.rfind(_END + _START)) < 0:
                self.skip(data, fault)
            else:  # a member with many records, of which those before the last are whole
                yield data[:end] + _END
                self.skip(data[end:], f"{fault}, with all that follows it in its gzip member")

    def _take(self, window: Window) -> bytes | None:
        """Return the record at the window's start, if it is whole and of a size to read."""
        data = window.data
        window.fill(len(b"WARC/0.18\r\n"))
        if not _VERSION.match(data):
            return None
        while not (stop := _HEADER_STOP.search(data, 1, MAX_HEADER_BYTES)):
            if len(data) >= MAX_HEADER_BYTES or not window.fill(len(data) + 1):
                break
        is_whole = stop and stop[1]  # and not cut short by the next record
        start = bytes(data[: (stop.end() if is_whole else stop.start()) if stop else 1000])
        if is_whole and (length := _LENGTH.search(start)):
            if (end := len(start) + int(length[1])) > MAX_PAGE_BYTES:
                window.fill(len(start) + HEAD_BYTES)
                if _TEXT_TYPE.search(data, 0, len(start) + HEAD_BYTES):
                    self.skip(start, f"has more than {MAX_PAGE_BYTES >> 20} MB")
                return None
            if window.fill(end) and _ends_at(window, end):
                return bytes(data[:end])
        self.skip(start, "is damaged or cut short")
        return None

    def __iter__(self) -> Iterator[bytes]:
        window = Window(self._unpacked())
        record: bytes | None = b""  # None within one that is passed over
        while window.fill(2 * len(_END + _START)) or window.data.strip():
            following = window.data[:64].lstrip()
            if record is not None and following and not following.startswith(_START):
                self.skip(b"", "is damaged")
            if not window.skip_to(_START):
                return
            if record := self._take(window):
                self.is_lost = False
                yield record
            del window.data[: len(record or _START)]


def _body(record: Any) -> bytes:
    """Return what a record holds, without the chunks and the compression of HTTP."""
    stream, http = record.raw_stream, record.http_headers
    if http and "chunked" in http.get_header("Transfer-Encoding", "").lower():
        stream = require("warcio.bufferedreaders", "io").ChunkedDataReader(stream)
    body: bytes = stream.read()
    coding = http.get_header("Content-Encoding", "").lower() if http else ""
    if coding in ("", "identity") or is_page(body[:HEAD_BYTES]):  # a crawler may have unpacked it
        return body
    urllib3 = require("urllib3", "io")  # unlike warcio, it unpacks no more than is asked for
    headers = {"Content-Encoding": coding}
    if not {each.strip() for each in coding.split(",")} <= {*urllib3.HTTPResponse.CONTENT_DECODERS}:
        raise _Unreadable(f"has the unknown Content-Encoding {coding!r:.40}")
    try:
        response = urllib3.HTTPResponse(io.BytesIO(body), headers, preload_content=False)
        body = response.read(MAX_PAGE_BYTES + 1)
    except urllib3.exceptions.HTTPError:
        raise _Unreadable(f"is not valid {coding}") from None
    if len(body) > MAX_PAGE_BYTES:
        raise _Unreadable(f"unpacks to more than {MAX_PAGE_BYTES >> 20} MB")
    return body


def _page(record: Any, address: str, decoder: Decoder) -> Record | None:
    """Return the page or text in a record, unless it is of another kind or tells of a failure."""
    http = record.http_headers
    content_type = (http or record.rec_headers).get_header("Content-Type", "")
    kind = content_type.partition(";")[0].strip().lower()
    if kind not in (*_PAGE_TYPES, "text/plain", "") or (
        http and http.get_statuscode() not in ("200", "203")
    ):
        return None
    body = _body(record)
    is_html = kind in _PAGE_TYPES or is_page(body[:HEAD_BYTES])
    if not (kind or is_html):
        return None
    text = decoder.decode_page(body, content_type).replace("\r\n", "\n")
    return Record(None, text, id=address, is_html=is_html)


def warc_records(stream: Any, source: Source, decoder: Decoder) -> Iterator[Record]:
    """Yield each page or text that a crawler fetched, named by its address."""
    loader = require("warcio.recordloader", "io").ArcWarcRecordLoader(verify_http=False)
    unparsed = require("warcio.exceptions", "io").ArchiveLoadFailed
    archive, n_pages, n_others = _Archive(stream, source), 0, 0
    for data in archive:
        if not _ADDRESS.search(data.partition(_END)[0] + _END):
            continue
        try:
            record = loader.parse_record_stream(io.BytesIO(data), known_format="warc")
            address = archive.last = record.rec_headers.get_header("WARC-Target-URI", "")
            is_own = address.startswith(("metadata:", "urn:", "dns:"))  # such as the crawler's log
            if is_own or record.rec_type not in ("response", "resource", "conversion"):
                continue
            page = _page(record, address, decoder)
        except (_Unreadable, unparsed, EOFError, AttributeError) as error:
            archive.skip(data, str(error) if isinstance(error, _Unreadable) else "is damaged")
            continue
        n_pages, n_others = n_pages + bool(page), n_others + (not page)
        if page:
            yield page
    if source.options.report:
        others = f"; errors, redirects and other files: {n_others:,}" * bool(n_others)
        source.options.report(f"read {source.name}: {n_pages:,} page{'s' * (n_pages != 1)}{others}")
