"""Numbers as strings, so that one sort serves every kind of key."""

from __future__ import annotations

import torch
from torch import Tensor

from strcol._native.strings import Strings
from strcol._tensor import masks

_SIGNED = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def sortable_bytes(values: Tensor, valid: Tensor | None, *, unsigned: bool) -> Strings[Tensor]:
    """Spell values as big-endian bytes that order as they do. NaN becomes null."""
    width = values.element_size()
    limits = torch.iinfo(_SIGNED[width])
    if values.is_floating_point():
        valid = ~values.isnan() if valid is None else valid & ~values.isnan()
        bits = (values + 0.0).view(_SIGNED[width])  # Adding zero turns -0.0 into 0.0.
        bits = torch.where(bits < 0, ~bits, bits ^ limits.min)
    else:
        bits = values.view(_SIGNED[width])
        bits = bits if unsigned or values.dtype == torch.uint8 else bits ^ limits.min
    data = bits.contiguous().view(torch.uint8).view(len(values), width).flip(1).flatten()
    offsets = torch.arange(0, len(data) + 1, width, device=values.device)
    return Strings(offsets, data, None if valid is None else masks.pack(valid), 0, width)
