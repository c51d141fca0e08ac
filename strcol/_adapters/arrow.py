"""pyarrow containers, and anything that exports the Arrow PyCapsule interface."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa

from strcol._adapters.base import Frame
from strcol._core.order import Key
from strcol._core.warnings import warn
from strcol._engines.base import Engine
from strcol._interop import vectors
from strcol._interop.arrow import buffers, keys
from strcol._interop.vectors import Vector


class ArrowFrame(Frame):
    def __init__(self, data: pa.Array | pa.ChunkedArray | pa.RecordBatch | pa.Table) -> None:
        self._data = data
        self.rows = len(data)
        if isinstance(data, (pa.RecordBatch, pa.Table)):
            self.labels = data.schema.names
            self._columns = list(map(buffers.chunked, data.columns))
        else:
            self._columns = [buffers.chunked(data)]

    def holds_strings(self, number: int) -> bool:
        return keys.holds_strings(self._columns[number].type)

    def values(self, number: int) -> pa.ChunkedArray:
        return self._columns[number]

    def take(self, positions: Vector, engine: Engine[Any]) -> Any:
        if not self._columns:
            rows = pa.nulls(len(vectors.host_positions(positions)))
            metadata = _without_range_labels(self._data.schema).metadata
            return type(self._data).from_arrays([rows], ["rows"], metadata=metadata).select([])
        return self._rebuild(engine.take(self._columns, positions))

    def take_keys(self, numbers: Sequence[int], positions: Vector, engine: Engine[Any]) -> Any:
        if self.labels is None:
            return self.take(positions, engine)
        # The table's metadata describes columns and row labels that are left behind.
        chosen = self._data.select(numbers).replace_schema_metadata()
        return ArrowFrame(chosen).take(positions, engine)

    def wrap_positions(self, positions: Vector) -> pa.Int64Array:
        return vectors.to_arrow(positions)

    def head(self, rows: int) -> Frame | None:
        if any(map(keys.chunks_declare_order, self._columns)):
            return None
        return ArrowFrame(self._data.slice(0, rows))

    def map_lone_key(self, key: Key[Any], find: Callable[[Key[Any]], Any]) -> Any:
        is_lone = len(self._columns) == 1 and key.column is self._columns[0]
        values = find(key) if is_lone else None
        return None if values is None else self._rebuild([values])

    def _rebuild(self, columns: list[pa.ChunkedArray]) -> Any:
        """An Array or a RecordBatch comes back as its chunked kind only if it has outgrown one."""
        if isinstance(self._data, pa.ChunkedArray):
            return columns[0]
        if self.labels is None:
            return buffers.contiguous(columns[0]) if columns[0].num_chunks <= 1 else columns[0]
        schema = _without_range_labels(self._data.schema)
        if isinstance(self._data, pa.RecordBatch) and all(c.num_chunks <= 1 for c in columns):
            return pa.RecordBatch.from_arrays(list(map(buffers.contiguous, columns)), schema=schema)
        return pa.Table.from_arrays(columns, schema=schema)


def _without_range_labels(schema: pa.Schema) -> pa.Schema:
    """Forget a pandas RangeIndex that labels rows, since it cannot follow them as they move.

    pandas stores that index as three numbers in the metadata. The default one, which only counts
    the rows from 0, stays true.
    """
    metadata = schema.metadata
    if not metadata or b'"range"' not in metadata.get(b"pandas", b""):
        return schema
    try:
        pandas = json.loads(metadata[b"pandas"])
    except ValueError:  # Then pandas cannot read labels from it either.
        return schema
    indexes = pandas.get("index_columns", [])
    kept = [
        index
        for index in indexes
        if isinstance(index, str) or (index["start"], index["step"], index["name"]) == (0, 1, None)
    ]
    if kept == indexes:
        return schema
    warn(
        "the table's pandas index is a RangeIndex that is stored only as metadata, so its labels "
        "cannot follow the rows and are dropped; convert with from_pandas(df, preserve_index=True)"
    )
    return schema.with_metadata(
        metadata | {b"pandas": json.dumps(pandas | {"index_columns": kept})}
    )
