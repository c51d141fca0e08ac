"""Triton's driver for the simulated device. Everything above it, the JIT included, is real."""

import functools
import operator
from pathlib import Path

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import CudaDriver

from tests.simulation import tally
from tests.simulation.cuda import runtime, tensors
from tests.simulation.ptx.kernel import Kernel, Pointer

# A `Record` for each launch.
launches = []
runs_kernels = True

_ptx_by_hash = {}


class _Utilities:
    def load_binary(self, name, cubin, shared_bytes, device):
        """The module, the function, its registers and spills, and its limit on threads."""
        return name, name, 0, 0, runtime.PROPERTIES.max_threads_per_block

    def unload_module(self, module):
        pass

    def get_device_properties(self, device):
        return {
            "max_shared_mem": runtime.PROPERTIES.shared_memory_per_block_optin,
            "multiprocessor_count": runtime.PROPERTIES.multi_processor_count,
        }


class _Launcher:
    def __init__(self, source, metadata):
        self._signature, self._metadata = source.signature, metadata

    @functools.cached_property
    def _kernel(self):
        kinds = [kind for _, kind in _leaves(self._signature) if kind != "constexpr"]
        is_pointer, metadata = [kind.startswith("*") for kind in kinds], self._metadata
        return Kernel(_ptx_by_hash[metadata.hash], is_pointer, metadata.num_warps, metadata.shared)

    @tally.off_the_clock
    def __call__(self, x, y, z, stream, function, metadata, details, on_enter, on_exit, *values):
        given = dict(zip(self._signature, values, strict=True))
        arguments = [
            _convert(name, kind, value)
            for name, kind, value in _leaves(self._signature, given)
            if kind != "constexpr"
        ]
        if on_enter is not None:
            on_enter(details)
        if x * y * z and runs_kernels:
            launches.append(self._kernel.launch((x, y, z), arguments))
        if on_exit is not None:
            on_exit(details)


def _leaves(signature, *values):
    """Each parameter's name, type and any values, with tuples flattened."""
    for name, kind in signature.items():
        found = [value[name] for value in values]
        if isinstance(kind, tuple):
            names = [f"{name}[{number}]" for number in range(len(kind))]
            yield from _leaves(*(dict(zip(names, part, strict=True)) for part in (kind, *found)))
        else:
            yield name, kind, *found


def _convert(name, kind, value):
    if not kind.startswith("*"):
        value, bits = operator.index(value), int(kind[1:])
        lowest = -(2 ** (bits - 1)) if kind[0] == "i" and bits > 1 else 0
        if not lowest <= value < lowest + 2**bits:
            raise OverflowError(f"{name} is {value}, but the kernel was compiled for {kind}")
        return value
    if value is None:
        return Pointer(name, 0, 0)
    if not isinstance(value, torch.Tensor):
        raise TypeError(f"{name} must be a tensor, so that the simulator knows its bounds")
    if value.numel() and not value.is_cuda:
        raise ValueError(f"Pointer argument {name} cannot be accessed from Triton (cpu tensor?)")
    size = tensors.span(value.shape, value.stride()) * value.itemsize
    return Pointer(name, value.data_ptr(), size)


class SimulatedDriver(CudaDriver):
    def __init__(self):
        self.utils, self.launcher_cls = _Utilities(), _Launcher

    def get_current_device(self):
        return 0

    def set_current_device(self, device):
        pass

    def get_current_stream(self, device=None):
        return runtime.DefaultStream.cuda_stream

    def get_current_target(self):
        return GPUTarget("cuda", 10 * runtime.PROPERTIES.major + runtime.PROPERTIES.minor, 32)


def _note_ptx(module, function, name, files, kernel_hash):
    """A driver is handed only machine code, but this hook is told of every stage's file."""
    (path,) = (path for stage, path in files.items() if stage.endswith(".ptx"))
    _ptx_by_hash[kernel_hash] = Path(path).read_text()


def install():
    triton.knobs.runtime.kernel_load_start_hook.add(_note_ptx)
    triton.runtime.driver.set_active(SimulatedDriver())
