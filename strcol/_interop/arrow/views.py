"""Take strings through Arrow's 16-byte views, which hold a short string or locate a long one.

Arrow's own `take` waits on memory twice for each row, for its offset and then its bytes, and uses
one thread. Moving views, and then copying the bytes that they name, lets the waits overlap.
"""

import functools
import itertools
from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.strings import INT32_MAX
from strcol._core.threads import blocks_of, parallel_map, threads_for
from strcol._interop.arrow import buffers, layouts, nullable


def fit(column: pa.ChunkedArray) -> bool:
    """Whether views can locate these strings: they have 31 bits for that, in each chunk."""
    return all(buffers.offsets_of(it)[-1] <= INT32_MAX for it in column.chunks if len(it))


def of(column: pa.ChunkedArray) -> pa.Array:
    """Views of a column of strings. They join without a copy of their bytes."""
    chunks = [layouts.rebased(it).cast(pa.binary_view()) for it in column.chunks]
    return buffers.contiguous(pa.chunked_array(chunks))


def are_dear_to_join(column: pa.ChunkedArray) -> bool:
    """Each slice of an array lists all its buffers, and a join lists them once for each slice."""
    if column.num_chunks == 1:
        return False
    listed = len(column.chunk(column.num_chunks // 2).buffers()[3:]) * column.num_chunks
    return listed * tuning.ARROW_ROWS_PER_VIEWED_BUFFER > len(column)


def lengths(views: pa.Array) -> NDArray[np.int32]:
    """A view starts with its length. Under a null, that is arbitrary."""
    return buffers.values_of(views, "V16").view(np.int32)[::4]


def take_compact(views: pa.Array, indices: pa.Array) -> pa.Array:
    """Take views, and copy their bytes too, so that the source can be freed."""
    kind, move = views.type, _mover(views)

    def copy(span: slice) -> list[pa.Array]:
        moved = _as_views(move(indices[span]), views.buffers()[2:], kind)
        return layouts.cast_strings(moved.cast(buffers.large_type(kind)), kind).chunks

    pieces = parallel_map(copy, blocks_of(len(indices)), threads_for(len(indices), pa.cpu_count()))
    return buffers.contiguous(pa.chunked_array(itertools.chain(*pieces), kind))


def take(views: pa.Array, indices: pa.Array, kind: pa.DataType) -> pa.Array:
    """Copy rows to an array of `kind`, which has offsets. Raises OverflowError if they overflow."""
    if len(indices) == 0:
        return pa.nulls(0, kind)
    spans, threads = blocks_of(len(indices)), threads_for(len(indices), pa.cpu_count())
    blocks = parallel_map(_mover(views), [indices[span] for span in spans], threads)
    data = views.buffers()[2:]
    del views  # The caller may have made them only for this.

    bases = list(itertools.accumulate(map(_total_bytes, blocks), initial=0))
    is_narrow = buffers.has_narrow_offsets(kind)
    if is_narrow and bases[-1] >= INT32_MAX:
        raise OverflowError(f"the selected strings do not fit one {kind} array")
    offsets = buffers.empty(len(indices) + 1, np.int32 if is_narrow else np.int64)
    copied = buffers.empty(bases[-1], np.uint8)
    offsets[0] = 0

    def copy(number: int) -> None:
        block, base = blocks[number], bases[number]
        moved = _as_views(block, data, pa.binary_view())
        piece = buffers.to_strings(moved.cast(pa.binary() if is_narrow else pa.large_binary()))
        np.add(piece.offsets[1:], base, out=offsets[1:][spans[number]])
        copied[base : bases[number + 1]] = piece.data[: piece.offsets[-1]]

    parallel_map(copy, range(len(blocks)), threads)
    has_nulls = any(it.null_count for it in blocks)
    valid = pa.concat_arrays([it.is_valid() for it in blocks]).buffers()[1] if has_nulls else None
    return pa.Array.from_buffers(kind, len(indices), [valid, *map(pa.py_buffer, (offsets, copied))])


def _mover(views: pa.Array) -> Callable[[pa.Array], pa.Array]:
    """Arrow cannot take views, but it can take them as cells of 16 bytes."""
    cells = pa.Array.from_buffers(pa.binary(16), len(views), views.buffers()[:2], -1, views.offset)
    return functools.partial(nullable.take, cells)


def _as_views(cells: pa.Array, data: list[pa.Buffer], kind: pa.DataType) -> pa.Array:
    return pa.Array.from_buffers(kind, len(cells), [*cells.buffers(), *data])


def _total_bytes(cells: pa.Array) -> int:
    sizes = lengths(cells)
    return int((sizes * buffers.valid_flags(cells) if cells.null_count else sizes).sum())
