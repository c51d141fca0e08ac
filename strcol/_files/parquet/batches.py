"""How many rows of a Parquet row group to decode at once, for memory to stay bounded."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from strcol._files import cells, schemas
from strcol._files.model import Source
from strcol._files.parquet import footer
from strcol._interop.arrow import buffers

_LEAST_ROW_BYTES = 256  # Sizes are averages, so this leaves room for a stretch of wide rows.
VALUE_BYTES = 12  # A number or an offset, and the two levels that place it in its row.
LEAST_COLUMN_BYTES = 32 << 10  # Each column of a batch costs a call.
_FAIR_ROWS = 1024  # In shorter batches, the cost of each batch starts to show.
_FIRST_ROWS = 16
_MEASURED_BYTES = 32 << 20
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
            is_small = chunks[leaf].total_uncompressed_size <= _MEASURED_BYTES
            if is_small and not _has_prefixes(chunks[leaf]):
                # One long value among many short ones must not make every batch short.
                fullest = _fullest_batch(as_codes, number, leaf, most)
                if fullest is not None and fullest <= batch_bytes:
                    widths[leaf] = fullest // most
    return max(1, min(most, fitting(widths)))


def _is_coded(chunk: pq.ColumnChunkMetaData) -> bool:
    return any(encoding.endswith("DICTIONARY") for encoding in chunk.encodings)


def _has_prefixes(chunk: pq.ColumnChunkMetaData) -> bool:
    return "DELTA_BYTE_ARRAY" in chunk.encodings


def _longest(file: pq.ParquetFile, number: int, leaf: int) -> int:
    """The size of the longest value in a column's dictionary, or else among its first values."""
    chunk = file.metadata.row_group(number).column(leaf)
    if chunk.physical_type == "FIXED_LEN_BYTE_ARRAY":
        return footer.columns(file).column(leaf).length
    for batch in file.reader.iter_batches(1 if _is_coded(chunk) else _FIRST_ROWS, [number], [leaf]):
        listed = (getattr(it, "dictionary", it) for it in schemas.values_in(batch.column(0)))
        return max(int(cells.sizes(buffers.chunked(it)).max(initial=0)) for it in listed)
    return 0


def _fullest_batch(file: pq.ParquetFile, number: int, leaf: int, rows: int) -> int | None:
    """The most bytes that `rows` neighbouring rows hold, read from their codes. None if nested."""
    column = file.reader.read_row_group(number, [leaf]).column(0)
    if not pa.types.is_dictionary(column.type):
        return None
    ends = np.append(0, cells.sizes(column).cumsum())
    return int(np.max(ends[rows:] - ends[:-rows], initial=ends[:rows][-1]))
