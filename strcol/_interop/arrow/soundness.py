"""Kernels trust every offset, but `Array.validate()` looks only at the first and the last."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._interop.arrow import buffers

_MALFORMED = (
    "a column is malformed: its offsets decrease, or lie outside its values; "
    "validate(full=True) shows where"
)
_MANY_CHUNKS, _WEIGHED_CHUNKS = 100, 16
_LIGHT_CHUNK_BYTES = 1 << 16


def check_offsets(column: pa.ChunkedArray) -> None:
    if buffers.is_flat(column.type) and not buffers.has_offsets(column.type):
        return
    is_splintered = _is_splintered(column)
    if is_splintered and buffers.has_offsets(column.type):
        column = buffers.chunked(buffers.contiguous(column))
    elif is_splintered:
        # One call checks them all. It also refuses what is no fault here, such as invalid UTF-8.
        with contextlib.suppress(pa.ArrowInvalid):
            column.validate(full=True)
            return
    found = [pair for chunk in column.chunks for pair in _offsets_in(chunk)]
    if len(found) > 1 and not buffers.has_offsets(column.type):  # Batches share their dictionary.
        found = list({(it.ctypes.data, len(it), size): (it, size) for it, size in found}.values())
    for offsets, size in found:
        if offsets[0] < 0 or offsets[-1] > size or np.count_nonzero(offsets[1:] < offsets[:-1]):
            raise ValueError(_MALFORMED)


def check_rows(array: pa.Array, rows: NDArray[Any]) -> None:
    """Check the offsets of these rows alone, if they are strings."""
    if not buffers.has_offsets(array.type):
        check_offsets(buffers.chunked(array))
    elif len(rows):
        offsets = buffers.offsets_of(array)
        starts, stops = offsets[:-1][rows], offsets[1:][rows]
        if ((starts < 0) | (stops < starts) | (stops > _data_size(array))).any():
            raise ValueError(_MALFORMED)


def check_lone_rows(rows: list[pa.Array]) -> None:
    """An array of one string has only a first offset and a last."""
    try:
        pa.chunked_array(rows).validate()
    except pa.ArrowInvalid:
        raise ValueError(_MALFORMED) from None


def _is_splintered(column: pa.ChunkedArray) -> bool:
    """Whether the chunks are so many and so light that a call for each would outlast the check."""
    if column.num_chunks <= _MANY_CHUNKS:
        return False
    sample = map(column.chunk, range(0, column.num_chunks, column.num_chunks // _WEIGHED_CHUNKS))
    # Arrow joins a slice's own strings, but validates its whole children and dictionary.
    is_joined = buffers.has_offsets(column.type)
    sizes = (it.nbytes if is_joined else it.get_total_buffer_size() for it in sample)
    return max(sizes) <= _LIGHT_CHUNK_BYTES


def _offsets_in(array: pa.Array) -> Iterator[tuple[NDArray[Any], int]]:
    """Each array of offsets, at any depth, with the size of what it points into."""
    if buffers.has_offsets(array.type):
        if len(array):
            yield buffers.offsets_of(array), _data_size(array)
        return
    if isinstance(array, (pa.ListArray, pa.LargeListArray)) and len(array):
        yield (offsets := buffers.offsets_of(array)), len(array.values)
        inner = [array.values[int(offsets[0]) : int(offsets[-1])]]  # A slice has its parent's.
    elif isinstance(array, pa.FixedSizeListArray):
        size = array.type.list_size
        inner = [array.values.slice(array.offset * size, len(array) * size)]
    elif isinstance(array, (pa.StructArray, pa.UnionArray)):
        inner = [array.field(number) for number in range(array.type.num_fields)]
    else:
        inner = [getattr(array, name, None) for name in ("storage", "dictionary", "values")]
    for child in inner:
        if child is not None:
            yield from _offsets_in(child)


def _data_size(strings: pa.Array) -> int:
    data = strings.buffers()[2]
    return 0 if data is None else data.size
