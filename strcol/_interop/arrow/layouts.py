"""Strings from one of Arrow's layouts to another, where its own cast is slow or unsound."""

import numpy as np
import pyarrow as pa

from strcol._core.strings import INT32_MAX
from strcol._interop.arrow import buffers


def with_offsets(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Views and bytes of a fixed size as offsets and bytes. Any other column stays as it is."""
    if not pa.types.is_fixed_size_binary(kind := column.type):
        return column.cast(buffers.large_type(kind)) if buffers.is_view(kind) else column
    # Arrow's cast would make offsets for the rows before each slice too.
    array, width = buffers.contiguous(column), kind.byte_width
    offsets = np.arange(len(array) + 1) * width
    data = (array.buffers()[1] or pa.py_buffer(b""))[array.offset * width :]
    return buffers.chunked(buffers.with_nulls_of(array, pa.large_binary(), offsets, data))


def rebased(array: pa.Array, *, text: bool = False) -> pa.Array:
    """The same strings, not as a slice: a cast may convert the rows before a slice too."""
    return buffers.from_strings(buffers.to_strings(array), text=text)


def cast_strings(array: pa.Array, kind: pa.DataType) -> pa.ChunkedArray:
    """Cast compact strings to another layout, in chunks if 32-bit offsets cannot span them."""
    if array.type == kind:
        return buffers.chunked(array)
    strings = buffers.to_strings(array)
    if kind == buffers.large_type(kind) or strings.offsets[-1] <= INT32_MAX:
        return buffers.chunked(_cast_piece(array, kind))
    chunks, start = [], 0
    while start < len(array):
        base = int(strings.offsets[start])
        stop = int(np.searchsorted(strings.offsets, base + INT32_MAX, side="right")) - 1
        piece = strings.slice(start, max(stop, start + 1))
        piece = piece._replace(offsets=piece.offsets - base, data=piece.data[base:])
        chunks.append(_cast_piece(buffers.from_strings(piece, text=buffers.is_text(kind)), kind))
        start += piece.rows
    return pa.chunked_array(chunks, kind)


def _cast_piece(array: pa.Array, kind: pa.DataType) -> pa.Array:
    cast = array.cast(kind)
    # Before pyarrow 25, views of short strings get a null data buffer, which crashes their export.
    if buffers.is_view(kind) and (parts := cast.buffers())[-1] is None:
        return pa.Array.from_buffers(kind, len(cast), parts[:2], cast.null_count, cast.offset)
    return cast
