"""Validity bits, packed as Arrow and cuDF store them: least significant first, 1 for valid."""

import torch
from torch import Tensor

from strcol._core.strings import padded_mask_bytes


def read(mask: Tensor, bits: Tensor) -> Tensor:
    return (mask[bits >> 3] >> (bits & 7).to(torch.uint8)) & 1 != 0


def unpack(mask: Tensor, mask_offset: int, rows: int) -> Tensor:
    if torch.compiler.is_compiling():  # Fused, an index a row is free, and it guards on no size.
        return read(mask, torch.arange(rows, device=mask.device) + mask_offset)
    stop = mask_offset + rows
    shifts = torch.arange(8, dtype=torch.uint8, device=mask.device)
    return ((mask[: (stop + 7) // 8, None] >> shifts) & 1 != 0).flatten()[mask_offset:stop]


def pack(valid: Tensor) -> Tensor:
    """Pack booleans into a mask that is padded as cuDF needs."""
    rows = valid.shape[0]
    size = padded_mask_bytes(rows)
    bits = torch.nn.functional.pad(valid.to(torch.uint8), (0, 8 * size - rows)).view(size, 8)
    shifts = torch.arange(8, dtype=torch.uint8, device=valid.device)
    return (bits << shifts).sum(1, dtype=torch.uint8)
