"""What Parquet has that other tables lack. test_sheets.py covers its columns."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stringkernel import DataWarning, read_dataset
from tests.datasets.samples import LABELS, TEXTS

pytestmark = pytest.mark.filterwarnings("error::stringkernel.datasets.streams.DataWarning")


def test_nested_and_typed_columns(tmp_path):
    columns = {
        "id": [2**62 + k for k in range(6)],
        "data": [{"text": text.encode(), "picture": b"\x89PNG\0"} for text in TEXTS],
        "vector": [[0.25] * 100] * 6,
        "time": pa.array([1] * 6, pa.timestamp("ns")),
        "label": pa.array(LABELS).dictionary_encode(),
        "tags": [["a, b"], [], ["a", "c"]] * 2,
    }
    pq.write_table(pa.table(columns), path := tmp_path / "rows", row_group_size=4)
    texts, labels, kept = read_dataset(path, keep_column=["id", "time"])
    assert (texts, labels, kept["id"]) == (TEXTS, LABELS, list(map(str, columns["id"])))
    assert kept["time"][0] == "1970-01-01 00:00:00.000000001"
    options = {"text_column": "data.text", "label_column": "tags", "multi_label": True}
    assert read_dataset(path, **options) == (TEXTS, columns["tags"])


def test_a_damaged_row_group_is_named_and_the_others_are_read(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"text": TEXTS}), path, row_group_size=2)
    at = pq.read_metadata(path).row_group(1).column(0).dictionary_page_offset
    data = path.read_bytes()
    path.write_bytes(data[:at] + b"\xff" * 20 + data[at + 20 :])
    with pytest.warns(DataWarning, match="rows 3 to 4 are damaged"):
        assert read_dataset(path)[0] == TEXTS[:2] + TEXTS[4:]


@pytest.mark.parametrize("texts", [["a" * (2 << 20)], ["a" * 10_000] * 1000, [None] * 500_000])
def test_a_file_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch, texts):
    monkeypatch.setattr("stringkernel.runtime.files.UNPACKED_BYTES", 1 << 20)
    table = pa.table({"text": pa.array(texts, pa.string())})
    pq.write_table(
        table, path := tmp_path / "a.parquet", compression="zstd", write_statistics=False
    )
    with pytest.raises(ValueError, match="unpacks to more than 1 MB"):
        read_dataset(path)


def test_a_date_that_python_cannot_hold_costs_only_its_row_group(tmp_path):
    days = pa.array([10**9, 1], pa.date32())
    pq.write_table(pa.table({"text": ["a b", "c d"], "day": days}), tmp_path / "a.parquet", 1)
    with pytest.warns(DataWarning, match="rows 1 to 1 are damaged"):
        assert read_dataset(tmp_path / "a.parquet", text_column="text")[0] == ["c d"]
