"""Crawls: what is a page, how it is unpacked, and that damage costs only the damaged record."""

import gzip
import io
import random
import sys
import tracemalloc
import warnings
import zlib

import brotli
import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from stringkernel import DataWarning, extract_text, read_dataset
from stringkernel.datasets.options import ReadOptions
from stringkernel.datasets.read import read_rows
from tests.datasets.samples import warc_record, write
from tests.datasets.test_read import PAGE, damage

pytestmark = pytest.mark.filterwarnings("error::stringkernel.datasets.streams.DataWarning")

HTML, PLAIN = "Content-Type: text/html", "Content-Type: text/plain"
SITE = "https://example.com/"
WORDS = [random.Random(k).randbytes(300).hex() for k in range(8)]
RECORDS = [warc_record(f"{SITE}{k}", words, PLAIN) for k, words in enumerate(WORDS)]
MEMBERS = [gzip.compress(record, mtime=0) for record in RECORDS]


def read(path, *parts):
    """Return the text at each address, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        data = read_rows(write(path, b"".join(parts)) if parts else path, ReadOptions())
    found = {s.removeprefix(SITE): text for s, text in zip(data.sources, data.texts, strict=True)}
    return found, " ".join(str(warning.message) for warning in caught)


def all_but(*lost):
    return {str(k): words for k, words in enumerate(WORDS) if k not in lost}


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_crawl_that_warcio_wrote(tmp_path, is_packed):
    writer = WARCWriter(stream := io.BytesIO(), gzip=is_packed)
    writer.write_record(writer.create_warcinfo_record("a.warc", {"software": "test"}))
    for kind, line, body in [("request", "GET / HTTP/1.1", ""), ("response", "200 OK", PAGE)]:
        http = StatusAndHeaders(line, [("Content-Type", "text/html")], "HTTP/1.1")
        payload, size = io.BytesIO(body.encode()), len(body.encode())
        writer.write_record(writer.create_warc_record(SITE, kind, payload, size, http_headers=http))
    path = tmp_path / ("a.warc" + ".gz" * is_packed)
    assert read(path, stream.getvalue()) == ({"": extract_text(PAGE)}, "")


@pytest.mark.parametrize("parts", [RECORDS, MEMBERS, [gzip.compress(b"".join(RECORDS))]])
def test_a_crawl_is_read_under_any_name_in_a_folder_and_from_a_pipe(tmp_path, monkeypatch, parts):
    assert read(tmp_path / "download", *parts) == (all_but(), "")
    write(tmp_path / "crawls/news/a.warc.wet.gz", b"".join(parts))
    assert read_dataset(tmp_path / "crawls") == (WORDS, ["news"] * 8)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"".join(parts))))
    assert read("-") == (all_but(), "")


def test_only_pages_and_texts_that_were_fetched_count(tmp_path):
    found = read(
        tmp_path / "a.warc",
        warc_record(SITE + "gone", PAGE, status="404 Not Found"),
        warc_record(SITE + "moved", PAGE, status="301 Moved"),
        warc_record(SITE + "photo", b"\x89PNG", "Content-Type: image/png"),
        warc_record(SITE + "style", "p {}", "Content-Type: text/css"),
        warc_record(SITE + "about", "via: x", PLAIN, kind="metadata"),
        warc_record("metadata://crawler/log", "done", PLAIN, kind="resource"),
        warc_record(f"<{SITE}saved>", PAGE, kind="resource"),
        warc_record(SITE + "untyped", PAGE, "Server: x"),
        warc_record(SITE + "wet", "đi biển\r\nWARC/1.0\r\n", PLAIN, kind="conversion"),
    )
    text = extract_text(PAGE)
    assert found == ({"saved": text, "untyped": text, "wet": "đi biển\nWARC/1.0"}, "")


def chunked(data):
    parts = [data[at : at + 100] for at in range(0, len(data), 100)]
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in [*parts, b""])


PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
}


@pytest.mark.parametrize("coding", PACKERS)
@pytest.mark.parametrize("is_packed", [True, False])  # some crawlers keep the header alone
@pytest.mark.parametrize("is_chunked", [True, False])
def test_http_packing_is_undone(tmp_path, coding, is_packed, is_chunked):
    body = PACKERS[coding](PAGE.encode()) if is_packed else PAGE.encode()
    headers = HTML, f"content-encoding: {coding.upper()}", "Transfer-Encoding: Chunked"
    record = warc_record(SITE, chunked(body) if is_chunked else body, *headers)
    assert read(tmp_path / "a.warc", record) == ({"": extract_text(PAGE)}, "")


def test_the_charset_of_http_wins_over_the_pages_own(tmp_path):
    text = "Летом мы поедем к морю, а зимой в горы."
    page = f'<html><head><meta charset="latin1"></head><body><p>{text}</p></body></html>'
    record = warc_record(SITE, page.encode("koi8-r"), f"{HTML}; charset=KOI8-R")
    assert read(tmp_path / "a.warc", record) == ({"": text}, "")


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x55]) + data[at:][1:]


FAULTS = {
    "cut": (RECORDS, lambda record: record[:-200]),
    "cut in the header": (RECORDS, lambda record: record[:40]),
    "too short a length": (RECORDS, lambda record: record.replace(b"Length: 6", b"Length: 1")),
    "too long a length": (RECORDS, lambda r: r.replace(b"Length: ", b"Length: 9999999")),
    "no length": (RECORDS, lambda record: record.replace(b"Length: ", b"Length: x")),
    "no start": (RECORDS, lambda record: record[9:]),
    "cut member": (MEMBERS, lambda member: member[:-150]),
    "member without an end": (MEMBERS, lambda member: member[:-8]),
    "corrupt member": (MEMBERS, lambda member: flipped(member, 300)),
    "wrong checksum": (MEMBERS, lambda member: flipped(member, -6)),
    "member without a start": (MEMBERS, lambda member: flipped(member, 0)),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("at", [0, 3, 7])
def test_a_damaged_record_is_named_and_the_others_are_read(tmp_path, fault, at):
    parts, spoil = FAULTS[fault]
    found, said = read(tmp_path / "a.warc", *parts[:at], spoil(parts[at]), *parts[at + 1 :])
    assert found == all_but(at)
    place = f"after {SITE}{at - 1}" if at else "at the start"
    assert (place if "start" in fault or "header" in fault else f"of {SITE}{at}") in said
    assert said.count("left out") == 1


def test_one_member_that_is_cut_short_gives_the_records_before_the_cut(tmp_path, monkeypatch):
    packed = gzip.compress(b"".join(RECORDS))
    found, said = read(tmp_path / "a.warc.gz", packed[:-150])
    assert (found, f"{SITE}7 is cut short" in said) == (all_but(7), True)
    monkeypatch.setattr("stringkernel.datasets.formats.gzip_members.MAX_HELD_BYTES", 500)
    monkeypatch.setattr("stringkernel.datasets.formats.gzip_members.STEP_BYTES", 100)
    assert read(tmp_path / "a.warc.gz", packed) == (all_but(), "")


@pytest.mark.parametrize("parts", [RECORDS, MEMBERS])
def test_random_damage_to_one_record_never_costs_another(tmp_path, parts):
    rng = random.Random(0)
    for _ in range(150):
        at = rng.randrange(8)
        spoilt = damage(parts[at], rng)
        found, _ = read(tmp_path / "a.warc", *parts[:at], spoilt, *parts[at + 1 :])
        assert all_but(at).items() <= found.items(), spoilt


@pytest.mark.parametrize("coding", [*PACKERS, "gzip, gzip", "member", "unknown", "invalid"])
def test_a_page_that_cannot_be_unpacked_is_named_and_takes_little_memory(
    tmp_path, monkeypatch, coding
):
    monkeypatch.setattr("stringkernel.datasets.formats.warc.MAX_PAGE_BYTES", 1 << 20)
    monkeypatch.setattr("stringkernel.datasets.formats.gzip_members.MAX_HELD_BYTES", 1 << 20)
    monkeypatch.setattr("stringkernel.datasets.formats.gzip_members.STEP_BYTES", 1 << 10)
    monkeypatch.setattr("stringkernel.runtime.files.UNPACKED_BYTES", 4 << 20)
    body = b"a" * (100 if coding in ("unknown", "invalid") else 40 << 20)
    for each in coding.split(", "):
        body = PACKERS.get(each, bytes)(body)
    header = "Content-Encoding: " + {"member": "", "invalid": "gzip"}.get(coding, coding)
    bomb = gzip.compress(warc_record(SITE + "big", body, HTML, header))
    read(tmp_path / "a.warc.gz", *MEMBERS)  # so that imports are not counted
    tracemalloc.start()
    found, said = read(tmp_path / "a.warc.gz", *MEMBERS[:4], bomb, *MEMBERS[4:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found, f"the record of {SITE}big" in said) == (all_but(), True)
    assert peak < 20 << 20


def test_a_run_of_false_starts_costs_no_pass_over_the_rest_for_each(tmp_path):
    found, warned = read(tmp_path / "a.warc", RECORDS[0], b"WARC/1.0\r\n" * 50_000, *RECORDS[1:])
    assert found == all_but()
    assert warned.count("left out") == 1
    found, warned = read(tmp_path / "a.warc.gz", *MEMBERS, b"\x1f\x8b\x08" * 100_000)
    assert found == all_but()
    assert "1,000 gzip members in a row are damaged" in warned


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.html", b"%PDF-1.4 and more"),
        ("b.html.gz", b"no gzip"),
        ("b.mhtml", b"MIME-Version: 1.0\n\n"),
        (
            "b.mhtml",
            "".join(
                f"Content-Type: multipart/related; boundary=b{k}\n\n--b{k}\n" for k in range(1100)
            ),
        ),
    ],
    ids=["pdf", "gzip", "no page", "deep"],
)
def test_a_bad_file_in_a_folder_costs_only_itself(tmp_path, name, content):
    bad = write(tmp_path / name, content)
    with pytest.raises(ValueError, match=name):
        read(tmp_path)
    good = [str(write(tmp_path / each, PAGE)) for each in ("a.html", "c.html")]
    found, warned = read(tmp_path)
    assert found == dict.fromkeys(good, extract_text(PAGE))
    assert warned.startswith(f"left out a file: {bad}")
    with pytest.raises(ValueError, match=name):
        read_dataset([bad, *good])
