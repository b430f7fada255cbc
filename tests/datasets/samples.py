"""Small tables, pages and workbooks for the tests to write."""

import csv
import html
import io
import json

import openpyxl

ROWS = [
    ("Vịnh Hạ Long đẹp nhất vào mùa thu, khi trời trong", "du lịch"),
    ('Đội tuyển thắng 2-0 ở trận "chung kết"', "thể thao"),
    ("Giá vàng tăng mạnh; nhà đầu tư lo lắng", "kinh tế"),
    ("Khách sạn ở Đà Lạt kín phòng dịp lễ", "du lịch"),
    ("Cầu thủ trẻ ghi bàn ở phút cuối", "thể thao"),
    ("Ngân hàng giảm lãi suất cho vay", "kinh tế"),
]
TEXTS, LABELS = map(list, zip(*ROWS, strict=True))


def table(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return stream.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def sheet(path, rows):
    """Write a header and rows in the format that the path's extension stands for."""
    items = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if path.suffix == ".xlsx":
        return workbook(path, data=rows)
    if path.suffix == ".parquet":
        import pyarrow.parquet

        columns = {name: [item[name] for item in items] for name in rows[0]}
        for name, values in columns.items():  # a column has one type
            if len({type(value) for value in values if value is not None}) > 1:
                columns[name] = [value if value is None else str(value) for value in values]
        pyarrow.parquet.write_table(pyarrow.table(columns), path)
        return path
    if path.suffix == ".jsonl":
        return write(path, "\n".join(map(json.dumps, items)))
    return write(path, table(rows, delimiter="\t" if path.suffix == ".tsv" else ","))


def page(title, lead, paragraphs):
    """Return an article as a news site serves it, among menus, teasers and a footer."""
    sections = ["Trang chủ", "Du lịch", "Thể thao", "Giải trí", "Giáo dục", "Khoa học", "Đời sống"]
    menu = "".join(f'<li><a href="/{k}">{name}</a></li>' for k, name in enumerate(sections))
    teasers = "".join(
        f'<li><a href="/tin/{k}">Tour giá rẻ và vé máy bay, tin thứ {k}</a></li>' for k in range(8)
    )
    body = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs)
    title, lead = html.escape(title), html.escape(lead)
    return f"""<!DOCTYPE html><html lang="vi"><head><meta charset="utf-8"><title>{title}</title>
<meta name="description" content="{lead}"><script>var tracker = "quảng cáo";</script></head><body>
<header><nav><ul>{menu}</ul></nav></header>
<div class="top"><h1>{title}</h1><p class="description">{lead}</p></div>
<article>{body}</article>
<aside class="sidebar"><h3>Đọc nhiều</h3><ul>{teasers}</ul></aside>
<footer><ul>{menu}</ul><p>Giữ bản quyền nội dung. Liên hệ tòa soạn để đặt quảng cáo.</p></footer>
</body></html>"""


def warc_record(address, body, *headers, status="200 OK", kind="response"):
    """Return a record of a crawl. Its ``headers`` are HTTP's, or its own if it is no response."""
    lines = "".join(f"{line}\r\n" for line in headers or ["Content-Type: text/html"])
    block = body.encode() if isinstance(body, str) else body
    if kind == "response":
        block = f"HTTP/1.1 {status}\r\n{lines}\r\n".encode() + block
        lines = "Content-Type: application/http; msgtype=response\r\n"
    head = f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {address}\r\n{lines}"
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"
