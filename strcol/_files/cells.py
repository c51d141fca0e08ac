"""How many bytes cells take, where views, runs and categories store one value for many rows."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._files import schemas
from strcol._interop.arrow import buffers, keys, nested, views

_VIEW_BYTES, _OFFSET_BYTES = 16, 4
# Half of what Arrow was measured to keep for a chunk of a column: unlike values, it is not copied.
CHUNK_BYTES = 500


def size_of(table: pa.Table, beside: pa.Table | None = None) -> int:
    """The memory that `table` adds to that of `beside`, with which it may share dictionaries."""
    total = row_bits = 0
    for number, kind in enumerate(table.schema.types):
        if pa.types.is_primitive(kind):  # Asking its column is slower.
            row_bits += kind.bit_width + 1
        elif buffers.is_flat(kind):
            total += table.column(number).nbytes
        elif buffers.is_view(kind):  # Each row that is moved gets bytes of its own.
            total += _VIEW_BYTES * len(table) + int(sizes(table.column(number)).sum())
        else:
            total += sum(map(stored_bytes, table.column(number).chunks))
    return total + row_bits * len(table) // 8 - _counted_twice(table, beside)


def _counted_twice(table: pa.Table, beside: pa.Table | None) -> int:
    if not (listed := list(dictionaries_in(table))):
        return 0
    total, counted = 0, dictionary_addresses(beside)
    for dictionary in listed:
        total += stored_bytes(dictionary) if buffers.address(dictionary) in counted else 0
        counted.add(buffers.address(dictionary))
    return total


def stored_bytes(array: pa.Array) -> int:
    """`array.nbytes`. Before pyarrow 24 that refuses views, so their whole buffers count."""
    try:
        return array.nbytes
    except pa.ArrowTypeError:
        return array.get_total_buffer_size()


def null_bytes(kind: pa.DataType) -> int:
    """About what a null takes. In a list of fixed size, that is as much as any value."""
    kind = getattr(kind, "storage_type", kind)
    if pa.types.is_fixed_size_list(kind):
        return kind.list_size * null_bytes(kind.value_type)
    if pa.types.is_struct(kind):
        return sum(null_bytes(field.type) for field in kind)
    has_width = pa.types.is_primitive(kind) or isinstance(kind, pa.FixedSizeBinaryType)
    return kind.bit_width // 8 if has_width and not pa.types.is_null(kind) else _OFFSET_BYTES


def coded_in(table: pa.Table) -> Iterator[pa.DictionaryArray]:
    numbers = (n for n, kind in enumerate(table.schema.types) if not buffers.is_flat(kind))
    chunks = (chunk for number in numbers for chunk in table.column(number).chunks)
    arrays = (array for chunk in chunks for array in schemas.values_in(chunk))
    return (array for array in arrays if isinstance(array, pa.DictionaryArray))


def dictionaries_in(table: pa.Table) -> Iterator[pa.Array]:
    return (array.dictionary for array in coded_in(table))


def dictionary_addresses(table: pa.Table | None) -> set[tuple[int, ...]]:
    return set() if table is None else set(map(buffers.address, dictionaries_in(table)))


def sizes(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """Of each row, once spelled out. A null has none, and nor has a value that is not a string."""
    if not (column.num_chunks and keys.holds_strings(column.type)):
        return np.zeros(len(column), np.int64)
    return np.concatenate([_of_rows(chunk, np.arange(len(chunk))) for chunk in column.chunks])


def _of_rows(array: pa.Array, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    if isinstance(array, pa.ExtensionArray):
        return _of_rows(array.storage, rows)
    if isinstance(array, pa.RunEndEncodedArray):
        values, runs = nested.find_runs(buffers.chunked(array), rows)
        return _of_rows(values.chunk(0), runs)
    found = np.zeros(len(rows), np.int64)
    valid = buffers.are_valid(array, rows) if array.null_count else slice(None)
    if len(rows := rows[valid]) == 0:
        return found
    if isinstance(array, pa.DictionaryArray):
        codes = buffers.numbers_of(array.indices)
        found[valid] = _of_rows(array.dictionary, codes[rows].astype(np.int64))
    elif buffers.has_offsets(array.type):
        offsets = buffers.offsets_of(array)
        found[valid] = offsets[1:][rows] - offsets[rows]
    elif buffers.is_view(array.type):
        found[valid] = views.lengths(array)[rows]
    else:
        found[valid] = array.type.byte_width
    return found
