"""Identify the caller's container, and wrap it as a `Frame`."""

from typing import Any

import pyarrow as pa

from strcol._adapters.arrow import ArrowFrame
from strcol._adapters.base import Frame
from strcol._interop.capsules import import_capsule
from strcol._interop.libraries import is_from, is_proxy, is_string_column


def wrap(data: Any) -> Frame:
    if isinstance(data, (pa.Array, pa.ChunkedArray, pa.RecordBatch, pa.Table)):
        return ArrowFrame(data)
    if isinstance(data, Frame):
        return data
    if is_from("cudf", data):
        from strcol._adapters.cudf import CudfFrame

        return CudfFrame(data)
    if is_from("pandas", data) and is_proxy(data):
        from strcol._adapters.proxy import ProxyFrame

        return ProxyFrame(data)
    if is_from("pandas", data):
        from strcol._adapters.pandas import PandasFrame

        return PandasFrame(data)
    if (imported := import_capsule(data)) is not None:
        return ArrowFrame(imported)
    if is_string_column(data):
        raise TypeError(
            "a StringColumn has its own methods, which compile: sort, argsort, take, select, "
            "partition, searchsorted and factorize; or pass its to_arrow() or to_cudf() here"
        )
    way_out = "pyarrow.array(values) wraps plain values, and a lazy query must be collected"
    if hasattr(type(data), "to_series"):
        way_out = "give an index as its .to_series(), or its levels as .to_frame()"
    raise TypeError(
        "data must be a pyarrow, pandas, cuDF or Dask column or table, or export the Arrow "
        f"PyCapsule interface, not {type(data).__name__}; {way_out}"
    )
