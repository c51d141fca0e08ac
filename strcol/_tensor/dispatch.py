"""Which set of primitives serves a call."""

from __future__ import annotations

import functools
import importlib
import importlib.util
from types import ModuleType

import torch
from torch import Tensor
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

from strcol._tensor import reference

# Tests add "cpu", to run the kernels in Triton's interpreter.
TRITON_DEVICES = ("cuda",)


def is_eager(tensor: Tensor) -> bool:
    """Whether `tensor` has real memory, and nothing is recording the operators applied to it."""
    if torch.compiler.is_compiling():
        return False
    return type(tensor) is Tensor and not tensor.is_meta and not is_in_torch_dispatch_mode()


def uses_triton(tensor: Tensor) -> bool:
    return is_eager(tensor) and tensor.device.type in TRITON_DEVICES and _has_triton()


def uses_numba(tensor: Tensor) -> bool:
    return is_eager(tensor) and tensor.is_cpu and not uses_triton(tensor)


def primitives(tensor: Tensor) -> ModuleType:
    """Triton for eager calls on CUDA. Traced calls get plain ATen operators, to fuse and export."""
    return importlib.import_module("strcol._tensor.triton") if uses_triton(tensor) else reference


@functools.cache
def _has_triton() -> bool:
    return importlib.util.find_spec("triton") is not None
