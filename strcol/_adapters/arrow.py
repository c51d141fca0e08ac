"""pyarrow containers, and anything that exports the Arrow PyCapsule interface."""

from __future__ import annotations

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from strcol import _vectors
from strcol._adapters import polars
from strcol._adapters.base import Frame
from strcol._arrow import buffers, keys, ordering
from strcol._engines.base import Engine
from strcol._keys import Key
from strcol._native.strings import INT32_MAX
from strcol._vectors import Vector
from strcol._warnings import warn

_UNIQUE = pc.get_function("unique")


class ArrowFrame(Frame):
    def __init__(self, data: pa.Array | pa.ChunkedArray | pa.RecordBatch | pa.Table) -> None:
        self._data = data
        self._is_table = isinstance(data, (pa.RecordBatch, pa.Table))
        if isinstance(data, pa.RecordBatch):
            self._columns = list(map(buffers.chunked, data.columns))
        else:
            self._columns = data.columns if self._is_table else [buffers.chunked(data)]
        self.rows = len(data)

    @property
    def labels(self) -> list[str] | None:
        return self._data.schema.names if self._is_table else None

    def holds_strings(self, number: int) -> bool:
        return keys.holds_strings(self._columns[number].type)

    def comparable(self, number: int, collation: str) -> pa.ChunkedArray:
        return keys.comparable(self._columns[number], collation)

    def take(self, positions: Vector, engine: Engine) -> Any:
        if not self._columns:
            rows = pa.nulls(len(_vectors.host_positions(positions)))
            metadata = self._data.schema.metadata
            return type(self._data).from_arrays([rows], ["rows"], metadata=metadata).select([])
        return self._rebuild(engine.take(self._columns, positions))

    def wrap_positions(self, positions: Vector) -> pa.Int64Array:
        return _vectors.to_arrow(positions)

    def unique(self) -> Any | None:
        column = self._columns[0]
        if self._is_table or not buffers.has_offsets(column.type):
            return None
        if isinstance(self._data, pa.Array):
            return _UNIQUE.call([self._data])
        return None if column.nbytes > INT32_MAX else buffers.chunked(_UNIQUE.call([column]))

    def sorted_values(self, key: Key) -> Any | None:
        # A key that is not the column itself may tie values that differ.
        if len(self._columns) > 1 or key.column is not self._columns[0]:
            return None
        return self._rebuild([ordering.sort_column(key)]) if self.rows else None

    def _rebuild(self, columns: list[Any]) -> Any:
        """An Array or a RecordBatch comes back as its chunked kind only if it has outgrown one."""
        if isinstance(self._data, pa.ChunkedArray):
            return columns[0]
        if not self._is_table:
            return buffers.contiguous(columns[0]) if columns[0].num_chunks <= 1 else columns[0]
        schema = _without_range_labels(self._data.schema)
        if isinstance(self._data, pa.RecordBatch) and all(c.num_chunks <= 1 for c in columns):
            return pa.RecordBatch.from_arrays(list(map(buffers.contiguous, columns)), schema=schema)
        return pa.Table.from_arrays(columns, schema=schema)


def import_capsule(data: Any) -> Any | None:
    """Import a table or a column through the PyCapsule interface; None if `data` has none."""
    polars.check_exportable(data)
    if hasattr(type(data), "__arrow_c_stream__"):
        try:
            reader = pa.RecordBatchReader.from_stream(data)
        except pa.ArrowInvalid:  # Only a stream of structs is a table.
            return pa.chunked_array(data)
        try:
            return reader.read_all()
        except pa.ArrowInvalid as error:
            raise ValueError(
                f"the data cannot be read as an Arrow table ({error}); "
                "pass a column of structs with nulls as pyarrow.chunked_array(data)"
            ) from None
    if hasattr(type(data), "__arrow_c_array__"):
        array = pa.array(data)
        return pa.record_batch(data) if pa.types.is_struct(array.type) else array
    return None


def _without_range_labels(schema: pa.Schema) -> pa.Schema:
    """Forget a pandas RangeIndex that labels rows, since it cannot follow them as they move.

    pandas stores that index as three numbers in the metadata. The default one, which only counts
    the rows from 0, stays true.
    """
    metadata = schema.metadata
    if not metadata or b'"range"' not in metadata.get(b"pandas", b""):
        return schema
    pandas = json.loads(metadata[b"pandas"])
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
