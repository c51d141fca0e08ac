"""NumPy views of Arrow buffers, and the reverse.

pyarrow's own conversions import pandas, which takes longer than most sorts.
"""

import functools
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from strcol._core import tuning
from strcol._core.strings import Strings

_OFFSET_DTYPES = {
    pa.string().id: np.int32,
    pa.binary().id: np.int32,
    pa.large_string().id: np.int64,
    pa.large_binary().id: np.int64,
}
_ANY_OFFSET_DTYPES = _OFFSET_DTYPES | {
    pa.list_(pa.null()).id: np.int32,
    pa.map_(pa.int8(), pa.null()).id: np.int32,
    pa.large_list(pa.null()).id: np.int64,
}
_VIEWS = {pa.string_view().id, pa.binary_view().id}
_TEXT = {pa.string().id, pa.large_string().id, pa.string_view().id}
_NOT_FLAT = {
    *_VIEWS,
    pa.dictionary(pa.int8(), pa.string()).id,
    pa.struct([]).id,
    pa.sparse_union([]).id,
    pa.dense_union([]).id,
    pa.uuid().id,  # Every extension type has this id.
}
_arrow_type = functools.cache(pa.from_numpy_dtype)


def is_narrow_decimal(kind: pa.DataType) -> bool:
    """Several of Arrow's kernels lack these."""
    return pa.types.is_decimal(kind) and kind.bit_width < 128


def is_flat(kind: pa.DataType) -> bool:
    """Whether `kind` is a plain layout with no children, which all of Arrow's kernels can move."""
    return kind.id not in _NOT_FLAT and kind.num_fields == 0


def has_offsets(kind: pa.DataType) -> bool:
    """Whether `kind` is one of the four string and binary types laid out as offsets and bytes."""
    return kind.id in _OFFSET_DTYPES


def has_narrow_offsets(kind: pa.DataType) -> bool:
    return _OFFSET_DTYPES.get(kind.id) is np.int32


def is_text(kind: pa.DataType) -> bool:
    return kind.id in _TEXT


def is_view(kind: pa.DataType) -> bool:
    return kind.id in _VIEWS


def is_string(kind: pa.DataType) -> bool:
    return has_offsets(kind) or is_view(kind)


def large_type(kind: pa.DataType) -> pa.DataType:
    return pa.large_string() if is_text(kind) else pa.large_binary()


def as_binary(array: pa.Array) -> pa.Array:
    """View strings as bytes, which need not be valid UTF-8."""
    return array.view(pa.binary() if has_narrow_offsets(array.type) else pa.large_binary())


def chunked(array: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def contiguous(column: pa.ChunkedArray) -> pa.Array:
    """Join the chunks of a flat column, widening string offsets if the whole needs it."""
    if column.num_chunks == 1:
        return column.chunk(0)
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    try:
        return join(column)
    except pa.ArrowInvalid:  # Raised as the offsets overflow, before any bytes are copied.
        if not has_offsets(column.type):
            raise
    return pa.concat_arrays(column.cast(large_type(column.type)).chunks)


def join(column: pa.ChunkedArray) -> pa.Array:
    """Join the chunks of a flat column, or raise if one array cannot hold them."""
    if has_short_chunks(column):  # A table joins them with no Python object for each.
        column = pa.table([column], ["column"]).combine_chunks().column(0)
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def has_short_chunks(column: pa.ChunkedArray) -> bool:
    """Whether joining the chunks is quicker than a call from Python for each."""
    return column.num_chunks > 1 + len(column) // tuning.ARROW_JOINED_ROWS_PER_CHUNK


def repays_joining(rows: int, taken: int) -> bool:
    """Whether joining chunks of this many rows is quicker than finding each taken row's chunk."""
    return rows <= tuning.ARROW_JOINED_ROWS_PER_INDEX * taken


def empty(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Allocate from Arrow's pool, which reuses pages that NumPy would fault in afresh."""
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(dtype).itemsize), dtype)


def values_of(array: pa.Array, dtype: DTypeLike) -> NDArray[Any]:
    """View a fixed-width array's values. Those under a null are arbitrary."""
    if len(array) == 0:
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def numbers_of(array: pa.Array) -> NDArray[Any]:
    """`values_of` integers or floats, in their own type."""
    return values_of(array, numpy_dtype(array.type))


def offsets_of(array: pa.Array) -> NDArray[Any]:
    """View the `rows + 1` offsets of strings, lists or maps, of which there must be some."""
    count, dtype = array.offset + len(array) + 1, _ANY_OFFSET_DTYPES[array.type.id]
    return np.frombuffer(array.buffers()[1], dtype, count)[array.offset :]


def address(array: pa.Array) -> tuple[int, ...]:
    """Equal for two arrays, while both live, only if they are the same memory."""
    return array.offset, len(array), *(part.address if part else 0 for part in array.buffers())


def numpy_dtype(kind: pa.DataType) -> np.dtype[Any]:
    """The NumPy twin of an Arrow integer or floating-point type."""
    code = "f" if pa.types.is_floating(kind) else "i" if pa.types.is_signed_integer(kind) else "u"
    return np.dtype(f"{code}{kind.byte_width}")


def flags_of(array: pa.Array) -> NDArray[np.bool_]:
    """Unpack a boolean array that has no nulls."""
    return _unpack(_bytes_of(array.buffers()[1]), array.offset, len(array))


def valid_flags(array: pa.Array) -> NDArray[np.bool_]:
    """Whether each row of a flat array holds a value."""
    if array.null_count in (0, len(array)):
        return np.full(len(array), array.null_count == 0)
    return _unpack(_bytes_of(array.buffers()[0]), array.offset, len(array))


def valid_flags_across(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    """As `valid_flags`, for chunks of any type, which are not joined."""
    return flags_of(contiguous(column.is_valid()))


def _unpack(bits: NDArray[np.uint8], first: int, count: int) -> NDArray[np.bool_]:
    flags = np.unpackbits(bits[first // 8 :], count=first % 8 + count, bitorder="little")
    return flags[first % 8 :].view(np.bool_)


def are_valid(array: pa.Array, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each of these rows holds a value, in a flat array that has nulls."""
    if len(array) <= tuning.CPU_UNPACKED_BITS_PER_ROW * len(rows):
        return valid_flags(array).take(rows)
    bits = rows + array.offset
    found = _bytes_of(array.buffers()[0]).take(bits >> 3) >> (bits.astype(np.uint8) & 7)
    return (found & 1).view(np.bool_)


def bitmap(flags: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def from_numpy(values: NDArray[Any]) -> pa.Array:
    if values.dtype == np.bool_:
        return pa.Array.from_buffers(pa.bool_(), len(values), [None, bitmap(values)])
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(_arrow_type(values.dtype), len(values), [None, buffer], 0)


def from_bytes(values: Sequence[bytes]) -> pa.LargeBinaryArray:
    offsets = np.cumsum([0, *map(len, values)], dtype=np.int64)
    parts = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(values))]
    return pa.Array.from_buffers(pa.large_binary(), len(values), parts)


def validity_of(array: pa.Array) -> pa.Buffer | None:
    """Validity bits that start at bit 0, for a new array with the same nulls."""
    if array.null_count == 0:
        return None
    return bitmap(flags_of(array.is_valid()))


def with_nulls_of(array: pa.Array, kind: pa.DataType, *parts: Any) -> pa.Array:
    """An array of `kind`, from the buffers that follow its validity bits."""
    return pa.Array.from_buffers(kind, len(array), [validity_of(array), *map(pa.py_buffer, parts)])


def longest(column: pa.ChunkedArray) -> int:
    """The length in bytes of the longest string; 0 if there is none, or for numbers."""
    if not has_offsets(column.type):
        return 0
    return pc.max(pc.binary_length(column)).as_py() or 0


def as_writable(vector: NDArray[Any]) -> NDArray[Any]:
    """View a contiguous vector as `_bytes_of` does a buffer."""
    return vector if vector.flags.writeable else _bytes_of(pa.py_buffer(vector)).view(vector.dtype)


def _bytes_of(buffer: pa.Buffer | None) -> NDArray[np.uint8]:
    """View a buffer as writable, though nothing here writes to it.

    torch warns about read-only memory, and numba would compile every kernel twice for it.
    """
    if buffer is None or buffer.size == 0:
        return np.empty(0, np.uint8)
    view = {
        "data": (buffer.address, False),
        "shape": (buffer.size,),
        "typestr": "|u1",
        "version": 3,
    }
    return np.asarray(SimpleNamespace(owner=buffer, __array_interface__=view))


def to_strings(array: pa.Array) -> Strings[NDArray[Any]]:
    """Share the three buffers of a string or binary array. The bound is the buffer's size."""
    dtype = np.dtype(_OFFSET_DTYPES[array.type.id])
    if len(array) == 0:
        return Strings(np.zeros(1, dtype), np.empty(0, np.uint8), None, 0, 0)
    validity, offset_bytes, data = map(_bytes_of, array.buffers())
    first, stop = array.offset, array.offset + len(array) + 1
    offsets = offset_bytes[first * dtype.itemsize : stop * dtype.itemsize].view(dtype)
    if array.null_count == 0:
        return Strings(offsets, data, None, 0, len(data))
    return Strings(offsets, data, validity[first // 8 :], first % 8, len(data))


def own_bytes(array: pa.Array) -> Strings[NDArray[Any]]:
    """As `to_strings`, with the bytes of these rows alone, end to end, and offsets from zero."""
    strings = to_strings(array)
    first, last = strings.offsets[0], strings.offsets[-1]
    return strings._replace(offsets=strings.offsets - first, data=strings.data[first:last])


def valid_rows(strings: Strings[NDArray[Any]]) -> NDArray[np.bool_] | None:
    if strings.mask is None:
        return None
    return _unpack(strings.mask, strings.mask_offset, strings.rows)


def from_strings(strings: Strings[NDArray[Any]], *, text: bool) -> pa.Array:
    """Share three buffers with a new array, whose type follows the width of the offsets."""
    kind = pa.string() if text else pa.binary()
    if strings.offsets.dtype == np.int64:
        kind = large_type(kind)
    mask = strings.mask
    if strings.mask_offset and (valid := valid_rows(strings)) is not None:
        # Arrow has one offset for all buffers, so bits that start in mid-byte must move.
        mask = np.packbits(valid, bitorder="little")
    parts = (mask, strings.offsets, strings.data[: strings.offsets[-1]])
    buffers = [None if part is None else pa.py_buffer(part) for part in parts]
    return pa.Array.from_buffers(kind, strings.rows, buffers)
