"""Take rows from lists, structs, maps, unions and runs, by taking from their children.

Arrow's own kernel refuses children such as views, and must first join the chunks, which fails
past 2 GiB and for some dictionaries.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from strcol._interop.arrow import buffers, number_lists

Positions: TypeAlias = NDArray[np.int64]
TakeChild: TypeAlias = Callable[[pa.ChunkedArray, Positions], pa.Array]


def take(column: pa.ChunkedArray, positions: Positions, take_child: TakeChild) -> pa.Array:
    """Take rows into one array. Raises OverflowError if its offsets cannot span them."""
    kind = column.type
    if pa.types.is_run_end_encoded(kind):
        return _take_runs(column, positions, take_child)
    if pa.types.is_union(kind):
        return _take_union(column, positions, take_child)

    valid = None
    if column.null_count:
        valid = buffers.valid_flags_across(column)[positions]
    layout: list[NDArray[Any]] = []
    if pa.types.is_struct(kind):
        children = [take_child(field, positions) for field in _fields(column)]
    elif pa.types.is_fixed_size_list(kind):
        children = [_take_vectors(column, positions, take_child)]
    else:
        layout, elements = _take_ranges(column, positions, valid, take_child)
        children = [elements]
    validity = None if valid is None else buffers.bitmap(valid)
    parts = [validity, *map(pa.py_buffer, layout)]
    return pa.Array.from_buffers(kind, len(positions), parts, children=children)


def find_runs(column: pa.ChunkedArray, positions: Positions) -> tuple[pa.ChunkedArray, Positions]:
    """Return the values of a run-end encoded column, and the one that each position holds."""
    kind = column.type
    ends, values, start = [np.empty(0, np.int64)], [], 0
    for chunk in column.chunks:
        span = chunk.find_physical_offset(), chunk.find_physical_length()
        own = buffers.values_of(chunk.run_ends.slice(*span), buffers.numpy_dtype(kind.run_end_type))
        ends.append(start + np.minimum(own.astype(np.int64) - chunk.offset, len(chunk)))
        values.append(chunk.values.slice(*span))
        start += len(chunk)
    runs = np.searchsorted(np.concatenate(ends), positions, side="right")
    return pa.chunked_array(values, kind.value_type), runs


def owners_of(starts: Positions, positions: Positions) -> NDArray[np.integer]:
    """The chunk of each position, in the narrowest type. `starts` ends with the last one's stop."""
    narrow = np.min_scalar_type(len(starts))
    if not buffers.repays_joining(starts[-1], len(positions)):
        return (starts.searchsorted(positions, side="right") - 1).astype(narrow)
    # A search mispredicts its branches, and a table of every row has none.
    return np.arange(len(starts) - 1, dtype=narrow).repeat(np.diff(starts)).take(positions)


def _take_runs(column: pa.ChunkedArray, positions: Positions, take_child: TakeChild) -> pa.Array:
    values, runs = find_runs(column, positions)
    lasts = np.flatnonzero(np.diff(runs, append=-1))
    ends = _narrow(lasts + 1, buffers.numpy_dtype(column.type.run_end_type))
    children = [buffers.from_numpy(ends), take_child(values, runs[lasts])]
    return pa.Array.from_buffers(column.type, len(positions), [None], 0, children=children)


def _take_union(column: pa.ChunkedArray, positions: Positions, take_child: TakeChild) -> pa.Array:
    kind = column.type
    codes = np.concatenate([_row_buffer(chunk, 1, np.int8) for chunk in column.chunks])[positions]
    if kind.mode == "sparse":
        parts = [None, pa.py_buffer(codes)]
        children = [take_child(field, positions) for field in _fields(column)]
    else:
        old = np.concatenate([_row_buffer(chunk, 2, np.int32) for chunk in column.chunks])
        owners = owners_of(_starts(column.chunks), positions)
        new = np.empty(len(positions), np.int32)
        parts, children = [None, pa.py_buffer(codes), pa.py_buffer(new)], []
        for code, field in zip(kind.type_codes, _fields(column), strict=True):
            rows = np.flatnonzero(codes == code)
            new[rows] = np.arange(len(rows))
            elements = _starts(field.chunks)[owners[rows]] + old[positions[rows]]
            children.append(take_child(field, elements))
    return pa.Array.from_buffers(kind, len(positions), parts, 0, children=children)


def _take_vectors(column: pa.ChunkedArray, positions: Positions, take_child: TakeChild) -> pa.Array:
    """Return the elements of the selected lists, which are all of one size."""
    size = column.type.list_size
    if number_lists.suit(column, count := len(positions) * size):
        return _take_numbers(column, positions, count, take_child)
    values = [chunk.values.slice(chunk.offset * size, len(chunk) * size) for chunk in column.chunks]
    elements = (positions[:, None] * size + np.arange(size)).ravel()
    return take_child(pa.chunked_array(values), elements)


def _take_ranges(
    column: pa.ChunkedArray,
    positions: Positions,
    valid: NDArray[np.bool_] | None,
    take_child: TakeChild,
) -> tuple[list[NDArray[Any]], pa.Array]:
    """Return the offsets (and sizes, for views) of the selected lists, and their elements."""
    kind, chunks = column.type, column.chunks
    is_view = pa.types.is_list_view(kind) or pa.types.is_large_list_view(kind)
    is_large = pa.types.is_large_list(kind) or pa.types.is_large_list_view(kind)
    dtype = np.int64 if is_large else np.int32

    def select(number: int, shift: int = 0) -> NDArray[Any]:
        parts = [_row_buffer(chunk, number, dtype, shift) for chunk in chunks]
        return (parts[0] if len(parts) == 1 else np.concatenate(parts)).take(positions)

    firsts = select(1)
    sizes = select(2) if is_view else select(1, shift=1) - firsts
    if valid is not None:
        sizes *= valid
    offsets = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
    layout = [_narrow(offsets, dtype), sizes] if is_view else [_narrow(offsets, dtype)]
    if number_lists.suit(column, count := int(offsets[-1])):
        return layout, _take_numbers(column, positions, count, take_child)
    held = ((0, it.values) if is_view else _own_elements(it) for it in chunks)
    skipped, values = zip(*held, strict=True)
    owners = owners_of(_starts(chunks), positions) if chunks[1:] else 0
    firsts = firsts + (_starts(values)[:-1] - skipped).take(owners)
    elements = np.repeat(firsts - offsets[:-1], sizes)
    elements += np.arange(len(elements))
    return layout, take_child(pa.chunked_array(values), elements)


def _own_elements(lists: pa.Array) -> tuple[int, pa.Array]:
    """Where they start, and they alone. Each slice holds all, which must not be joined for each."""
    first, last = buffers.offsets_of(lists)[:: len(lists)].tolist() if len(lists) else (0, 0)
    return first, lists.values.slice(first, last - first)


def _take_numbers(
    column: pa.ChunkedArray, positions: Positions, count: int, take_child: TakeChild
) -> pa.Array:
    """Strings that were just taken lie end to end, so their bytes are the `count` elements."""
    data, validity = take_child(number_lists.as_strings(column), positions).buffers()[-1], None
    if number_lists.has_null_elements(column):
        validity = take_child(number_lists.validity_as_strings(column), positions).buffers()[-1]
    return pa.Array.from_buffers(column.type.value_type, count, [validity, data])


def _fields(column: pa.ChunkedArray) -> list[pa.ChunkedArray]:
    return [
        pa.chunked_array([chunk.field(number) for chunk in column.chunks])
        for number in range(column.type.num_fields)
    ]


def _starts(chunks: Iterable[pa.Array]) -> Positions:
    return np.cumsum([0, *map(len, chunks)])


def _row_buffer(array: pa.Array, number: int, dtype: DTypeLike, shift: int = 0) -> NDArray[Any]:
    """View one item a row of the buffer with this number, starting `shift` items late."""
    if len(array) == 0:
        return np.empty(0, dtype)
    first = array.offset + shift
    return np.frombuffer(array.buffers()[number], dtype, first + len(array))[first:]


def _narrow(increasing: Positions, dtype: DTypeLike) -> NDArray[Any]:
    narrowed = increasing.astype(dtype)
    if len(increasing) and narrowed[-1] != increasing[-1]:
        raise OverflowError(f"{increasing[-1]} does not fit {narrowed.dtype}")
    return narrowed
