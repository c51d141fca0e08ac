"""Copies between the host and a GPU.

CUDA moves ordinary host memory on one thread, which also takes the faults of any new pages. So a
large copy goes through a pinned buffer, which torch fills or drains on all its threads.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from strcol._core import tuning
from strcol._interop.arrow import buffers


def to_device(vector: Tensor, device: torch.device, *, non_blocking: bool = False) -> Tensor:
    if vector.is_cpu and device.type == "cuda" and _is_large(vector):
        return _copy_in_stages(vector, torch.empty_like(vector, device=device))
    return vector.to(device, non_blocking=non_blocking)


def to_numpy(vector: Tensor) -> NDArray[Any]:
    if vector.is_cuda and _is_large(vector):
        memory = torch.from_numpy(buffers.empty(vector.nbytes, np.uint8))
        return _copy_in_stages(vector, memory.view(vector.dtype)).numpy()
    return vector.cpu().numpy()


def _is_large(vector: Tensor) -> bool:
    return vector.dim() == 1 and vector.nbytes >= tuning.STAGED_MIN_BYTES


def _copy_in_stages(source: Tensor, target: Tensor) -> Tensor:
    size = tuning.STAGE_BYTES // source.itemsize
    stage = torch.empty(size, dtype=source.dtype, device="cpu", pin_memory=True)
    for piece, place in zip(source.split(size), target.split(size), strict=True):
        place.copy_(stage[: len(piece)].copy_(piece))
    return target
