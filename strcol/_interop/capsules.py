"""Data of any library that exports the Arrow PyCapsule interface."""

from typing import Any

import pyarrow as pa

from strcol._interop import polars


def import_capsule(data: Any) -> Any | None:
    """Import a table or a column through the PyCapsule interface; None if `data` has none."""
    polars.check_exportable(data)
    if hasattr(type(data), "__arrow_c_stream__"):
        try:
            reader = pa.RecordBatchReader.from_stream(data)
        except pa.ArrowInvalid:  # Only a stream of structs is a table.
            return pa.chunked_array(data)
        try:
            return reader.read_all()
        except pa.ArrowInvalid as error:
            raise ValueError(
                f"the data cannot be read as an Arrow table ({error}); "
                "pass a column of structs with nulls as pyarrow.chunked_array(data)"
            ) from None
    if hasattr(type(data), "__arrow_c_array__"):
        array = pa.array(data)
        return pa.record_batch(data) if pa.types.is_struct(array.type) else array
    return None
