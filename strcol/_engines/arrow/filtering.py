"""Keep the rows where a mask is true, by Arrow's filter or by a take."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from strcol._core import tuning
from strcol._core.threads import parallel_map, split_range, threads_for
from strcol._interop import columns, vectors
from strcol._interop.arrow import buffers, dictionaries
from strcol._interop.arrow.take import take

Columns: TypeAlias = Sequence[pa.ChunkedArray]

_FILTER, _AND_NOT = pc.get_function("filter"), pc.get_function("and_not")


def filter_columns(held: Columns, mask: pa.BooleanArray) -> list[pa.ChunkedArray]:
    if not all(_can_filter(column.type) for column in held):
        return _take_kept(held, mask)
    kept, rare = mask.true_count, len(mask) * tuning.ARROW_FILTERED_SHARE
    if len(mask) - kept <= rare or (len(held) == 1 and kept <= rare) or _has_long_runs(mask):
        return _filter_each(held, mask)
    if not (chunked := [column for column in held if column.num_chunks > 1]):
        return _take_kept(held, mask)
    way = _filter_together if _suit_one_filter(chunked, mask) else _filter_each
    filtered = iter(way(chunked, mask))
    taken = iter(_take_kept([column for column in held if column.num_chunks <= 1], mask))
    return [next(filtered if column.num_chunks > 1 else taken) for column in held]


def _has_long_runs(mask: pa.BooleanArray) -> bool:
    """A filter copies each run of kept rows whole, where a take copies row by row."""
    runs = 1 + _AND_NOT.call([mask[1:], mask[:-1]]).true_count
    return mask.true_count >= runs * tuning.ARROW_FILTERED_RUN_ROWS


def _suit_one_filter(chunked: Columns, mask: pa.BooleanArray) -> bool:
    """It cuts every column wherever any has a cut, and loses categories: see `_filter`."""
    if any(pa.types.is_dictionary(column.type) for column in chunked):
        return False
    has_text = any(buffers.has_offsets(column.type) for column in chunked)
    most = len(mask) * (tuning.ARROW_KEPT_TOGETHER_SHARE if has_text else 1)
    if not chunked[0].num_chunks * tuning.ARROW_KEPT_CHUNK_ROWS < mask.true_count <= most:
        return False
    return len({tuple(map(len, column.chunks)) for column in chunked}) == 1


def _take_kept(held: Columns, mask: pa.BooleanArray) -> list[pa.ChunkedArray]:
    by_chunks = [_take_by_chunks(column, mask) for column in held]
    rest = [column for column, kept in zip(held, by_chunks, strict=True) if kept is None]
    taken = iter(columns.take(rest, vectors.host_positions(mask)) if rest else [])
    return [next(taken) if kept is None else kept for kept in by_chunks]


def _filter_together(held: Columns, mask: pa.BooleanArray) -> list[pa.ChunkedArray]:
    """Given a table, Arrow reads the mask once for all the columns, and takes from each chunk."""
    table, threads = pa.Table.from_arrays(held, [""] * len(held)), _threads(held, mask)
    spans = [slice(*span) for span in split_range(len(mask), threads)]
    parts = parallel_map(lambda rows: _FILTER.call([table[rows], mask[rows]]), spans, threads)
    return pa.concat_tables(parts).columns


def _filter_each(held: Columns, mask: pa.BooleanArray) -> list[pa.ChunkedArray]:
    return parallel_map(lambda column: _filter(column, mask), held, _threads(held, mask))


def _threads(held: Columns, mask: pa.BooleanArray) -> int:
    return threads_for(len(mask) * len(held), pa.cpu_count())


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


def _take_by_chunks(column: pa.ChunkedArray, mask: pa.BooleanArray) -> pa.ChunkedArray | None:
    """Spare a large nested column from being joined. None for any other."""
    if column.num_chunks < 2 or not column.type.num_fields or buffers.has_short_chunks(column):
        return None
    leaves = _leaves(column.type)
    if any(isinstance(it, (pa.DictionaryType, pa.BaseExtensionType)) for it in leaves):
        return None  # Dictionaries are merged only if their chunks are taken together.
    leaf_bytes = column.get_total_buffer_size() // (column.num_chunks * len(leaves))
    if leaf_bytes * mask.true_count <= tuning.ARROW_KEPT_CHUNK_BYTES * len(mask):
        return None

    def keep(part: tuple[pa.Array, pa.BooleanArray]) -> list[pa.Array]:
        return take(buffers.chunked(part[0]), vectors.host_positions(part[1])).chunks

    kept = parallel_map(keep, list(_beside_masks(column, mask)), pa.cpu_count())
    return pa.chunked_array(itertools.chain(*kept), column.type)


def _leaves(kind: pa.DataType) -> list[pa.DataType]:
    fields = map(kind.field, range(kind.num_fields))
    return [leaf for field in fields for leaf in _leaves(field.type)] or [kind]


def _beside_masks(
    column: pa.ChunkedArray, mask: pa.BooleanArray
) -> Iterator[tuple[pa.Array, pa.BooleanArray]]:
    chunks = column.chunks
    for chunk, stop in zip(chunks, itertools.accumulate(map(len, chunks)), strict=True):
        yield chunk, mask.slice(stop - len(chunk), len(chunk))


def _can_filter(kind: pa.DataType) -> bool:
    """Whether Arrow's own filter is sound on this type, and leaves nothing of the other rows."""
    if buffers.is_narrow_decimal(kind):  # pyarrow 19 has no kernel for these.
        return False
    return buffers.is_flat(kind.value_type if pa.types.is_dictionary(kind) else kind)
