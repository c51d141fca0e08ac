"""Lend eager CPU tensors to the numba kernels, and share memory between torch and NumPy."""

from __future__ import annotations

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from strcol._keys import Order
from strcol._native.cpu.loading import cpu_kernels
from strcol._native.strings import Strings
from strcol._tensor import checks
from strcol._tensor.reference.gather import plan_gather


def to_numpy(strings: Strings[Tensor]) -> Strings[NDArray[Any]]:
    offsets, data = strings.offsets.cpu().numpy(), strings.data.cpu().numpy()
    mask = None if strings.mask is None else strings.mask.cpu().numpy()
    return Strings(offsets, data, mask, strings.mask_offset, strings.max_bytes)


def to_device(strings: Strings[Any], device: torch.device) -> Strings[Tensor]:
    """Share NumPy arrays or tensors that are on `device`, or copy the bytes that the rows span."""
    offsets, data = torch.as_tensor(strings.offsets), torch.as_tensor(strings.data)
    if offsets.is_cpu and device.type == "cuda":
        first, last = int(offsets[0]), int(offsets[-1])
        offsets, data = offsets.to(device) - first, data[first:last]
    mask = None if strings.mask is None else torch.as_tensor(strings.mask).to(device)
    return Strings(offsets.to(device), data.to(device), mask, *strings[3:])


def argsort(strings: Strings[Tensor], order: Order) -> Tensor:
    return torch.from_numpy(cpu_kernels().argsort(to_numpy(strings), order))


def gather(
    strings: Strings[Tensor], indices: Tensor, capacity: int, count: Tensor | None
) -> Strings[Tensor]:
    """The primitive of that name, without the reference's eight-byte index for every byte."""
    starts, ends, mask = plan_gather(strings, indices, count)
    if ends[-1] > capacity:
        raise ValueError(checks.BAD_LAYOUT)
    data = cpu_kernels().copy_padded(strings.data.numpy(), starts.numpy(), ends.numpy(), capacity)
    offsets = ends.to(checks.offset_dtype(strings, capacity))
    return Strings(offsets, torch.from_numpy(data), mask, 0, strings.max_bytes)
