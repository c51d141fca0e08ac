"""A column, wherever it is held: by Arrow on the host, or by cuDF on the GPU."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import pyarrow as pa

from strcol._interop import vectors
from strcol._interop.arrow.keys import comparable
from strcol._interop.arrow.take import take_columns

# A `pyarrow.ChunkedArray`, or a `DeviceColumn`, which cannot be imported without cuDF.
Column: TypeAlias = Any


def is_on_host(column: Column) -> bool:
    return isinstance(column, pa.ChunkedArray)


def key_on_host(column: Column) -> pa.ChunkedArray:
    return column if is_on_host(column) else comparable(column.to_arrow(), "bytes")


def take(columns: Sequence[Column], rows: vectors.Vector) -> list[Column]:
    """Take rows with the library that holds the columns."""
    if not columns:
        return []
    if is_on_host(columns[0]):
        return take_columns(columns, vectors.to_arrow(rows))
    from strcol._interop.cudf.compute import gather

    return gather(columns, rows)
