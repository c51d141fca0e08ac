"""Reduce any sortable Arrow column to plain bytes or plain numbers.

Every engine sorts what this returns, so they cannot disagree about a type.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core.threads import blocks_of
from strcol._interop.arrow import buffers, dictionaries, extensions, layouts, nullable, soundness
from strcol._interop.arrow.collation import collate
from strcol._interop.arrow.take import decode_runs, take

# Numbers that order and tie as these values do, none above their count.
Rank = Callable[[pa.Array], NDArray[Any]]


def rank_by_arrow(values: pa.Array) -> NDArray[Any]:
    return buffers.values_of(pc.rank(values, tiebreaker="dense"), np.int64)


def holds_strings(kind: pa.DataType) -> bool:
    """Whether a column of this type is a key by default."""
    if isinstance(kind, pa.BaseExtensionType):
        return holds_strings(kind.storage_type)
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return holds_strings(kind.value_type)
    return buffers.is_string(kind) or pa.types.is_fixed_size_binary(kind)


def declares_order(kind: pa.DataType) -> bool:
    """Whether a key of this type is ordered by a dictionary's list of values."""
    if isinstance(kind, pa.BaseExtensionType):
        return declares_order(kind.storage_type)
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return getattr(kind, "ordered", False) or declares_order(kind.value_type)
    return False


def chunks_declare_order(column: pa.ChunkedArray) -> bool:
    """Whether its chunks declare one order between them, which some of them alone may not."""
    return column.num_chunks > 1 and declares_order(column.type)


def plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Undo dictionaries, runs, views and extensions, which most of Arrow's kernels refuse."""
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        return plain(extensions.values_of(column))
    if pa.types.is_run_end_encoded(kind):
        return plain(decode_runs(column))
    if pa.types.is_dictionary(kind):
        return plain(dictionaries.decode(column, take))
    return layouts.with_offsets(column)


def comparable(
    column: pa.ChunkedArray, collation: str, *, rank: Rank | None = rank_by_arrow
) -> pa.ChunkedArray:
    """Return strings with offsets, integers or floats that order as `column` should.

    Categories are put in order by `rank`. With none, they may show only which rows are equal.
    Their keys, and those of decimals, compare only within one column.
    """
    kind = column.type
    if buffers.has_offsets(kind):
        return collate(column, collation)
    if pa.types.is_integer(kind):
        return column
    if buffers.is_view(kind) or pa.types.is_fixed_size_binary(kind):
        return collate(layouts.with_offsets(column), collation)
    if isinstance(kind, pa.BaseExtensionType):
        collation = "bytes" if extensions.is_code(kind) else collation
        return comparable(extensions.values_of(column), collation, rank=rank)
    if pa.types.is_run_end_encoded(kind):
        return comparable(decode_runs(column), collation, rank=rank)
    if pa.types.is_dictionary(kind):
        if dictionaries.outnumbers_rows(column) and not kind.ordered:
            return comparable(dictionaries.decode(column, take), collation)
        return _dictionary_ranks(column, collation, rank)
    if pa.types.is_boolean(kind) or pa.types.is_null(kind):
        return column.cast(pa.uint8())
    if pa.types.is_floating(kind):
        return buffers.chunked(_without_nans(buffers.contiguous(column)))
    if pa.types.is_decimal(kind):
        return buffers.chunked(_decimal_keys(buffers.contiguous(column)))
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        ticks = pa.int64() if kind.bit_width == 64 else pa.int32()
        return pa.chunked_array([chunk.view(ticks) for chunk in column.chunks], ticks)
    raise no_order(kind)


def no_order(kind: object) -> TypeError:
    return TypeError(
        f"its type, {kind}, has no order; a key holds strings, numbers, booleans or times"
    )


def _dictionary_ranks(
    column: pa.ChunkedArray, collation: str, rank: Rank | None
) -> pa.ChunkedArray:
    if column.num_chunks == 0:
        return pa.chunked_array([], pa.uint8())
    soundness.check_offsets(column)
    codes, values = dictionaries.unify(column, take)
    is_declared = column.type.ordered
    is_plain = pa.types.is_primitive(values.type) and not pa.types.is_interval(values.type)
    if is_declared and not (is_plain or holds_strings(values.type)):
        ranks: NDArray[Any] | None = np.arange(len(values))
    else:
        values = comparable(buffers.chunked(values), "bytes" if is_declared else collation)
        values = buffers.contiguous(values)
        ranks = _ranks(values, None if is_declared else rank)
    if ranks is None:
        return buffers.chunked(codes)
    narrow = ranks.astype(np.min_scalar_type(len(values)))
    listed = buffers.with_nulls_of(values, pa.from_numpy_dtype(narrow.dtype), narrow)
    return buffers.chunked(nullable.look_up(listed, codes))


def _ranks(values: pa.Array, rank: Rank | None) -> NDArray[Any] | None:
    """Of a dictionary's values, by `rank` or else by place. None if its codes serve as they are."""
    if not values.null_count and pc.less(values[:-1], values[1:]).false_count == 0:
        return None  # pandas lists categories in increasing order.
    if rank:
        return rank(values)
    # A dictionary may list a value twice. Its first place counts.
    hashed = pc.dictionary_encode(values)
    has_no_repeats = len(hashed.dictionary) == len(values)
    return None if has_no_repeats else buffers.values_of(hashed.indices, np.int32)


def _without_nans(array: pa.Array) -> pa.Array:
    """Turn NaN into null and -0.0 into 0.0, so that equal values have equal bits."""
    values = buffers.numbers_of(array)
    bits = values.view(f"i{values.itemsize}")
    has_negative_zero = bits.min(initial=0) == -(2 ** (8 * bits.itemsize - 1))
    if has_negative_zero or values.dtype == np.float16:  # Arrow cannot compare such narrow ones.
        with np.errstate(invalid="ignore"):
            values = np.add(values, 0, dtype=np.promote_types(values.dtype, np.float32))
    valid = values == values
    if array.null_count:
        valid &= buffers.valid_flags(array)
    parts = [buffers.bitmap(valid), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(array), parts)


def _decimal_keys(array: pa.Array) -> pa.Array:
    """Whatever their precision, the digits of most decimals fit one word."""
    width = array.type.byte_width
    word = min(width, 8)
    words = buffers.values_of(array, f"V{width}").view(f"i{word}").reshape(-1, width // word)
    lowest = buffers.empty(len(words), words.dtype)
    for block in blocks_of(len(words)):
        lowest[block] = words[block, 0]
        if any((higher != lowest[block] >> 63).any() for higher in words[block].T[1:]):
            return _decimal_bytes(array, words)
    return buffers.with_nulls_of(array, pa.from_numpy_dtype(lowest.dtype), lowest)


def _decimal_bytes(array: pa.Array, words: NDArray[np.int64]) -> pa.Array:
    width = array.type.byte_width
    big_endian = np.empty(words.shape, ">i8")
    for number, word in enumerate(words.T[::-1]):
        big_endian[:, number] = word
    data = big_endian.view(np.uint8).ravel()
    data[::width] ^= 0x80
    offsets = np.arange(0, len(data) + 1, width)
    return buffers.with_nulls_of(array, pa.large_binary(), offsets, data)
