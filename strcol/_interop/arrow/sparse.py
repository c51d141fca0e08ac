"""Take from strings that are mostly null. Arrow's own take spends time on each null too."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from strcol._core import tuning
from strcol._interop.arrow import buffers


def suits(column: pa.ChunkedArray, indices: pa.Array) -> bool:
    return (
        len(indices) >= tuning.ARROW_SPARSE_TAKE_ROWS
        and column.num_chunks == 1
        and buffers.has_offsets(column.type)
        and column.null_count > tuning.ARROW_SPARSE_SHARE * len(column)
    )


def take(
    array: pa.Array, indices: pa.Array, general: Callable[[pa.ChunkedArray, pa.Array], pa.Array]
) -> pa.Array:
    """Copy the values with the `general` take, and repeat an offset for each null between them."""
    rows = buffers.values_of(indices, np.int64)
    is_valid = buffers.are_valid(array, rows)
    if len(places := is_valid.nonzero()[0]) == 0:
        return pa.nulls(len(rows), array.type)
    parts = [None, *array.buffers()[1:]]
    unmasked = pa.Array.from_buffers(array.type, len(array), parts, 0, array.offset)
    values = general(buffers.chunked(unmasked), buffers.from_numpy(rows.take(places)))
    if len(values) == len(rows):
        return values
    offsets = buffers.offsets_of(values).repeat(np.diff(places, prepend=-1, append=len(rows)))
    parts = [buffers.from_numpy(is_valid).buffers()[1], pa.py_buffer(offsets), values.buffers()[2]]
    return pa.Array.from_buffers(array.type, len(rows), parts, len(rows) - len(places))
