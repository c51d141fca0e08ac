"""Choosing rows and copying them, with shapes that do not depend on any value."""

from __future__ import annotations

import torch
from torch import Tensor

from strcol._native.strings import Strings
from strcol._tensor import checks, masks
from strcol._tensor.reference.access import read_bytes, spans


def plan_gather(
    strings: Strings[Tensor], indices: Tensor, count: Tensor | None, dtype: torch.dtype
) -> tuple[Tensor, Tensor, Tensor | None]:
    """Return the selected rows' int64 starts in the source, their new offsets, and their mask.

    `indices` is flat, and may be negative. Rows from `count` on become null. The mask is None if
    there is neither a count nor a mask in the source. Source and selection are not empty.
    """
    rows = strings.rows
    indices = indices.long()
    checks.require((indices >= -rows) & (indices < rows), IndexError, checks.BAD_INDEX)
    positions = torch.where(indices < 0, indices + rows, indices).clamp(0, rows - 1)
    starts, sizes, valid = spans(strings, positions)
    if count is not None:
        valid = valid & (torch.arange(indices.shape[0], device=indices.device) < count)
        sizes = sizes * valid
    checks.require_spans(strings, starts, sizes)
    offsets = torch.nn.functional.pad(sizes.cumsum(0), (1, 0)).to(dtype)
    nullable = strings.mask is not None or count is not None
    return starts, offsets, masks.pack(valid) if nullable else None


def copy_bytes(data: Tensor, starts: Tensor, offsets: Tensor, capacity: int) -> Tensor:
    """uint8 [capacity]: the bytes that `plan_gather` laid out, and then zeros."""
    places = torch.arange(capacity, device=data.device)
    ends = offsets.long()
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
