"""Take from columns with nulls. Arrow's own take tests each row, and spends time on each null."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._core import sampling, tuning
from strcol._interop.arrow import buffers

_ARRAY_TAKE = pc.get_function("array_take")
_UNCHECKED = pc.TakeOptions(boundscheck=False)
_BIT_WIDTHS = (8, 16, 32, 64, 128)  # Such cells are cleared in a pass or two.


def take(array: pa.Array, indices: pa.Array) -> pa.Array:
    """Arrow's own kernel, without its check of the bounds, nor of the mask where that pays."""
    if len(indices) < tuning.ARROW_UNMASKED_TAKE_ROWS or not _suits_unmasking(array, indices):
        return _ARRAY_TAKE.call([array, indices], _UNCHECKED)
    is_valid = buffers.are_valid(array, buffers.numbers_of(indices))
    taken, width = take(_unmasked(array), indices), array.type.byte_width
    cells = buffers.values_of(taken, f"V{width}").view(f"u{min(width, 8)}")
    for words in cells.reshape(len(taken), -1).T:
        words *= is_valid  # What a mask hides must not reach a file.
    parts = [buffers.bitmap(is_valid), taken.buffers()[1]]
    return pa.Array.from_buffers(array.type, len(taken), parts)


def _suits_unmasking(array: pa.Array, indices: pa.Array) -> bool:
    most = tuning.ARROW_SPARSE_SHARE * len(array)
    if len(array) <= tuning.ARROW_MASKED_ROWS or not 0 < array.null_count <= most:
        return False
    kind = array.type
    is_fixed = pa.types.is_primitive(kind) or isinstance(kind, pa.FixedSizeBinaryType)
    if not (is_fixed and kind != pa.null() and kind.bit_width in _BIT_WIDTHS):
        return False
    are_rare = array.null_count < tuning.ARROW_RARE_NULLS_SHARE * len(array)
    return not are_rare or sampling.are_scattered(buffers.numbers_of(indices))


def look_up(numbers: pa.Array, codes: pa.Array) -> pa.Array:
    """As `numbers.take(codes)`. A null code reads the first number, and is then masked again."""
    are_mixed = tuning.ARROW_RARE_NULL_CODES_SHARE * len(codes) < codes.null_count < len(codes)
    if len(codes) < tuning.ARROW_UNMASKED_TAKE_ROWS or numbers.null_count or not are_mixed:
        return numbers.take(codes)
    is_valid = buffers.valid_flags(codes)
    found = numbers.take(buffers.from_numpy(buffers.numbers_of(codes) * is_valid))
    parts = [buffers.bitmap(is_valid), found.buffers()[1]]
    return pa.Array.from_buffers(numbers.type, len(codes), parts, codes.null_count)


def is_sparse(column: pa.ChunkedArray, indices: pa.Array) -> bool:
    return (
        len(indices) >= tuning.ARROW_UNMASKED_TAKE_ROWS
        and column.num_chunks == 1
        and buffers.has_offsets(column.type)
        and column.null_count > tuning.ARROW_SPARSE_SHARE * len(column)
    )


def take_sparse(
    array: pa.Array, indices: pa.Array, general: Callable[[pa.ChunkedArray, pa.Array], pa.Array]
) -> pa.Array:
    """Copy the values with the `general` take, and repeat an offset for each null between them."""
    rows = buffers.values_of(indices, np.int64)
    is_valid = buffers.are_valid(array, rows)
    if len(places := is_valid.nonzero()[0]) == 0:
        return pa.nulls(len(rows), array.type)
    values = general(buffers.chunked(_unmasked(array)), buffers.from_numpy(rows.take(places)))
    if len(values) == len(rows):
        return values
    offsets = buffers.offsets_of(values).repeat(np.diff(places, prepend=-1, append=len(rows)))
    parts = [buffers.bitmap(is_valid), pa.py_buffer(offsets), values.buffers()[2]]
    return pa.Array.from_buffers(array.type, len(rows), parts, len(rows) - len(places))


def _unmasked(array: pa.Array) -> pa.Array:
    parts = [None, *array.buffers()[1:]]
    return pa.Array.from_buffers(array.type, len(array), parts, 0, array.offset)
