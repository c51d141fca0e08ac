"""Copying rows: by index, by mask, and from several columns into one."""

from collections.abc import Sequence

import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.strings import Strings
from strcol._interop.torch import masks
from strcol._kernels import checks, cpu_tensors, dispatch, static
from strcol._tensor import arguments


def gather(strings: Strings[Tensor], indices: Tensor, capacity: int | None) -> Strings[Tensor]:
    """Copy rows into `capacity` bytes. Without one, read the exact size back."""
    if dispatch.is_on_host(strings.data):
        return cpu_tensors.gather(strings, indices.numpy(), capacity)
    if strings.rows == 0 and indices.shape[0] != 0:
        raise IndexError(checks.BAD_INDEX)
    return static.gather(strings, indices, capacity)


def index(strings: Strings[Tensor], rows: Tensor) -> Strings[Tensor]:
    """Rows by indices or by a mask. Long strings get an exact buffer, not their bound for each."""
    if rows.dtype == torch.bool:
        rows = arguments.row_mask("mask", rows, strings.rows, strings.data).nonzero()[:, 0]
        return gather(strings, rows, _unless_exact(room_for(strings, rows.shape[0]), strings))
    if rows.dtype == torch.uint8:  # torch reads these as a mask, and NumPy as indices.
        raise TypeError("uint8 could be a mask or indices; convert it with .bool() or .long()")
    rows = arguments.flat_indices(rows, strings.data)
    is_long = dispatch.is_eager(strings.data) and strings.max_bytes > tuning.STATIC_MAX_BYTES
    return gather(strings, rows, None if is_long else rows.shape[0] * strings.max_bytes)


def view(strings: Strings[Tensor], start: int, stop: int) -> Strings[Tensor]:
    """An exported program would keep its example's `mask_offset`, so there the bits move."""
    if strings.mask is None or not torch.compiler.is_exporting():
        return strings.slice(start, stop)
    # As many bits as the parent has, since torch would refuse batches whose slice has one row.
    rows = (torch.arange(strings.rows, device=strings.mask.device) + start).clamp(max=stop - 1)
    mask = masks.pack(masks.read(strings.mask, rows + strings.mask_offset))
    return Strings(strings.offsets[start : stop + 1], strings.data, mask, 0, strings.max_bytes)


def stepped(strings: Strings[Tensor], start: int, stop: int, step: int) -> Strings[Tensor]:
    rows = torch.arange(start, stop, step, device=strings.data.device)
    return gather(strings, rows, _unless_exact(rows.shape[0] * strings.max_bytes, strings))


def select(
    strings: Strings[Tensor], mask: Tensor, positions: Tensor | None = None
) -> tuple[Strings[Tensor], Tensor]:
    """The rows, or those of `positions`, where `mask` is true; then nulls. And their count."""
    capacity = strings.data.shape[0]
    if dispatch.is_on_host(strings.data):
        rows = mask.numpy().nonzero()[0]
        rows = rows if positions is None else positions.numpy()[rows]
        chosen = cpu_tensors.gather(strings, rows, capacity, nulls=strings.rows - len(rows))
        return chosen, torch.tensor(len(rows), device=mask.device)
    places, sizes = dispatch.primitives(mask).partition(mask, mask)
    places = places if positions is None else positions[places]
    return static.gather(strings, places, capacity, sizes[0]), sizes[0]


def concatenate(columns: Sequence[Strings[Tensor]]) -> Strings[Tensor]:
    capacities = [room_for(column, column.rows) for column in columns]
    if dispatch.is_on_host(columns[0].data):
        return cpu_tensors.concatenate(columns, _unless_exact(sum(capacities), *columns))
    return static.concatenate(columns, capacities)


def room_for(strings: Strings[Tensor], rows: int) -> int:
    """A capacity that holds any `rows` different rows, found with no read-back."""
    # Traced, this is `torch.sym_min`, to which the Dynamo of torch 2.11 cannot pass plain integers.
    return min(rows * strings.max_bytes, strings.data.shape[0])


def _unless_exact(capacity: int, *columns: Strings[Tensor]) -> int | None:
    """A long bound may be far above what the rows need, and on the host their size is at hand."""
    if not dispatch.is_on_host(columns[0].data):
        return capacity
    return None if any(it.max_bytes > tuning.STATIC_MAX_BYTES for it in columns) else capacity
