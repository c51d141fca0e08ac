"""`StringColumn`'s ways in from Arrow and cuDF, and its ways back."""

import sys
from typing import Any

import pyarrow as pa
import torch
from torch import Tensor

from strcol._core.strings import Strings
from strcol._interop import libraries, vectors
from strcol._interop.arrow import buffers
from strcol._interop.torch import tensors
from strcol._kernels import checks
from strcol._kernels.on_tensors import TorchKernels


def from_arrow(array: Any, device: torch.device) -> Strings[Tensor]:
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
    on_cpu = buffers.to_strings(buffers.contiguous(column)).map(torch.as_tensor)
    return tensors.to_device(tensors.measured(on_cpu), device)


def to_arrow(strings: Strings[Tensor], *, binary: bool) -> pa.Array:
    checks.require_layout(strings)
    on_host = strings.map(vectors.to_numpy)
    array = buffers.from_strings(on_host, text=not binary)
    try:
        array.validate(full=not binary)
    except pa.ArrowInvalid:  # Tensors may hold any bytes, but an Arrow string must be UTF-8.
        return buffers.from_strings(on_host, text=False)
    return array


def from_cudf(series: Any) -> Strings[Tensor]:
    cudf = sys.modules.get("cudf")
    is_column = cudf and isinstance(series, (cudf.Series, cudf.Index))
    if cudf is None or not is_column or isinstance(series, cudf.MultiIndex):
        raise TypeError(f"series must be a cudf.Series of strings, not {type(series).__name__}")
    from strcol._interop.cudf.column import DeviceColumn

    if isinstance(series, cudf.RangeIndex) or not (column := DeviceColumn.of(series)).is_string:
        raise TypeError(
            f"series must hold strings, not {series.dtype}; convert it with .astype('str')"
        )
    return column.strings


def to_cudf(strings: Strings[Tensor]) -> Any:
    if not libraries.has_cudf():
        raise RuntimeError("to_cudf() needs cuDF; install strcol's cu12 or cu13 extra")
    import cudf

    from strcol._interop.cudf import layout

    checks.require_layout(strings)
    valid = tensors.is_valid(strings)
    if valid is not None and strings.offsets.diff().masked_fill_(valid, 0).any():
        # libcudf assumes that a null spans no bytes.
        kernels = TorchKernels(valid.device)
        strings = kernels.gather(strings, kernels.arange(strings.rows))
    return cudf.Series.from_pylibcudf(layout.from_strings(layout.conform(strings)))
