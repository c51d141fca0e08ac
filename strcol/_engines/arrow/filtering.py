"""Keep the rows where a mask is true, and leave each column in its chunks."""

import itertools
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from strcol._core import tuning
from strcol._core.threads import parallel_map, threads_for
from strcol._interop import vectors
from strcol._interop.arrow import buffers, dictionaries
from strcol._interop.arrow.take import take

_FILTER = pc.get_function("filter")


def suits(held: Sequence[pa.ChunkedArray], mask: pa.BooleanArray) -> bool:
    """Whether this is quicker than a take, which joins the chunks first.

    Arrow's filter branches on each row of each column, so it is slow where the CPU cannot guess.
    """
    if others := [column for column in held if not _can_filter(column.type)]:
        return any(_keeps_much_of_each_chunk(column, mask) for column in others)
    kept, rare = mask.true_count, len(mask) * tuning.ARROW_FILTERED_SHARE
    is_predictable = len(mask) - kept <= rare or (len(held) == 1 and kept <= rare)
    return is_predictable or any(column.num_chunks != 1 for column in held)


def filter_columns(held: Sequence[pa.ChunkedArray], mask: pa.BooleanArray) -> list[pa.ChunkedArray]:
    def keep(column: pa.ChunkedArray) -> pa.ChunkedArray:
        return _filter(column, mask) if _can_filter(column.type) else _take_where(column, mask)

    return parallel_map(keep, held, threads_for(len(mask) * len(held), pa.cpu_count()))


def _filter(column: pa.ChunkedArray, mask: pa.BooleanArray) -> pa.ChunkedArray:
    kept = _FILTER.call([column, mask])
    if kept.num_chunks == column.num_chunks or not pa.types.is_dictionary(column.type):
        return kept
    # Arrow has dropped the chunks that keep no row, and their categories with them.
    chunks, kind = kept.chunks, column.type
    no_codes = pa.nulls(0, kind.index_type)
    for number, (chunk, flags) in enumerate(_beside_masks(column, mask)):
        if not flags.true_count:
            chunks.insert(number, dictionaries.encoded(kind, no_codes, chunk.dictionary))
    return pa.chunked_array(chunks, kind)


def _take_where(column: pa.ChunkedArray, mask: pa.BooleanArray) -> pa.ChunkedArray:
    if not _keeps_much_of_each_chunk(column, mask):
        return take(column, vectors.host_positions(mask))
    parts = _beside_masks(column, mask)
    taken = (take(buffers.chunked(it), vectors.host_positions(flags)) for it, flags in parts)
    return pa.chunked_array([chunk for each in taken for chunk in each.chunks], column.type)


def _beside_masks(
    column: pa.ChunkedArray, mask: pa.BooleanArray
) -> Iterator[tuple[pa.Array, pa.BooleanArray]]:
    chunks = column.chunks
    for chunk, stop in zip(chunks, itertools.accumulate(map(len, chunks)), strict=True):
        yield chunk, mask.slice(stop - len(chunk), len(chunk))


def _keeps_much_of_each_chunk(column: pa.ChunkedArray, mask: pa.BooleanArray) -> bool:
    """Views are left out, since joining those copies none of their bytes."""
    if column.num_chunks < 2 or buffers.is_view(column.type):
        return False
    size = column.get_total_buffer_size() // column.num_chunks
    return size * mask.true_count > tuning.ARROW_KEPT_CHUNK_BYTES * len(mask)


def _can_filter(kind: pa.DataType) -> bool:
    """Whether Arrow's own filter is sound on this type, and leaves nothing of the other rows."""
    if pa.types.is_decimal(kind) and kind.bit_width < 128:  # pyarrow 19 has no kernel for these.
        return False
    return buffers.is_flat(kind.value_type if pa.types.is_dictionary(kind) else kind)
