"""The Polars types that Arrow has no type for. All others arrive as PyCapsules."""

import sys
from typing import Any

# Polars exports objects as their addresses, and 128-bit integers in a format of its own.
_WAYS_OUT = {
    "Object": "convert its values with .map_elements(str)",
    "Int128": "cast it to Int64 or Decimal",
    "UInt128": "cast it to UInt64 or Decimal",
}


def check_exportable(data: Any) -> None:
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(data, (polars.Series, polars.DataFrame, polars.LazyFrame)):
        return
    table = data.to_frame() if isinstance(data, polars.Series) else data
    for name, dtype in table.collect_schema().items():
        if foreign := _foreign_type(dtype):
            raise TypeError(
                f"column {name!r} holds Polars {foreign} values, which Arrow has no type for; "
                f"drop it, or {_WAYS_OUT[foreign]}"
            )


def _foreign_type(dtype: Any) -> str | None:
    if hasattr(dtype, "inner"):
        return _foreign_type(dtype.inner)
    if hasattr(dtype, "fields"):
        return next(filter(None, (_foreign_type(field.dtype) for field in dtype.fields)), None)
    name = dtype.base_type().__name__
    return name if name in _WAYS_OUT else None
