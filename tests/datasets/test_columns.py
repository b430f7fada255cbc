"""Tables and JSON whose columns are easy to mistake."""

import json

import pytest

from stringkernel import DataWarning, read_dataset
from tests.datasets.samples import LABELS, ROWS, TEXTS, table, write

pytestmark = pytest.mark.filterwarnings("error::stringkernel.datasets.streams.DataWarning")

MANY = [(f"{TEXTS[k % 6]} lần {k}", "tốt" if k < 400 else "xấu") for k in range(800)]
OBJECTS = [{"text": x, "label": y} for x, y in ROWS]


def numbered(header, spell=str):
    return table([header, *((spell(k), *row) for k, row in enumerate(ROWS, 1))])


def json_lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def labelled(labels):
    return table([("text", "label"), *zip(TEXTS, labels, strict=True)])


UNCLEAR = {
    "seq.csv": (numbered(("seq", "question", "label")), "'seq' does not seem.* 2 'question'"),
    "cau.csv": (numbered(("Câu", "Ý kiến", "Nhãn"), "Câu {}".format), "'Câu' does not seem"),
    "post.csv": (numbered(("post", "words", "y"), "https://a.example/{}".format), "'post' does"),
    "hashes.csv": (numbered(("message", "words", "y"), "{:032}f".format), "'message' does not"),
    "sorted.csv": (
        table([("text", "annotator", "polarity"), *((x, len(x) % 2, y) for x, y in MANY)]),
        "which column holds the labels.* 3 'polarity'",
    ),
    "links.csv": (
        table((f"https://a.example/{k}", y) for k, y in enumerate(LABELS * 3)),
        "which column holds the texts",
    ),
    "questions.csv": (
        table([("Hôm nay bạn đã đọc được tin gì mới?", "Tin đó thuộc mục nào?"), *ROWS]),
        "whether row 1 is a header.*--header-row 1",
    ),
    "orange.tab": (
        table([("text", "class"), ("string", "d"), ("meta", "class"), *ROWS], delimiter="\t"),
        "rows 2 and 3 .* Orange",
    ),
    "commas.csv": (
        "".join(text.replace(",", "").replace(" ", ", ", 1) + "\n" for text in TEXTS[2:]),
        "--input-format lines",
    ),
    "padded.csv": ("text,\n" + ",\n".join(TEXTS), "row 2 .*double quotes"),
    "backslash.csv": ('text,label\n"a \\"b\\" c",x\n', r'row 2 .* written as \\"'),
    "joined.csv": (labelled(["a", "b", "a#b", "a", "b", "a"]), ":4 has several labels, 'a#b'"),
    "orders.csv": (labelled(["a, b", "b, a", "c", "c", "c", "c"]), ":2 has several labels"),
    "lists.csv": (labelled(["['a']"] * 5 + ["['a', 'b']"]), ":7 has several labels"),
    "pandas.json": (
        json.dumps({"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}),
        'orient="records"',
    ),
    "splits.json": (json.dumps({"train": OBJECTS, "test": OBJECTS}), "parts .'train', 'test'"),
    "renamed.jsonl": (
        json_lines([{"content": x, "label": y} for x, y in MANY] + OBJECTS),
        "row 801 brings the keys .'text'",
    ),
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_conflicting_evidence_stops_the_reader(tmp_path, name):
    content, message = UNCLEAR[name]
    with pytest.raises(ValueError, match=message):
        read_dataset(write(tmp_path / name, content))


CLEAR = {
    "lists.csv": labelled([repr([y]) for y in LABELS]),
    "doccano.jsonl": json_lines({"text": x, "label": [y], "Comments": []} for x, y in ROWS),
    "wrapped.json": json.dumps({"version": 2, "data": OBJECTS}),
    "indented.json": json.dumps({"names": ["a", "b"], "rows": OBJECTS}, indent=2),
    "nested.jsonl": json_lines({"by": f"u{len(x)}", "post": {"text": x}, "y": y} for x, y in ROWS),
}


@pytest.mark.parametrize("name", CLEAR)
def test_exports_give_the_same_rows(tmp_path, name):
    assert read_dataset(write(tmp_path / name, CLEAR[name])) == (TEXTS, LABELS)


def test_dotted_names_reach_into_objects_and_arrays(tmp_path):
    tasks = [
        {"data": {"text": x}, "annotations": [{"by": 1, "result": [{"choices": [y]}]}]}
        for x, y in ROWS
    ]
    path = write(tmp_path / "a.json", json.dumps(tasks))
    with pytest.raises(ValueError, match=r"3 'annotations\.result\.choices'"):
        read_dataset(path)
    assert read_dataset(path, label_column="annotations.result.choices") == (TEXTS, LABELS)


@pytest.mark.parametrize("key", ["label", "polarity"])
def test_labels_that_begin_late_are_found(tmp_path, key):
    objects = [{"text": x} for x, _ in MANY] + [{"text": x, key: y} for x, y in ROWS]
    with pytest.warns(DataWarning, match="no label in .* and 795 more"):
        assert read_dataset(write(tmp_path / "a.jsonl", json_lines(objects))) == (TEXTS, LABELS)


def test_questions_above_timestamps_are_a_header(tmp_path):
    header = ("Thời điểm gửi", "Email", "Hôm nay bạn đã đọc được tin gì mới?", "Tin đó ở mục nào?")
    rows = [(f"2025/04/0{k} 8:05:00 PM GMT+7", f"reader{k}@mail.example") for k in range(1, 7)]
    path = write(tmp_path / "a.csv", table([header, *map(tuple.__add__, rows, ROWS)]))
    with pytest.warns(DataWarning, match="took row 1 for column names"):
        assert read_dataset(path) == (TEXTS, LABELS)


@pytest.mark.parametrize("header", ["text\n", ""])
def test_a_single_column_keeps_a_final_comma(tmp_path, header):
    texts = [*TEXTS[2:], "Kính gửi anh chị,", "Một, hai,"]
    assert read_dataset(write(tmp_path / "a.csv", header + "\n".join(texts))) == (texts, None)


def test_one_line_of_json_lines_is_one_row(tmp_path):
    path = write(tmp_path / "a.jsonl", json_lines([{"question": TEXTS[0], "spans": [{"a": "b"}]}]))
    assert read_dataset(path, label_column="spans.a") == ([TEXTS[0]], ["b"])


def test_classes_may_have_separators_in_their_names(tmp_path):
    labels = ["C#", "C", "HOTEL#PRICE", "ROOM#PRICE", "nhà, đất", "[khác]"]
    assert read_dataset(write(tmp_path / "a.csv", labelled(labels)))[1] == labels
