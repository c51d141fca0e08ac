"""libcudf's column layouts as tensors, and the reverse.

A sliced column shares whole buffers with its parent, and adds `offset()` to every row number,
for mask bits as well as for values. Columns that are read here hold cuDF `Buffer`s.
"""

import pylibcudf as plc
import torch
from torch import Tensor

from strcol._core.strings import INT32_MAX, Strings
from strcol._interop.cudf import memory
from strcol._interop.torch import masks, tensors

_STRING = plc.DataType(plc.TypeId.STRING)
_TYPE_IDS = {
    torch.bool: plc.TypeId.BOOL8,
    torch.int32: plc.TypeId.INT32,
    torch.int64: plc.TypeId.INT64,
}
_SIGNED = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def values(column: plc.Column) -> Tensor:
    """View the bits of fixed-width values as signed integers."""
    width = plc.types.size_of(column.type())
    first, rows, dtype = column.offset(), column.size(), _SIGNED[width]
    return _view(memory.borrow(column.data())[first * width : (first + rows) * width], dtype)


def validity(column: plc.Column) -> Tensor | None:
    """One boolean a row, or None if no row is null."""
    mask, mask_offset = _mask(column)
    return None if mask is None else masks.unpack(mask, mask_offset, column.size())


def strings(column: plc.Column) -> Strings[Tensor]:
    """View a string column's three buffers. The bound is the size of its bytes buffer."""
    data = memory.borrow(column.data())
    if column.size() == 0:  # It may have no offsets at all.
        return Strings(data.new_zeros(1, dtype=torch.int32), data, None, 0, 0)
    offsets = values(column.child(0))[column.offset() : column.offset() + column.size() + 1]
    mask, mask_offset = _mask(column)
    return Strings(offsets, data, mask, mask_offset, len(data))


def from_values(values: Tensor) -> plc.Column:
    """Share integers or booleans with a new column."""
    kind = plc.DataType(_TYPE_IDS[values.dtype])
    return plc.Column(kind, check_rows(len(values)), memory.to_span(values), None, 0, 0, [])


def from_strings(strings: Strings[Tensor]) -> plc.Column:
    """Share three buffers with a new column. They must `conform`, and a null must span no bytes."""
    if strings.rows == 0:
        return plc.Column(_STRING, 0, None, None, 0, 0, [])
    children = [from_values(strings.offsets)]
    valid = tensors.is_valid(strings)
    nulls = 0 if valid is None else strings.rows - int(valid.count_nonzero())
    mask = memory.to_span(strings.mask) if strings.mask is not None and nulls else None
    return plc.Column(_STRING, strings.rows, memory.to_span(strings.data), mask, nulls, 0, children)


def conform(strings: Strings[Tensor]) -> Strings[Tensor]:
    """Copy only the buffers that break a rule that libcudf relies on, and never checks.

    Offsets start at 0, and a mask is aligned words, padded to 64 bytes.
    """
    offsets, data, mask, mask_offset, max_bytes = strings
    padded = plc.null_mask.bitmask_allocation_size_bytes(strings.rows)
    if mask is not None and (mask_offset or mask.data_ptr() % 4 or len(mask) < padded):
        mask = masks.pack(masks.unpack(mask, mask_offset, strings.rows))
    first, last = int(offsets[0]), int(offsets[-1])
    return Strings(offsets - first if first else offsets, data[first:last], mask, 0, max_bytes)


def ascii_lowered(column: plc.Column) -> plc.Column | None:
    """The same rows over lower-case bytes, or None unless every byte is ASCII."""
    shared = conform(strings(column))
    data = shared.data
    if (data > 127).any():
        return None
    lowered = data + ((data >= ord("A")) & (data <= ord("Z"))) * data.new_full((), 32)
    return from_strings(shared._replace(data=lowered))


def check_rows(rows: int) -> int:
    if rows > INT32_MAX:
        raise ValueError(f"a cuDF column holds at most {INT32_MAX} rows, not {rows}; use batches")
    return rows


def _mask(column: plc.Column) -> tuple[Tensor | None, int]:
    if column.null_count() == 0:
        return None, 0
    byte, bit = divmod(column.offset(), 8)
    return memory.borrow(column.null_mask())[byte:], bit


def _view(data: Tensor, dtype: torch.dtype) -> Tensor:
    # An empty slice may keep a start that is not a multiple of the width, which `view` refuses.
    return data.view(dtype) if len(data) else data.new_empty(0, dtype=dtype)
