"""Take rows from an Arrow column of any type and any size."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol import _tuning
from strcol._arrow import buffers, dictionaries
from strcol._native.strings import INT32_MAX
from strcol._threads import parallel_map

# Joining chunks copies every row, which pays only when at least this share of them is taken.
_JOIN_SHARE = 1 / 16
_UNCHECKED = pc.TakeOptions(boundscheck=False)


def take_columns(
    columns: Sequence[pa.ChunkedArray], positions: NDArray[np.int64]
) -> list[pa.ChunkedArray]:
    """Take the same rows, known to be in range, from each column."""
    threads = pa.cpu_count() if len(positions) >= _tuning.CPU_ROWS_PER_THREAD else 1
    return parallel_map(lambda column: take(column, positions), columns, threads)


def take(column: pa.ChunkedArray, positions: NDArray[np.int64]) -> pa.ChunkedArray:
    """Take rows that are known to be in range. The result has one chunk unless it overflows."""
    kind = column.type
    if len(positions) == 0 and column.num_chunks == 0:
        return column
    if isinstance(kind, pa.BaseExtensionType):
        chunks = take(storage_of(column), positions).chunks
        return pa.chunked_array([pa.ExtensionArray.from_storage(kind, c) for c in chunks], kind)
    if buffers.is_view(kind):
        return _take_views(buffers.contiguous(column), positions)
    if column.num_chunks > 1 and len(positions) >= len(column) * _JOIN_SHARE:
        column = _join_if_possible(column)
    return pa.chunked_array(_take_in_pieces(column, positions), kind)


def storage_of(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)


def decode_runs(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Expand a run-end encoded column. Arrow's own kernel covers only some value types."""
    decoded = [_run_values(chunk, np.arange(len(chunk))) for chunk in column.chunks]
    return pa.chunked_array([c for part in decoded for c in part.chunks], column.type.value_type)


def _take_in_pieces(column: pa.ChunkedArray, positions: NDArray[np.int64]) -> list[pa.Array]:
    """Halve the selection until each piece fits the column's offsets, codes or run ends."""
    try:
        if column.num_chunks == 1:
            return [_take_array(column.chunk(0), positions)]
        return [_take_across_chunks(column, positions)]
    except (pa.ArrowInvalid, pa.ArrowCapacityError, OverflowError):
        if len(positions) <= 1:
            raise
    halves = np.array_split(positions, 2)
    return [piece for half in halves for piece in _take_in_pieces(column, half)]


def _take_across_chunks(column: pa.ChunkedArray, positions: NDArray[np.int64]) -> pa.Array:
    """Take from each chunk, then restore the order, so that only selected rows are copied."""
    chunks = column.chunks
    starts = np.cumsum([0, *map(len, chunks)])
    owners = np.searchsorted(starts, positions, side="right") - 1
    by_chunk = np.argsort(owners.astype(np.min_scalar_type(len(chunks))), kind="stable")
    groups = np.split(positions[by_chunk], np.cumsum(np.bincount(owners))[:-1])
    pieces = [
        _take_array(chunk, group - start)
        for chunk, start, group in zip(chunks, starts, groups, strict=False)
        if len(group) or len(positions) == 0
    ]
    places = np.empty_like(by_chunk)
    places[by_chunk] = np.arange(len(positions))
    return _take_array(_join(pa.chunked_array(pieces)), places)


def _take_array(array: pa.Array, positions: NDArray[np.int64]) -> pa.Array:
    if pa.types.is_run_end_encoded(array.type):
        return _take_runs(array, positions)
    try:
        return pc.call_function("array_take", [array, buffers.from_numpy(positions)], _UNCHECKED)
    except pa.ArrowNotImplementedError:
        return _take_nested(array, positions)


def _take_views(array: pa.Array, positions: NDArray[np.int64]) -> pa.ChunkedArray:
    """Move the 16-byte views, then copy the bytes they name, so that the source can be freed."""
    validity, views, *data = array.buffers()
    as_cells = pa.Array.from_buffers(pa.binary(16), len(array), [validity, views], -1, array.offset)
    cells = _take_array(as_cells, positions)
    shared = pa.Array.from_buffers(array.type, len(cells), [*cells.buffers(), *data])
    return buffers.cast_strings(shared.cast(buffers.large_type(array.type)), array.type)


def _run_numbers(array: pa.Array, positions: NDArray[np.int64]) -> NDArray[np.int64]:
    ends = buffers.values_of(array.run_ends, buffers.numpy_dtype(array.run_ends.type))
    return np.searchsorted(ends, positions + array.offset, side="right")


def _run_values(array: pa.Array, positions: NDArray[np.int64]) -> pa.ChunkedArray:
    return take(buffers.chunked(array.values), _run_numbers(array, positions))


def _take_runs(array: pa.Array, positions: NDArray[np.int64]) -> pa.Array:
    lasts = np.flatnonzero(np.diff(_run_numbers(array, positions), append=-1))
    ends = buffers.from_numpy(lasts + 1).cast(array.type.run_end_type)
    values = _join(_run_values(array, positions[lasts]))
    return pa.RunEndEncodedArray.from_arrays(ends, values, array.type)


def _take_nested(array: pa.Array, positions: NDArray[np.int64]) -> pa.Array:
    """Take from a nested type with a child, such as a view, that Arrow has no kernel for."""
    kind = array.type
    if pa.types.is_struct(kind):
        children = [buffers.chunked(array.field(i)) for i in range(kind.num_fields)]
        fields = [_join(take(child, positions)) for child in children]
        nulls = _take_array(array.is_null(), positions)
        return pa.StructArray.from_arrays(fields, fields=list(kind), mask=nulls)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        # Let Arrow take a list of element numbers, and fetch the elements by those.
        numbers = buffers.from_numpy(np.arange(len(array.values)))
        of_numbers = (pa.list_ if pa.types.is_list(kind) else pa.large_list)(pa.int64())
        shape = pa.Array.from_buffers(
            of_numbers, len(array), array.buffers()[:2], -1, array.offset, [numbers]
        )
        taken = _take_array(shape, positions)
        elements = take(buffers.chunked(array.values), buffers.values_of(taken.values, np.int64))
        return pa.Array.from_buffers(
            kind, len(taken), taken.buffers()[:2], -1, 0, [_join(elements)]
        )
    # Slow, but right for every type.
    return pa.concat_arrays([array.slice(0, 0), *(array.slice(row, 1) for row in positions)])


def _join(column: pa.ChunkedArray) -> pa.Array:
    if column.num_chunks == 1:
        return column.chunk(0)
    if pa.types.is_dictionary(column.type) and not pa.types.is_nested(column.type.value_type):
        return dictionaries.join(column)
    return pa.concat_arrays(column.chunks)


def _join_if_possible(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type in (pa.string(), pa.binary()) and column.nbytes > INT32_MAX:
        return column
    try:
        return buffers.chunked(_join(column))
    except (pa.ArrowInvalid, pa.ArrowCapacityError, OverflowError):
        return column
