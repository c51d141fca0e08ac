"""cuDF columns as the engines see them, and the native path over their buffers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import cudf
import cupy
import numpy as np
import pyarrow as pa
import pylibcudf as plc
import torch
from cudf.core.column import ColumnBase
from torch import Tensor

from strcol import _routing, _vectors
from strcol._arrow import buffers
from strcol._cudf import layout, memory
from strcol._native.strings import Strings
from strcol._tensor.column import StringColumn
from strcol._tensor.kernels import TorchKernels
from strcol._tensor.numbers import sortable_bytes
from strcol._vectors import Vector

_UNSIGNED = (plc.TypeId.UINT8, plc.TypeId.UINT16, plc.TypeId.UINT32, plc.TypeId.UINT64)


class DeviceColumn:
    """One of cuDF's own columns, which alone know their dtype and whether they are spilled."""

    def __init__(self, source: Any) -> None:
        self.source = source

    def __len__(self) -> int:
        return len(self.source)

    @property
    def physical(self) -> plc.Column:
        """The buffers. For a categorical, these are its codes."""
        return self.source.plc_column

    @property
    def is_string(self) -> bool:
        return self.physical.type().id() == plc.TypeId.STRING

    @property
    def is_nested(self) -> bool:
        return plc.traits.is_nested(self.physical.type())

    @property
    def categories(self) -> DeviceColumn | None:
        if isinstance(self.source.dtype, cudf.CategoricalDtype):
            return DeviceColumn(self.source.categories)
        return None

    @property
    def unordered_categories(self) -> DeviceColumn | None:
        """The values to sort by, for a categorical that declares no order of its own."""
        return None if getattr(self.source.dtype, "ordered", True) else self.categories

    @property
    def max_bytes(self) -> int:
        return self._strings.max_bytes if self.is_string else 0

    @cached_property
    def _strings(self) -> Strings[Tensor]:
        """Borrowed and measured once, for the route, the order and the gather."""
        strings = layout.strings(self.physical)
        return strings._replace(max_bytes=layout.longest(strings))

    def like(self, physical: plc.Column) -> DeviceColumn:
        """A column with this dtype, which a type id alone cannot tell, over other buffers."""
        return DeviceColumn(ColumnBase.create(physical, self.source.dtype))

    def to_arrow(self) -> pa.ChunkedArray:
        # The base method reads the buffers as they are. Its overrides narrow offsets and codes.
        array = ColumnBase.to_arrow(self.source)
        if (categories := self.categories) is not None:
            values = buffers.contiguous(categories.to_arrow())
            ordered = self.unordered_categories is None
            array = pa.DictionaryArray.from_arrays(array.cast(pa.int32()), values, ordered=ordered)
        return buffers.chunked(array)

    def key_strings(self) -> Strings[Tensor]:
        """Strings whose byte order is the order of this column. Strings are shared as they are."""
        if self.is_string:
            return self._strings
        column = self.physical
        values, valid = layout.values(column), layout.validity(column)
        if categories := self.unordered_categories:  # With no categories, every code is null.
            # The code under a null can be anything.
            codes = _widen_unsigned(values).clamp(0, len(categories) - 1)
            return sortable_bytes(categories._ranks()[codes], valid, unsigned=False)
        return sortable_bytes(values, valid, unsigned=column.type().id() in _UNSIGNED)

    def _ranks(self) -> Tensor:
        """The place of each value in sorted order, given that they are distinct and not null."""
        keys = self.key_strings()
        order = StringColumn(keys.offsets, keys.data, max_bytes=keys.max_bytes).argsort()
        places = torch.arange(len(order), device=order.device)
        return torch.empty_like(places).index_copy_(0, order.long(), places)


class RangeLabels(DeviceColumn):
    """A RangeIndex. Its labels are computed from positions, so the range is never built."""

    @property
    def is_narrow(self) -> bool:
        """Whether the labels are int32, as `default_integer_bitwidth` can ask, and all fit it."""
        index, limits = self.source, torch.iinfo(torch.int32)
        ends = index.start, index.start + index.step * max(len(index) - 1, 0)
        return index.dtype.itemsize == 4 and all(limits.min <= end <= limits.max for end in ends)

    def like(self, physical: plc.Column) -> DeviceColumn:
        dtype = np.dtype(np.int32 if self.is_narrow else np.int64)
        return DeviceColumn(ColumnBase.create(physical, dtype))

    def at(self, rows: Tensor) -> DeviceColumn:
        labels = rows * self.source.step + self.source.start
        return self.like(layout.from_values(labels.int() if self.is_narrow else labels))


def take_natively(columns: Sequence[DeviceColumn], positions: Vector) -> list[DeviceColumn]:
    """Take a lone string column with strcol's kernels, and any others in one call to libcudf.

    Lending one column to torch and back takes the host longer than libcudf needs to gather it.
    """
    from strcol._cudf.compute import gather

    rows = _vectors.to_tensor(positions, memory.device()).long()
    layout.check_rows(len(rows))
    stored = [column for column in columns if not isinstance(column, RangeLabels)]
    if len(stored) == 1 and stored[0].is_string:
        strings = TorchKernels(rows.device).gather(stored[0].key_strings(), rows)
        taken = iter([stored[0].like(layout.from_strings(strings))])
    else:
        taken = iter(gather(stored, rows))
    return [
        column.at(rows) if isinstance(column, RangeLabels) else next(taken) for column in columns
    ]


def series_strings(series: Any) -> Strings[Tensor]:
    """Share the three buffers of a cuDF string Series or Index, and measure its longest row."""
    if not isinstance(series, (cudf.Series, cudf.Index)) or isinstance(series, cudf.MultiIndex):
        raise TypeError(f"series must be a cudf.Series of strings, not {type(series).__name__}")
    if isinstance(series, cudf.RangeIndex) or not DeviceColumn(series._column).is_string:
        raise TypeError(
            f"series must hold strings, not {series.dtype}; convert it with .astype('str')"
        )
    return DeviceColumn(series._column).key_strings()


def strings_series(strings: Strings[Tensor]) -> Any:
    """A cuDF Series that shares every buffer that libcudf can read as it is."""
    return cudf.Series.from_pylibcudf(layout.from_strings(layout.conform(strings)))


def selector_values(name: str, values: Any) -> Tensor | pa.Array:
    """Indices or a mask from cuDF or CuPy, as a tensor if torch can reach them, else as Arrow."""
    column = DeviceColumn(cudf.core.column.as_column(values))
    if not isinstance(values, (cudf.Series, cudf.Index)):
        cupy.cuda.get_current_stream().synchronize()  # cuDF ignores the stream of a CuPy array.
    physical, kind = column.physical, column.source.dtype.kind
    if len(column) == 0:
        return pa.nulls(0)
    if kind not in "biu":
        raise TypeError(f"{name} must hold integers or booleans, not {column.source.dtype}")
    if kind != "b" and physical.null_count():
        raise ValueError(f"{name} must not hold nulls; drop or fill them first")
    if not _routing._torch_sees_gpu():
        return buffers.contiguous(column.to_arrow())

    tensor, valid = layout.values(physical), layout.validity(physical)
    if kind == "b":
        return tensor.bool() if valid is None else tensor.bool() & valid
    if kind == "u":
        tensor = _widen_unsigned(tensor)
        if (lowest := int(tensor.min())) < 0:  # It would pass for a count from the end.
            raise IndexError(f"index {lowest % 2**64} is out of range for any data")
    return tensor


def _widen_unsigned(bits: Tensor) -> Tensor:
    """Read signed storage as unsigned, in int64. torch computes with few unsigned types."""
    return bits if bits.itemsize == 8 else bits.long() & ((1 << 8 * bits.itemsize) - 1)
