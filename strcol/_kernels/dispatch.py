"""Which set of primitives serves a call."""

import functools
import importlib.util
from types import ModuleType

import torch
from torch import Tensor

from strcol._core.warnings import warn
from strcol._interop.torch.private import is_in_func_transform, is_in_torch_dispatch_mode
from strcol._kernels import reference


def is_eager(tensor: Tensor) -> bool:
    """Whether `tensor` has real memory, and nothing is recording the operators applied to it."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing():  # type: ignore[attr-defined]
        return False
    if is_in_torch_dispatch_mode() or is_in_func_transform():
        return False
    return type(tensor) is Tensor and not tensor.is_meta


def is_on_host(tensor: Tensor) -> bool:
    """Whether NumPy, Arrow and numba may do the work, unseen by torch."""
    return tensor.is_cpu and is_eager(tensor)


def primitives(tensor: Tensor) -> ModuleType:
    """Triton for eager calls on CUDA. Traced calls get plain ATen operators, to fuse and export."""
    return _triton_or_reference() if tensor.is_cuda and is_eager(tensor) else reference


@functools.cache
def _triton_or_reference() -> ModuleType:
    if importlib.util.find_spec("triton") is None:
        return reference
    try:
        from triton.runtime import driver

        driver.active.get_current_target()  # Starting the driver builds a C extension.
    except Exception as error:  # Each missing tool or header raises another type.
        warn(
            f"Triton cannot start, so strcol is using its slower plain torch kernels: {error} "
            "(Triton needs a C compiler and Python's headers)",
            RuntimeWarning,
        )
        return reference
    from strcol._kernels import triton

    return triton
