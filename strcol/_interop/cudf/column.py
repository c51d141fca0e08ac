"""cuDF's columns, as the engines see them. The private column API is used only here."""

from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import cudf
import cupy
import numpy as np
import pyarrow as pa
import pylibcudf as plc
from cudf.core.column import ColumnBase, as_column
from torch import Tensor

from strcol._core.strings import Strings
from strcol._interop import libraries
from strcol._interop.arrow import buffers
from strcol._interop.cudf import layout
from strcol._interop.torch import tensors

_UNSIGNED = (plc.TypeId.UINT8, plc.TypeId.UINT16, plc.TypeId.UINT32, plc.TypeId.UINT64)
_UINT64 = plc.DataType(plc.TypeId.UINT64)


class DeviceColumn:
    """One of cuDF's own columns, which alone know their dtype and whether they are spilled."""

    def __init__(self, source: Any) -> None:
        self.source = source

    @staticmethod
    def of(values: Any) -> "DeviceColumn":
        """From a Series, an Index or a CuPy array."""
        if not isinstance(values, (cudf.Series, cudf.Index)):
            cupy.cuda.get_current_stream().synchronize()  # cuDF ignores a CuPy array's stream.
        return DeviceColumn(as_column(values))

    def like(self, physical: plc.Column, dtype: Any = None) -> "DeviceColumn":
        """Wrap `physical` with this column's dtype: libcudf's omits time zones and categories."""
        return DeviceColumn(ColumnBase.create(physical, self.dtype if dtype is None else dtype))

    def __len__(self) -> int:
        return len(self.source)

    @property
    def dtype(self) -> Any:
        return self.source.dtype

    @property
    def physical(self) -> plc.Column:
        """The buffers. For a categorical, these are its codes."""
        return self.source.plc_column

    @property
    def is_string(self) -> bool:
        return self.physical.type().id() == plc.TypeId.STRING

    @property
    def may_have_nulls(self) -> bool:
        """NaN counts as one."""
        return bool(
            self.physical.null_count() or plc.traits.is_floating_point(self.physical.type())
        )

    @property
    def categories(self) -> "DeviceColumn | None":
        if isinstance(self.dtype, cudf.CategoricalDtype):
            return DeviceColumn(self.source.categories)
        return None

    def as_ordered(self) -> "DeviceColumn":
        return DeviceColumn(self.source.as_ordered(True))

    def resident(self) -> AbstractContextManager[Any]:
        """Stop this column from being spilled. If it already is, libcudf fetches it as it reads."""
        return self.source.access(mode="read", scope="internal")

    @property
    def max_bytes(self) -> int:
        return self.strings.max_bytes if self.is_string else 0

    @cached_property
    def strings(self) -> Strings[Tensor]:
        """Borrowed and measured once, for the route, the order and the gather."""
        return tensors.measured(layout.strings(self.physical))

    def numbers(self) -> tuple[Tensor, str, Tensor | None]:
        """The bits as signed integers, NumPy's letter for what they hold, and the valid rows."""
        column = self.physical
        kind = "u" if column.type().id() in _UNSIGNED else "i"
        kind = "f" if plc.traits.is_floating_point(column.type()) else kind
        return layout.values(column), kind, layout.validity(column)

    def to_selector(self) -> Tensor | pa.Array:
        """Indices or a mask as a tensor. Anything unusual goes to the host, to be checked there."""
        kind, column = self.dtype.kind, self.physical
        are_indices = kind in "iu" and not column.null_count() and column.type() != _UINT64
        if not ((kind == "b" or are_indices) and len(self) and libraries.torch_sees_gpu()):
            return buffers.contiguous(self.to_arrow())
        values, _, valid = self.numbers()
        if kind == "b":
            return values.bool() if valid is None else values.bool() & valid
        # Unsigned values were viewed as signed.
        return values.long() & (2 ** (8 * values.itemsize) - 1) if kind == "u" else values

    def to_arrow(self) -> pa.ChunkedArray:
        # The base method reads the buffers as they are. Its overrides narrow offsets and codes.
        array = ColumnBase.to_arrow(self.source)
        if (categories := self.categories) is not None:
            codes, values = array.cast(pa.int32()), buffers.contiguous(categories.to_arrow())
            array = pa.DictionaryArray.from_arrays(codes, values, ordered=bool(self.dtype.ordered))
        return buffers.chunked(array)


class RangeLabels(DeviceColumn):
    """A RangeIndex. Its labels are computed from positions, so the range is never built."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """int32 if `default_integer_bitwidth` asks for that and the labels fit it."""
        index, limits = self.source, np.iinfo(np.int32)
        ends = index.start, index.start + index.step * max(len(index) - 1, 0)
        fits = index.dtype.itemsize == 4 and all(limits.min <= end <= limits.max for end in ends)
        return np.dtype(np.int32 if fits else np.int64)
