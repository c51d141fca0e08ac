"""Measuring and moving strings that are held as tensors."""

import functools
from typing import Any

import torch
from torch import Tensor

from strcol._core.strings import Strings
from strcol._interop.torch import masks, transfers

# Routing measures a key before it can fall back to cuDF, so measuring must need little memory.
_MEASURED_ROWS = 1 << 22


def is_valid(strings: Strings[Tensor]) -> Tensor | None:
    """One boolean a row, or None if there is no mask."""
    if strings.mask is None:
        return None
    return masks.unpack(strings.mask, strings.mask_offset, strings.rows)


def valid_flags(strings: Strings[Tensor]) -> Tensor:
    """One boolean a row, with or without a mask."""
    valid = is_valid(strings)
    return strings.data.new_ones(strings.rows, dtype=torch.bool) if valid is None else valid


def sizes(strings: Strings[Tensor]) -> Tensor:
    """Each row's length in bytes, in the offsets' dtype; 0 for a null."""
    spans, valid = strings.offsets[1:] - strings.offsets[:-1], is_valid(strings)
    return spans if valid is None else spans * valid


def measured(strings: Strings[Tensor]) -> Strings[Tensor]:
    """Tighten the bound to the true longest length. This reads one number back."""
    maxima = [
        sizes(strings.slice(start, min(start + _MEASURED_ROWS, strings.rows))).max()
        for start in range(0, strings.rows, _MEASURED_ROWS)
    ]
    return strings._replace(max_bytes=int(functools.reduce(torch.maximum, maxima)) if maxima else 0)


def no_rows(strings: Strings[Tensor], capacity: int) -> Strings[Tensor]:
    offsets, data = strings.offsets.new_zeros(1), strings.data.new_zeros(capacity)
    return Strings(offsets, data, None, 0, strings.max_bytes)


def to_device(strings: Strings[Any], device: torch.device) -> Strings[Tensor]:
    """Share NumPy arrays or tensors that are on `device`, or copy the bytes that the rows span."""
    strings = strings.map(lambda buffer: torch.as_tensor(buffer, device=buffer.device))
    offsets = strings.offsets
    if offsets.is_cpu and device.type == "cuda":
        first, last = int(offsets[0]), int(offsets[-1])
        strings = strings._replace(
            offsets=transfers.to_device(offsets, device) - first, data=strings.data[first:last]
        )
    return strings.map(lambda tensor: transfers.to_device(tensor, device))
