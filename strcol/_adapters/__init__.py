"""Identify a container at the door, and wrap it as a `Frame`.

Only modules that are already imported are consulted: data cannot come from any other.
"""

from __future__ import annotations

import sys
from typing import Any

import pyarrow as pa

from strcol._adapters.arrow import ArrowFrame, import_capsule
from strcol._adapters.base import Frame

_ARROW_CONTAINERS = (pa.Array, pa.ChunkedArray, pa.RecordBatch, pa.Table)


def is_from(module: str, value: Any) -> bool:
    """Whether `value` is a Series or DataFrame of `module`."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, (library.Series, library.DataFrame))


def is_proxy(value: Any) -> bool:
    """Whether `value` comes from cudf.pandas."""
    return "cudf.pandas" in sys.modules and sys.modules["cudf.pandas"].is_proxy_object(value)


def wrap(data: Any) -> Frame:
    if isinstance(data, _ARROW_CONTAINERS):
        return ArrowFrame(data)
    if is_from("cudf", data):
        from strcol._adapters.cudf import CudfFrame

        return CudfFrame(data)
    if is_from("pandas", data):
        from strcol._adapters.pandas import PandasFrame
        from strcol._adapters.proxy import ProxyFrame

        return ProxyFrame(data) if is_proxy(data) else PandasFrame(data)
    if (imported := import_capsule(data)) is not None:
        return ArrowFrame(imported)
    raise TypeError(
        "data must be a pyarrow, pandas, cuDF or Dask column or table, or export the Arrow "
        f"PyCapsule interface, not {type(data).__name__}; pyarrow.array(values) wraps plain values"
    )
