"""`StringColumn`'s way in from Arrow, and its way back."""

from __future__ import annotations

from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from strcol._arrow import buffers
from strcol._native.strings import Strings


def import_strings(array: Any) -> tuple[Strings[NDArray[Any]], bool]:
    """Return the buffers of a string or binary column, and whether it is binary."""
    if not isinstance(array, (pa.Array, pa.ChunkedArray)):
        raise TypeError(
            f"array must be a pyarrow Array or ChunkedArray, not {type(array).__name__}; "
            "pyarrow.array(values) makes one"
        )
    column = buffers.chunked(array)
    if buffers.is_view(column.type) or pa.types.is_fixed_size_binary(column.type):
        column = column.cast(buffers.large_type(column.type))
    if not buffers.has_offsets(column.type):
        raise TypeError(
            f"array must hold strings or binary values, not {column.type}; cast it to "
            "pyarrow.string(), or use strcol.sort(), which takes any sortable type"
        )
    return buffers.to_strings(buffers.contiguous(column)), not buffers.is_text(column.type)


def export_strings(strings: Strings[NDArray[Any]], *, binary: bool) -> pa.Array:
    array = buffers.from_strings(strings, text=not binary)
    try:
        array.validate(full=not binary)
    except pa.ArrowInvalid:  # Tensors may hold any bytes, but an Arrow string must be UTF-8.
        return buffers.from_strings(strings, text=False)
    return array
