"""Choosing rows and copying them. Given a capacity, no shape depends on a value."""

import torch
from torch import Tensor

from strcol._core.strings import Strings
from strcol._interop.torch import masks
from strcol._kernels import checks
from strcol._kernels.reference.access import read_bytes, spans


def gather(
    strings: Strings[Tensor], indices: Tensor, capacity: int | None, count: Tensor | None = None
) -> Strings[Tensor]:
    """Copy rows into `capacity` bytes, padded with zeros. Without one, read the exact size back.

    `indices` is flat, and may be negative. Rows from `count` on become null. The mask is None if
    there is neither a count nor a mask in the source. Source and selection are not empty.
    """
    starts, ends, mask = _plan(strings, indices, count)
    capacity = int(ends[-1]) if capacity is None else capacity
    offsets = ends.to(checks.offset_dtype(strings, capacity))
    # A slice has its parent's capacity, of which its rows can fill only a little. Exported, that
    # minimum would have torch refuse batches of fewer than two bytes.
    most = indices.shape[0] * strings.max_bytes
    reach = capacity if torch.compiler.is_exporting() else min(most, capacity)
    data = _copy_bytes(strings.data, starts, ends, reach)
    data = torch.nn.functional.pad(data, (0, capacity - reach))
    return Strings(offsets, data, mask, 0, strings.max_bytes)


def _plan(
    strings: Strings[Tensor], indices: Tensor, count: Tensor | None
) -> tuple[Tensor, Tensor, Tensor | None]:
    """The selected rows' starts in the source and new offsets, both int64, and their mask."""
    rows = strings.rows
    indices = indices.long()
    checks.require((indices >= -rows) & (indices < rows), IndexError, checks.BAD_INDEX)
    positions = torch.where(indices < 0, indices + rows, indices).clamp(0, rows - 1)
    starts, sizes, valid = spans(strings, positions)
    if count is not None:
        valid = valid & (torch.arange(indices.shape[0], device=indices.device) < count)
        sizes = sizes * valid
    checks.require_spans(strings, starts, sizes)
    offsets = torch.nn.functional.pad(sizes.cumsum(0), (1, 0))
    nullable = strings.mask is not None or count is not None
    return starts, offsets, masks.pack(valid) if nullable else None


def _copy_bytes(data: Tensor, starts: Tensor, ends: Tensor, capacity: int) -> Tensor:
    """uint8 [capacity]: the bytes that `_plan` laid out, and then zeros."""
    places = torch.arange(capacity, device=data.device)
    owners = (torch.searchsorted(ends, places, right=True) - 1).clamp(0, starts.shape[0] - 1)
    return read_bytes(data, starts[owners] + places - ends[owners], places < ends[-1])


def partition(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Row numbers in three stable runs, and int64 [2]: the sizes of the first two."""
    second = second & ~first
    rows = torch.arange(first.shape[0], device=first.device)
    ones, twos = first.cumsum(0), second.cumsum(0)
    sizes = torch.stack([first.sum(), second.sum()])
    later = torch.where(second, twos - 1, sizes[1] + rows - ones - twos)
    places = torch.where(first, ones - 1, sizes[0] + later)
    return torch.empty_like(rows).scatter(0, places, rows), sizes
