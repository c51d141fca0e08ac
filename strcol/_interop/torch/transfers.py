"""Copies between the host and a GPU.

CUDA moves ordinary host memory on one thread, which also takes the faults of any new pages. So a
large copy goes in pieces through pinned memory, which torch fills or drains on all its threads.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from strcol._core import tuning
from strcol._interop.arrow import buffers


def to_device(vector: Tensor, device: torch.device, *, non_blocking: bool = False) -> Tensor:
    if not (vector.is_cpu and device.type == "cuda" and _is_large(vector)):
        return vector.to(device, non_blocking=non_blocking)
    moved = torch.empty_like(vector, device=device)
    for staged, place in _stage(vector, moved):
        # The piece before was sent while this one was staged. Waiting for it bounds pinned memory.
        torch.cuda.current_stream(device).synchronize()
        place.copy_(staged, non_blocking=True)
    if not non_blocking:
        torch.cuda.current_stream(device).synchronize()
    return moved


def to_numpy(vector: Tensor) -> NDArray[Any]:
    if not (vector.is_cuda and _is_large(vector)):
        return vector.cpu().numpy()
    moved = torch.from_numpy(buffers.empty(vector.nbytes, np.uint8)).view(vector.dtype)
    for staged, place in _stage(vector, moved):
        place.copy_(staged)
    return moved.numpy()


def _is_large(vector: Tensor) -> bool:
    return vector.dim() == 1 and vector.nbytes >= tuning.STAGED_MIN_BYTES


def _stage(source: Tensor, target: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Each piece of `source` in pinned memory, and its place in `target`."""
    size = tuning.STAGE_BYTES // source.itemsize
    for piece, place in zip(source.split(size), target.split(size), strict=True):
        pinned = torch.empty(len(piece), dtype=piece.dtype, device="cpu", pin_memory=True)
        yield pinned.copy_(piece), place
