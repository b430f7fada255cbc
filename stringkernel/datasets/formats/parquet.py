"""Parquet, read by pyarrow in batches. Its rows are objects, as those of JSON are."""

import io
from collections.abc import Iterator
from typing import Any

from stringkernel.datasets.formats.json_lines import Item, object_records
from stringkernel.datasets.layout import Record
from stringkernel.datasets.streams import warn
from stringkernel.datasets.tables import Source
from stringkernel.runtime import files
from stringkernel.runtime.extras import require

BATCH_ROWS = 1024


def _is_vector(kind: Any, types: Any) -> bool:
    return hasattr(kind, "value_type") and types.is_floating(kind.value_type)


def _rows(batch: Any, arrow: Any) -> list[dict[str, Any]]:
    """Return rows as Python's values. Times become text here, as Python has no nanoseconds."""
    columns = [c.cast("string") if arrow.types.is_timestamp(c.type) else c for c in batch.columns]
    return list(arrow.RecordBatch.from_arrays(columns, names=batch.schema.names).to_pylist())


def _items(file: Any, name: str, limit: int, arrow: Any) -> Iterator[Item]:
    def check(n_bytes: int) -> None:
        if n_bytes > limit:
            raise ValueError(files.describe_bomb(name))

    groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
    parts = [group.column(at) for group in groups for at in range(group.num_columns)]
    check(sum(max(part.total_uncompressed_size, 4 * part.num_values) for part in parts))
    columns = [field.name for field in file.schema_arrow if not _is_vector(field.type, arrow.types)]
    first, n_bytes = 1, 0
    for at, group in enumerate(groups):
        # One stored value can stand for a cell of every row, and is no larger than its row group.
        size = max(1, min(BATCH_ROWS, limit // max(1, group.total_byte_size)))
        number, first = first, first + group.num_rows
        try:
            for batch in file.iter_batches(size, [at], columns, use_threads=False):
                check(n_bytes := n_bytes + batch.nbytes)
                yield from enumerate(_rows(batch, arrow), number)
                number += len(batch)
        except (arrow.ArrowException, OSError, OverflowError, UnicodeError):
            warn(f"{name}: rows {number:,} to {first - 1:,} are damaged; left out")


def parquet_records(stream: Any, source: Source) -> Iterator[Record]:
    """Yield a record for each row."""
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    stream = stream if stream.seekable() else io.BytesIO(stream.read())
    limit = files.limit_for(stream.seek(0, io.SEEK_END))
    try:
        file = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    except (arrow.ArrowException, OSError, UnicodeError) as error:
        raise ValueError(f"{source.name} cannot be read as Parquet: {error}") from None
    return object_records(_items(file, source.name, limit, arrow), source)
