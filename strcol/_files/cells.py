"""How many bytes strings will take once they are spelled out, found without doing that."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._interop.arrow import buffers, keys, nested, views


def sizes(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """Of each row. A null has none, and nor has a value that is not a string."""
    if not (column.num_chunks and keys.holds_strings(column.type)):
        return np.zeros(len(column), np.int64)
    return np.concatenate([_of_rows(chunk, np.arange(len(chunk))) for chunk in column.chunks])


def _of_rows(array: pa.Array, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    if isinstance(array, pa.ExtensionArray):
        return _of_rows(array.storage, rows)
    if isinstance(array, pa.RunEndEncodedArray):
        return _of_rows(array.values, nested.find_runs(buffers.chunked(array), rows)[1])
    found = np.zeros(len(rows), np.int64)
    valid = buffers.are_valid(array, rows) if array.null_count else slice(None)
    if len(rows := rows[valid]) == 0:
        return found
    if isinstance(array, pa.DictionaryArray):
        codes = buffers.values_of(array.indices, buffers.numpy_dtype(array.indices.type))
        found[valid] = _of_rows(array.dictionary, codes[rows].astype(np.int64))
    elif buffers.has_offsets(array.type):
        offsets = buffers.offsets_of(array)
        found[valid] = offsets[1:][rows] - offsets[rows]
    elif buffers.is_view(array.type):
        found[valid] = views.lengths(array)[rows]
    else:
        found[valid] = array.type.byte_width
    return found
