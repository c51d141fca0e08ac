"""Lists of plain numbers, such as tokens and embeddings, as one binary string a row.

A row then moves in one copy, with no index for each of its elements.
"""

import numpy as np
import pyarrow as pa

from strcol._core import tuning
from strcol._interop.arrow import buffers


def suit(column: pa.ChunkedArray, elements: int) -> bool:
    """Whether to copy rows as strings, if they hold this many elements."""
    kind = column.type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        is_quicker = elements > tuning.ARROW_ELEMENTS_PER_LIST * len(column)
    else:
        is_quicker = pa.types.is_fixed_size_list(kind) and elements > 0
    return (
        is_quicker
        and (pa.types.is_integer(kind.value_type) or pa.types.is_floating(kind.value_type))
        and (not has_null_elements(column) or _has_whole_bytes_of_validity(column))
    )


def has_null_elements(column: pa.ChunkedArray) -> bool:
    """A null list of fixed size is usually filled with them."""
    return any(chunk.values.null_count for chunk in column.chunks)


def _has_whole_bytes_of_validity(column: pa.ChunkedArray) -> bool:
    is_whole = pa.types.is_fixed_size_list(column.type) and column.type.list_size % 8 == 0
    return is_whole and not any(chunk.values.offset % 8 for chunk in column.chunks)


def validity_as_strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The validity bits of each row's elements."""
    row = pa.binary(column.type.list_size // 8)

    def of(lists: pa.Array) -> pa.Array:
        if not (values := lists.values).null_count:
            bits = pa.py_buffer(b"\xff" * (len(lists) * row.byte_width))
        else:
            bits = values.buffers()[0][values.offset // 8 + lists.offset * row.byte_width :]
        return pa.Array.from_buffers(row, len(lists), [None, bits])

    return pa.chunked_array([of(chunk) for chunk in column.chunks if len(chunk)])


def as_strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([_as_strings(chunk) for chunk in column.chunks if len(chunk)])


def _as_strings(lists: pa.Array) -> pa.Array:
    kind = lists.type.value_type
    data = pa.py_buffer(buffers.values_of(lists.values, buffers.numpy_dtype(kind)))
    if isinstance(lists, pa.FixedSizeListArray):
        row = pa.binary(lists.type.list_size * kind.byte_width)
        return pa.Array.from_buffers(row, len(lists), [None, data], offset=lists.offset)
    offsets = pa.py_buffer(np.multiply(buffers.offsets_of(lists), kind.byte_width, dtype=np.int64))
    parts = [buffers.validity_of(lists), offsets, data]
    return pa.Array.from_buffers(pa.large_binary(), len(lists), parts)
