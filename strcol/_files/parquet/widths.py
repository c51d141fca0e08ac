"""How wide the values of a column chunk are once decoded, where many rows may share one.

The file must read its coded columns as dictionaries.
"""

import itertools
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from strcol._files import cells, schemas
from strcol._files.parquet import footer
from strcol._interop.arrow import buffers

Widths: TypeAlias = NDArray[np.int64] | float  # of a row: for each block of rows, or for them all

_SAMPLES, _SAMPLED_ROWS, _UNEVEN = 64, 16, 4
_LISTED_BYTES, _SCANNED_BYTES = 32 << 20, 8 << 20
_WARY_ROWS = 256  # Pages left unread may hold more long values. Batches this short cost little.
_SCANNED_VALUE_BYTES = 64  # A code, and the arrays that weigh it.


def is_coded(chunk: pq.ColumnChunkMetaData) -> bool:
    return any(encoding.endswith("DICTIONARY") for encoding in chunk.encodings)


def has_prefixes(chunk: pq.ColumnChunkMetaData) -> bool:
    return "DELTA_BYTE_ARRAY" in chunk.encodings


def longest(file: pq.ParquetFile, number: int, leaf: int) -> int:
    """Of the values in its dictionary, or else a guess from its first, of which one may be odd."""
    if (column := footer.columns(file).column(leaf)).physical_type == "FIXED_LEN_BYTE_ARRAY":
        return column.length
    if (listed := _dictionary(file, number, leaf)) is not None:
        return int(cells.sizes(buffers.chunked(listed)).max(initial=0))
    sizes = np.zeros(2, np.int64)
    for values in itertools.islice(_values(file, number, leaf, _SAMPLED_ROWS), _SAMPLES):
        sizes = np.sort(np.append(sizes, cells.sizes(buffers.chunked(values))))
        if sizes[-1] < _UNEVEN * sizes.mean() or sizes.sum() > _SCANNED_BYTES:
            break
    return int(min(sizes[-2], _UNEVEN * sizes[:-1].mean()))


def measured(file: pq.ParquetFile, number: int, leaf: int, block: int, room: int) -> Widths | None:
    """The width of a row in each `block` of them, read from their codes. None if that is too dear.

    Each batch comes with a copy of the dictionary, to which pyarrow adds the values of the plain
    pages that follow it. In a large chunk those are left unread.
    """
    group = file.metadata.row_group(number)
    chunk, listed = group.column(leaf), _dictionary(file, number, leaf)
    if listed is None or listed.nbytes > _LISTED_BYTES:
        return None
    is_large = chunk.total_uncompressed_size > _LISTED_BYTES
    lengths = cells.sizes(buffers.chunked(listed))
    if is_large and np.median(lengths) * block > _UNEVEN * room:
        return None  # Its values are wide and its rows are not, so they may lie in one stretch.
    widths = np.full(-(-group.num_rows // block), min(lengths.max(initial=0), room // _WARY_ROWS))
    scanned = chunk.total_uncompressed_size + _SCANNED_VALUE_BYTES * chunk.num_values
    step, first = block * (1 + group.num_rows * _SCANNED_BYTES // scanned // block), 0
    for batch in file.reader.iter_batches(step, [number], [leaf]):
        for sizes in np.split(_of_rows(batch.column(0)), range(block, len(batch), block)):
            widths[first], first = _densest(sizes, block, room), first + 1
        if is_large and len(next(schemas.values_in(batch.column(0))).dictionary) > len(listed):
            break
    return widths


def _of_rows(array: pa.Array) -> NDArray[np.int64]:
    """The bytes of each row of a column with one leaf."""
    array = getattr(array, "storage", array)
    if not array.type.num_fields:
        return cells.sizes(buffers.chunked(array))
    if pa.types.is_struct(array.type):
        return _of_rows(array.field(0))
    rows = buffers.values_of(pc.list_parent_indices(array), np.int64)
    return np.bincount(rows, _of_rows(array.flatten()), len(array)).astype(np.int64)


def _dictionary(file: pq.ParquetFile, number: int, leaf: int) -> pa.Array | None:
    """It comes whole with the first value, which may follow many empty lists."""
    if not is_coded(file.metadata.row_group(number).column(leaf)):
        return None
    for count, values in enumerate(_values(file, number, leaf, 1), start=1):
        if len(values):
            return getattr(values, "dictionary", None)
        file.reader.set_batch_size(count * _SAMPLED_ROWS)
    return None


def _values(file: pq.ParquetFile, number: int, leaf: int, rows: int) -> Iterator[pa.Array]:
    for batch in file.reader.iter_batches(rows, [number], [leaf]):
        yield next(schemas.values_in(batch.column(0)))


def _densest(sizes: NDArray[np.int64], most: int, room: int) -> int:
    """A width at which batches of up to `most` rows fit, but for the widest row of all."""
    ends, widest, count = np.append(0, sizes.cumsum()), int(sizes.max(initial=0)), most
    while count > 1:
        fullest = int(np.max(ends[count:] - ends[:-count], initial=ends[:count][-1])) - widest
        if fullest <= room:
            return fullest // most if count == most else min(widest, room // count)
        count //= 2
    return widest
