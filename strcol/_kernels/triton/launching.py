"""Declaring and launching kernels."""

from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl
from triton.runtime import driver

from strcol._core import tuning


class Kernel:
    """A Triton kernel that is compiled once for each mix of dtypes and constants.

    Triton's own launcher also specialises on values and addresses, and working that out on every
    call takes longer than a small kernel runs. So after the first call, this starts the binary.
    """

    def __init__(self, function: Callable[..., None], *, asserts: bool = False) -> None:
        kinds = function.__annotations__
        self.jit = triton.jit(
            function,
            do_not_specialize=[name for name in kinds if kinds[name] is tl.int64],
            do_not_specialize_on_alignment=[name for name in kinds if kinds[name] is tl.tensor],
            debug=asserts,
        )
        self._pointers = [place for place, kind in enumerate(kinds.values()) if kind is tl.tensor]
        self._binaries: dict[tuple[Any, ...], Any] = {}

    def launch(self, programs: int, *args: Any, warps: int = 4, **constants: Any) -> None:
        """Launch on the current stream of the device that holds the first argument.

        `constants` must be given in the order of the kernel's parameters.
        """
        if programs == 0:
            return
        active = driver.active
        device = active.get_current_device()
        dtypes = [None if args[place] is None else args[place].dtype for place in self._pointers]
        variant = (device, warps, *dtypes, *constants.values())
        if args[0].is_cuda and args[0].get_device() != device:
            with torch.cuda.device_of(args[0]):
                self.launch(programs, *args, warps=warps, **constants)
        elif (binary := self._binaries.get(variant)) is None:
            # No kernel uses floats, but Triton 3.9 warns unless their fusion is set either way.
            options = {"num_warps": warps, "sanitize_overflow": False, "enable_fp_fusion": False}
            self._binaries[variant] = self.jit[(programs,)](*args, **constants, **options)
        else:
            stream = active.get_current_stream(device)
            # This is Triton's private launcher. The three Nones stand for profiling hooks.
            code, metadata, values = binary.function, binary.packed_metadata, constants.values()
            binary.run(programs, 1, 1, stream, code, metadata, None, None, None, *args, *values)

    def launch_over(self, count: int, *args: Any) -> None:
        """Give each of `count` items a lane. The kernel's last parameters are `count`, `BLOCK`."""
        self.launch(blocks(count, tuning.GPU_BLOCK), *args, count, BLOCK=tuning.GPU_BLOCK)


def asserting_kernel(function: Callable[..., None]) -> Kernel:
    """A kernel whose `tl.device_assert` calls are live. A separate check would cost a launch."""
    return Kernel(function, asserts=True)


def blocks(size: int, block: int) -> int:
    return (size + block - 1) // block
