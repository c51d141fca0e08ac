"""Validity bits, packed as Arrow and cuDF store them: least significant first, 1 for valid."""

from __future__ import annotations

import torch
from torch import Tensor

from strcol._native.strings import padded_mask_bytes


def read(mask: Tensor, bits: Tensor) -> Tensor:
    return (mask[bits >> 3] >> (bits & 7).to(torch.uint8)) & 1 != 0


def unpack(mask: Tensor, mask_offset: int, rows: int) -> Tensor:
    return read(mask, torch.arange(rows, device=mask.device) + mask_offset)


def pack(valid: Tensor) -> Tensor:
    """Pack booleans into a mask that is padded as cuDF needs."""
    rows = valid.shape[0]
    size = padded_mask_bytes(rows)
    bits = torch.nn.functional.pad(valid.to(torch.uint8), (0, 8 * size - rows)).view(size, 8)
    shifts = torch.arange(8, dtype=torch.uint8, device=valid.device)
    return (bits << shifts).sum(1, dtype=torch.uint8)
