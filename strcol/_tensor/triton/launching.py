"""Declaring and launching kernels."""

from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol import _tuning
from strcol._native.strings import Strings


def kernel(function: Callable[..., None], *, asserts: bool = False) -> Any:
    """Compile `function` once for all values of its int64 arguments, rather than for 1 and 16."""
    integers = [name for name, kind in function.__annotations__.items() if kind is tl.int64]
    return triton.jit(function, do_not_specialize=integers, debug=asserts)


def asserting_kernel(function: Callable[..., None]) -> Any:
    """A kernel whose `tl.device_assert` calls are live. A separate check would cost a launch."""
    return kernel(function, asserts=True)


def launch(function: Any, grid: tuple[int, ...], *args: Any, **constants: Any) -> None:
    """Launch on the current stream of the device that holds the first argument."""
    if 0 not in grid:
        with torch.cuda.device_of(args[0]):
            function[grid](*args, **constants)


def launch_over(count: int, function: Any, *args: Any) -> None:
    """Launch a kernel that gives each of `count` items a lane, and ends in `count` and `BLOCK`."""
    launch(function, (blocks(count, _tuning.GPU_BLOCK),), *args, count, BLOCK=_tuning.GPU_BLOCK)


def blocks(size: int, block: int) -> int:
    return (size + block - 1) // block


def column(strings: Strings[Tensor]) -> tuple[Tensor, Tensor, Tensor | None, int]:
    """The four leading arguments of most kernels."""
    return strings.offsets, strings.data, strings.mask, strings.mask_offset
