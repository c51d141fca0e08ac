"""A column, wherever it is held: by Arrow on the host, or by cuDF on the GPU."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._interop import vectors
from strcol._interop.arrow import buffers
from strcol._interop.arrow.keys import comparable
from strcol._interop.arrow.take import take_columns

# A `pyarrow.ChunkedArray`, or a `DeviceColumn`, which cannot be imported without cuDF.
Column: TypeAlias = Any


def is_on_host(column: Column) -> bool:
    return isinstance(column, pa.ChunkedArray)


def on_host(column: Column) -> pa.ChunkedArray:
    return column if is_on_host(column) else column.to_arrow()


def key_on_host(column: Column) -> pa.ChunkedArray:
    return column if is_on_host(column) else comparable(column.to_arrow(), "bytes")


def are_all_null(keys: Sequence[Column], rows: vectors.Vector) -> NDArray[np.bool_]:
    """Whether each of these rows is null in every key."""
    if not all(key.null_count if is_on_host(key) else key.may_have_nulls for key in keys):
        return np.zeros(len(rows), np.bool_)
    flags = [
        take([key.is_null()], rows)[0]
        if is_on_host(key)
        else key_on_host(*take([key], rows)).is_null()
        for key in keys
    ]
    return np.all([buffers.flags_of(buffers.contiguous(it)) for it in flags], axis=0)


def take(columns: Sequence[Column], rows: vectors.Vector) -> list[Column]:
    """Take rows with the library that holds the columns."""
    if not columns:
        return []
    if is_on_host(columns[0]):
        return take_columns(columns, vectors.to_arrow(rows))
    from strcol._interop.cudf.compute import gather

    return gather(columns, rows)
