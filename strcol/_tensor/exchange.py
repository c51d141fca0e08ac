"""`StringColumn`'s ways in from lists, Arrow and cuDF, and its ways back."""

import sys
from typing import Any

import pyarrow as pa
import torch
from torch import Tensor

from strcol._core.strings import Array, Strings, padded_mask_bytes
from strcol._core.tuning import KEPT_CAPACITY_BYTES
from strcol._interop import libraries
from strcol._interop.arrow import buffers, layouts
from strcol._interop.arrow.take import take_columns
from strcol._interop.torch import tensors
from strcol._kernels import checks, cpu_tensors
from strcol._kernels.on_tensors import TorchKernels


def list_to_arrow(rows: list[Any]) -> pa.Array | pa.ChunkedArray:
    """Text, unless a value is bytes."""
    kinds = set(map(type, rows)) - {type(None)}
    if wrong := [kind for kind in kinds if not issubclass(kind, (str, bytes, bytearray))]:
        row = next(row for row, value in enumerate(rows) if type(value) in wrong)
        raise TypeError(
            f"values must be str, bytes or None, but row {row} is {type(rows[row]).__name__} "
            f"({rows[row]!r:.40}); convert it, or use None for a missing value"
        )
    is_text = all(issubclass(kind, str) for kind in kinds)
    return pa.array(rows, pa.string() if is_text else pa.binary())


def plain_strings(array: Any) -> pa.Array:
    """One array that is laid out as offsets and bytes."""
    if not isinstance(array, (pa.Array, pa.ChunkedArray)):
        raise TypeError(
            f"array must be a pyarrow Array or ChunkedArray, not {type(array).__name__}; "
            "pyarrow.array(values) makes one"
        )
    column = buffers.chunked(array)
    if pa.types.is_dictionary(column.type):
        chunks = column.chunks or [pa.nulls(0, column.type)]
        column = pa.chunked_array([piece for chunk in chunks for piece in _decoded(chunk).chunks])
    column = layouts.with_offsets(column)
    if not buffers.has_offsets(column.type):
        raise TypeError(
            f"array must hold strings or binary values, not {column.type}; cast it to "
            "pyarrow.string(), or use strcol.sort(), which takes any sortable type"
        )
    return buffers.contiguous(column)


def _decoded(array: pa.DictionaryArray) -> pa.ChunkedArray:
    """Arrow's own decoding fails past 2 GiB, and on views."""
    array.validate(full=True)  # `take` trusts the codes and the offsets.
    values = buffers.chunked(plain_strings(array.dictionary))
    return take_columns([values], array.indices.cast(pa.int64()))[0]


def from_arrow(array: pa.Array, device: torch.device) -> Strings[Tensor]:
    # Measuring in torch would start its threads, and a process forked after that hangs on them.
    longest = buffers.longest(buffers.chunked(array))
    return tensors.to_device(buffers.to_strings(array)._replace(max_bytes=longest), device)


def to_arrow(strings: Strings[Tensor], *, binary: bool) -> pa.Array:
    on_host = cpu_tensors.checked(
        strings if strings.data.is_cpu else _trimmed(strings).map(Tensor.cpu)
    )
    array = buffers.from_strings(on_host, text=not binary)
    try:
        array.validate(full=not binary)
    except pa.ArrowInvalid:  # Tensors may hold any bytes, but an Arrow string must be UTF-8.
        return buffers.from_strings(on_host, text=False)
    return array


def _trimmed(strings: Strings[Array]) -> Strings[Array]:
    """Views of only the bytes and the bits that the rows span. This reads two offsets back."""
    first, last = int(strings.offsets[0]), int(strings.offsets[-1])
    if not 0 <= first <= last <= len(strings.data):
        raise ValueError(checks.BAD_LAYOUT)
    mask_bytes = padded_mask_bytes(strings.mask_offset + strings.rows)
    mask = None if strings.mask is None else strings.mask[:mask_bytes]
    offsets, data = strings.offsets - first, strings.data[first:last]
    return strings._replace(offsets=offsets, data=data, mask=mask)


def own_part(strings: Strings[Array]) -> Strings[Array]:
    """Views of what a column has to be saved or sent with.

    Padding stays, as an exported program may be fixed to its example's capacity; but not a large
    parent's, which the `sort` of a small slice has.
    """
    own = _trimmed(strings)
    is_bounded = len(strings.data) <= max(strings.rows * strings.max_bytes, KEPT_CAPACITY_BYTES)
    if is_bounded and strings.offsets[0] == 0 and not strings.data[len(own.data) :].any():
        own = own._replace(data=strings.data)
    return own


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
