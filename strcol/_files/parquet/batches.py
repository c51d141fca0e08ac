"""How many rows of a Parquet row group to decode at once, for memory to stay bounded."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from strcol._files import cells, schemas
from strcol._files.model import Source
from strcol._files.parquet import footer
from strcol._interop.arrow import buffers

_LEAST_ROW_BYTES = 256  # Sizes are averages, so this leaves room for a stretch of wide rows.
VALUE_BYTES = 12  # A number or an offset, and the two levels that place it in its row.
LEAST_COLUMN_BYTES = 32 << 10  # Each column of a batch costs a call.
_FAIR_ROWS = 1024  # In shorter batches, the cost of each batch starts to show.
_FIRST_ROWS = 16
_LISTED_BYTES, _SCANNED_BYTES = 32 << 20, 8 << 20
_SCANNED_VALUE_BYTES = 64  # A code, and the arrays that weigh it.
READ_BUFFER_BYTES = 1 << 16


def rows(
    source: Source,
    file: pq.ParquetFile,
    number: int,
    columns: Sequence[str],
    categories: Sequence[str],
    batch_bytes: int,
) -> int:
    """Those `columns` that are `categories` stay as codes."""
    group = file.metadata.row_group(number)
    names = {leaf.path: name for name in columns for leaf in source.leaves[name]}
    read = {n: it for n, it in enumerate(footer.chunks(file, number)) if it.path_in_schema in names}
    # Nulls and repeats are stored in next to nothing, but each has its place once it is decoded.
    places = VALUE_BYTES * sum(chunk.num_values for chunk in read.values())
    null_row = sum(cells.null_bytes(source.schema.field(name).type) for name in columns)
    places = max(places, group.num_rows * null_row)
    placed = group.num_rows * max(batch_bytes, LEAST_COLUMN_BYTES * len(read)) // max(1, places)
    stored = group.num_rows * batch_bytes // max(1, group.total_byte_size)
    most = max(1, min(placed, stored, group.num_rows, batch_bytes // _LEAST_ROW_BYTES))

    # A dictionary, or a shared prefix, stores a long value once, however many rows have it.
    chunks = {
        leaf: chunk
        for leaf, chunk in read.items()
        if names[chunk.path_in_schema] not in categories
        and chunk.physical_type.endswith("BYTE_ARRAY")
        and (_is_coded(chunk) or _has_prefixes(chunk))
    }

    def fitting(widths: dict[int, int]) -> int:
        decoded = sum(width * chunks[leaf].num_values for leaf, width in widths.items())
        return group.num_rows * batch_bytes // max(1, decoded)

    # Each bound on the width of a value is tighter than the one before, and dearer to find.
    widths = {leaf: chunk.total_uncompressed_size for leaf, chunk in chunks.items()}
    if fitting(widths) >= most:
        return most
    coded = [leaf for leaf, chunk in chunks.items() if _is_coded(chunk)]
    options = {"metadata": file.metadata, "pre_buffer": False, "buffer_size": READ_BUFFER_BYTES}
    with pq.ParquetFile(source.path, read_dictionary=coded, **options) as as_codes:
        widths = {leaf: _longest(as_codes, number, leaf) for leaf in chunks}
        for leaf in sorted(coded, key=widths.__getitem__, reverse=True):
            if fitting(widths) >= min(most, _FAIR_ROWS):
                break
            # One long value among many short ones must not make every batch short.
            if not _has_prefixes(chunks[leaf]):
                measured = _measured(as_codes, number, leaf, most, batch_bytes)
                widths[leaf] = widths[leaf] if measured is None else measured
    return max(1, min(most, fitting(widths)))


def _is_coded(chunk: pq.ColumnChunkMetaData) -> bool:
    return any(encoding.endswith("DICTIONARY") for encoding in chunk.encodings)


def _has_prefixes(chunk: pq.ColumnChunkMetaData) -> bool:
    return "DELTA_BYTE_ARRAY" in chunk.encodings


def _first_values(file: pq.ParquetFile, number: int, leaf: int) -> pa.Array:
    """If they are coded, they come with the whole dictionary."""
    chunk = file.metadata.row_group(number).column(leaf)
    for batch in file.reader.iter_batches(1 if _is_coded(chunk) else _FIRST_ROWS, [number], [leaf]):
        return next(schemas.values_in(batch.column(0)))
    return pa.nulls(0)


def _longest(file: pq.ParquetFile, number: int, leaf: int) -> int:
    """The size of the longest value in a column's dictionary, or else among its first values."""
    if (column := footer.columns(file).column(leaf)).physical_type == "FIXED_LEN_BYTE_ARRAY":
        return column.length
    first = _first_values(file, number, leaf)
    return int(cells.sizes(buffers.chunked(getattr(first, "dictionary", first))).max(initial=0))


def _measured(file: pq.ParquetFile, number: int, leaf: int, most: int, room: int) -> int | None:
    """What repeats add to each value of a batch of up to `most` rows, read from their codes.

    A value that is used once takes what it does in the file, as do those of the plain pages that
    follow a full dictionary. None if the dictionary is too large to come with each batch.
    """
    listed = getattr(_first_values(file, number, leaf), "dictionary", None)
    if listed is None or listed.nbytes > _LISTED_BYTES:
        return None
    group, width = file.metadata.row_group(number), 0
    chunk = group.column(leaf)
    scanned = chunk.total_uncompressed_size + _SCANNED_VALUE_BYTES * chunk.num_values
    step = max(most, group.num_rows * _SCANNED_BYTES // scanned)
    for batch in file.reader.iter_batches(step, [number], [leaf]):
        coded = next(schemas.values_in(batch.column(0)))
        codes = buffers.values_of(coded.indices, np.int32) * buffers.valid_flags(coded)
        sizes = cells.sizes(buffers.chunked(coded)) * (np.bincount(codes) > 1)[codes]
        width = max(width, _densest(sizes, most * chunk.num_values // group.num_rows, room))
        if len(coded.dictionary) > len(listed):  # pyarrow adds plain values to it.
            break
    return width


def _densest(sizes: NDArray[np.int64], most: int, room: int) -> int:
    """A width at which batches of up to `most` values fit, but for the longest value of all."""
    ends, longest, count = np.append(0, sizes.cumsum()), int(sizes.max(initial=0)), most
    while count > 1:
        fullest = int(np.max(ends[count:] - ends[:-count], initial=ends[:count][-1])) - longest
        if fullest <= room:
            return fullest // most if count == most else min(longest, room // count)
        count //= 2
    return longest
