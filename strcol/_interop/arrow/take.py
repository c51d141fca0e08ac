"""Take rows from an Arrow column of any type and any size."""

import itertools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._core import sampling, tuning
from strcol._core.strings import INT32_MAX
from strcol._core.threads import parallel_map, split_range, threads_for
from strcol._interop.arrow import buffers, dictionaries, layouts, nested, nullable, soundness, views

# Arrow reports full offsets in either of the first two ways.
_OVERFLOW = (pa.ArrowInvalid, pa.ArrowCapacityError, OverflowError)


def take_columns(
    columns: Sequence[pa.ChunkedArray], indices: pa.Int64Array
) -> list[pa.ChunkedArray]:
    """Take the same rows, known to be in range, from each column."""
    if len(indices) < tuning.ARROW_THREADED_TAKE_ROWS:
        return [_take(column, indices) for column in columns]
    if len(columns) == 1:
        return [_take_in_parts(columns[0], indices)]
    # Views are moved on every thread. Each other column gets one.
    rest = [n for n, column in enumerate(columns) if not _suits_views(column, indices)]
    taken = parallel_map(lambda number: _take(columns[number], indices), rest, pa.cpu_count())
    done = dict(zip(rest, taken, strict=True))
    return [done[n] if n in done else _take(it, indices) for n, it in enumerate(columns)]


def take(column: pa.ChunkedArray, positions: NDArray[np.int64]) -> pa.ChunkedArray:
    """Take rows that are known to be in range. The result has one chunk unless it overflows."""
    return _take(column, buffers.from_numpy(positions))


def take_flat(array: pa.Array, indices: pa.Array) -> pa.Array:
    """From one array of a flat type, or of a dictionary, with no check of the bounds."""
    if isinstance(array, pa.DictionaryArray):
        # Given the values too, older pyarrow damages views that lie inside an extension type.
        return dictionaries.encoded(array.type, take_flat(array.indices, indices), array.dictionary)
    return check_taken(nullable.take(array, indices))


def check_taken(taken: pa.Array) -> pa.Array:
    """Raise as pyarrow 27 does if 32-bit offsets are full. Up to 25 at least, they wrap around."""
    if buffers.has_narrow_offsets(taken.type) and taken.buffers()[2].size >= INT32_MAX:
        raise pa.ArrowInvalid(f"the selected strings do not fit one {taken.type} array")
    return taken


def slices_rows(column: pa.ChunkedArray, taken: int) -> bool:
    """Whether a take from these flat chunks reads, and checks, each of its rows apart."""
    most = min(tuning.ARROW_SLICED_ROWS, tuning.ARROW_SLICES_PER_CHUNK * column.num_chunks)
    return 0 < taken <= most and not _is_worth_joining(column, taken)


def storage_of(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)


def decode_runs(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Expand a run-end encoded column. Arrow's own kernel covers only some value types."""
    values, runs = nested.find_runs(column, np.arange(len(column)))
    return take(values, runs)


def _take_in_parts(column: pa.ChunkedArray, indices: pa.Array) -> pa.ChunkedArray:
    threads = threads_for(2 * len(indices), pa.cpu_count())
    if threads == 1 or not _suits_parts(column, indices):
        return _take(column, indices)
    parts = [indices[start:stop] for start, stop in split_range(len(indices), threads)]
    taken = parallel_map(lambda part: _take(column, part).chunks, parts, threads)
    pieces = pa.chunked_array(itertools.chain(*taken))
    try:
        return buffers.chunked(buffers.join(pieces))
    except _OVERFLOW:
        return pieces


def _take(column: pa.ChunkedArray, indices: pa.Array) -> pa.ChunkedArray:
    """Halve the selection until each piece fits the column's offsets, codes or run ends."""
    if column.num_chunks == 0:
        return column
    try:
        return pa.chunked_array([_take_whole(column, indices)])
    except _OVERFLOW:
        if len(indices) <= 1:
            raise
    middle = len(indices) // 2
    halves = _take(column, indices[:middle]), _take(column, indices[middle:])
    return pa.chunked_array([chunk for half in halves for chunk in half.chunks])


def _take_whole(column: pa.ChunkedArray, indices: pa.Array) -> pa.Array:
    """Take rows into one array, or raise if it cannot hold them."""
    kind = column.type
    if buffers.is_view(kind):
        if views.are_dear_to_join(column):
            spelled = _take_whole(column.cast(buffers.large_type(kind)), indices)
            return buffers.contiguous(layouts.cast_strings(spelled, kind))
        return views.take_compact(buffers.contiguous(column), indices)
    if nullable.is_sparse(column, indices):
        return nullable.take_sparse(column.chunk(0), indices, _take_whole)
    if _suits_views(column, indices):
        return views.take(views.of(column), indices, kind)
    if buffers.is_flat(kind):
        if column.num_chunks == 1:
            return take_flat(column.chunk(0), indices)
        return _take_across_chunks(column, indices)
    if isinstance(kind, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(kind, _take_whole(storage_of(column), indices))
    if pa.types.is_dictionary(kind):
        return _take_codes(column, indices)
    return nested.take(column, buffers.values_of(indices, np.int64), _take_child)


def _suits_parts(column: pa.ChunkedArray, indices: pa.Array) -> bool:
    """Strings are taken on threads and joined, if that second copy is small or of few rows."""
    if column.num_chunks != 1 or not buffers.has_offsets(column.type):
        return False
    is_small = column.nbytes * len(indices) < tuning.ARROW_CACHED_BYTES * len(column)
    return is_small or not _takes_most(column, indices)


def _suits_views(column: pa.ChunkedArray, indices: pa.Array) -> bool:
    """Making views of every row pays if many are taken, and from all over the column."""
    if buffers.is_view(column.type):
        return True
    if not buffers.has_offsets(column.type) or nullable.is_sparse(column, indices):
        return False
    # Arrow first claims a string of average size for each index, even if the long ones are rare.
    repeats = len(indices) // max(1, len(column))
    if repeats > 1 and repeats * column.nbytes > tuning.ARROW_CLAIMED_BYTES:
        return views.fit(column)
    if len(indices) < tuning.ARROW_VIEWED_ROWS:
        return False
    if column.num_chunks == 1 and column.nbytes < tuning.ARROW_CACHED_BYTES:
        return False
    if not _takes_most(column, indices) or buffers.has_short_chunks(column):
        return False
    return sampling.are_scattered(buffers.values_of(indices, np.int64)) and views.fit(column)


def _takes_most(column: pa.ChunkedArray, indices: pa.Array) -> bool:
    return 2 * len(indices) >= len(column)


def _take_child(column: pa.ChunkedArray, positions: NDArray[np.int64]) -> pa.Array:
    return _take_whole(column, buffers.from_numpy(positions))


def _take_across_chunks(column: pa.ChunkedArray, indices: pa.Array) -> pa.Array:
    if _is_worth_joining(column, len(indices)):
        try:
            joined = buffers.join(column)
        except _OVERFLOW:
            return views.take(views.of(column), indices, column.type)
        return take_flat(joined, indices)
    if slices_rows(column, len(indices)):
        return _slice_each_row(column, indices)
    pieces, places = _take_from_each_chunk(column, indices)
    return take_flat(pa.concat_arrays(pieces), places)


def _slice_each_row(column: pa.ChunkedArray, indices: pa.Array) -> pa.Array:
    rows = [column.slice(it, 1).chunk(0) for it in buffers.values_of(indices, np.int64).tolist()]
    soundness.check_lone_rows(rows)
    null = pa.nulls(1, column.type)  # One of the column's own may have bytes under it.
    return pa.concat_arrays([null if row.null_count else row for row in rows])


def _is_worth_joining(column: pa.ChunkedArray, taken: int) -> bool:
    """Otherwise each chunk costs a call, and each taken row a search and two more copies."""
    rows_worth_joining = (
        tuning.ARROW_JOINED_ROWS_PER_INDEX * taken
        + tuning.ARROW_JOINED_ROWS_PER_CHUNK * column.num_chunks
    )
    spare, needless = rows_worth_joining - len(column), len(column) - 2 * taken
    if spare < 0 or needless <= 0:
        return spare >= 0
    middle = column.slice(len(column) // 2, tuning.SAMPLE_ROWS)
    width = middle.nbytes / len(middle) / tuning.ARROW_JOINED_ROW_BYTES
    return (width - 1) * needless <= spare


def _take_codes(column: pa.ChunkedArray, indices: pa.Array) -> pa.Array:
    chunks = column.chunks
    if len(chunks) == 1:
        return take_flat(chunks[0], indices)
    codes = pa.chunked_array([chunk.indices for chunk in chunks])
    if dictionaries.share_dictionary(chunks):
        taken = _take_across_chunks(codes, indices)
        return dictionaries.encoded(column.type, taken, chunks[0].dictionary)
    if _is_worth_joining(codes, len(indices)):
        joined, values = dictionaries.unify(column, take)
        return dictionaries.fitted(column.type, take_flat(joined, indices), values, take)
    pieces, places = _take_from_each_chunk(column, indices)
    return take_flat(dictionaries.join(pa.chunked_array(pieces), take), places)


def _take_from_each_chunk(
    column: pa.ChunkedArray, indices: pa.Array
) -> tuple[list[pa.Array], pa.Array]:
    """Return each chunk's selected rows, and where each index's row lies once they are joined."""
    chunks = column.chunks
    positions = buffers.values_of(indices, np.int64)
    starts = np.cumsum([0, *map(len, chunks)])
    owners = nested.owners_of(starts, positions)
    by_chunk = np.argsort(owners, kind="stable")
    within = buffers.from_numpy((positions - starts[owners])[by_chunk])
    counts = np.bincount(owners, minlength=len(chunks)).tolist()
    # A chunk with no selected row still has its categories to give.
    keeps_all = pa.types.is_dictionary(column.type) or len(indices) == 0
    pieces = [
        take_flat(chunk, within.slice(end - count, count))
        for chunk, count, end in zip(chunks, counts, itertools.accumulate(counts), strict=True)
        if count or keeps_all
    ]
    places = np.empty_like(by_chunk)
    places[by_chunk] = np.arange(len(positions))
    return pieces, buffers.from_numpy(places)
