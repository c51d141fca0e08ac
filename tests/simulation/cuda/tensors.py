"""CUDA tensors over host memory, whose operators are answered by torch's CPU kernels.

They are CUDA tensors to torch itself. So strcol takes its CUDA branches unpatched, `.numpy()`
fails on them, and so does an operator that mixes them with CPU tensors.
"""

import ctypes
import functools
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tests.simulation import tally
from tests.simulation.building import build
from tests.simulation.cuda import runtime

JUNK = 0x55
_ALIGNMENT = 512

_CPU, _CUDA = 1, 2  # DLPack's device types
_CPU_KERNEL = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

# Their results' shapes or values must come back from the device.
_READ_BACK = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "bincount", "_unique2"}
_READ_BACK |= {"unique_consecutive", "unique_dim"}
# CUDA's own kernels accept indices that are on the host.
_ACCEPT_HOST_INDICES = {"index", "_index_put_impl_"}

_libraries = []  # Registrations last as long as their library does.


def install():
    root = Path(torch.__file__).parent
    build(
        Path(__file__).with_name("guard.cpp"),
        *(f"-I{root / 'include'}", f"-L{root / 'lib'}", "-lc10"),
        f"-DTORCH_RELEASE={torch.__version__}",  # A new release must be built against anew.
    )
    library = torch.library.Library("aten", "IMPL")
    _libraries.append(library)
    registered = torch._C._dispatch_get_registrations_for_dispatch_key
    for name in set(registered("CPU")) - set(registered("CUDA")):
        if name.startswith("aten::") and name != "aten::record_stream":
            library.impl(name, functools.partial(_run_on_host, name), "CUDA")
    library.impl("copy_", _copy, "CUDA")
    library.impl("record_stream", lambda tensor, stream: None, "CUDA")
    torch.as_tensor = _accepting_device_arrays(torch.as_tensor)
    torch.empty = _without_pinning(torch.empty)
    torch.serialization.register_package(19, lambda storage: None, _restore)  # CUDA's own is 20.


@tally.off_the_clock
def over_address(address, size, owner):
    """A uint8 CUDA tensor that keeps `owner` alive."""
    if size == 0:
        return torch.empty(0, dtype=torch.uint8, device="cuda")
    memory = (ctypes.c_uint8 * size).from_address(address)
    memory.owner = owner
    return _relabel(torch.frombuffer(memory, dtype=torch.uint8), _CUDA)


def _relabel(tensor, device_type):
    """The same memory as a tensor of another device."""
    capsule = torch._C._to_dlpack(tensor)
    device = (ctypes.c_int32 * 2).from_address(_capsule_pointer(capsule, b"dltensor") + 8)
    device[:] = device_type, 0
    return torch._C._from_dlpack(capsule)


@functools.cache
def _operator(name):
    packet, _, overload = name.removeprefix("aten::").partition(".")
    return packet, getattr(getattr(torch.ops.aten, packet), overload or "default")


@tally.off_the_clock
def _run_on_host(name, *args, **kwargs):
    packet, operator = _operator(name)
    if operator.is_view or packet in ("set_", "is_set_to"):  # They touch no element.
        return operator.redispatch(_CPU_KERNEL, *args, **kwargs)
    if packet in _READ_BACK or (packet == "index" and _has_mask(args[1])):
        runtime.note_synchronisation()
    schema = zip(operator._schema.arguments, args, strict=False)
    if any(isinstance(value, (int, float)) and str(a.type) == "Tensor" for a, value in schema):
        operator = operator.overloadpacket  # torch has turned a wrapped number back into a number.
    crossing = _Crossing(packet)
    options = {key: crossing.to_host(value) for key, value in kwargs.items()}
    result = operator(*crossing.to_host(args), **options)
    is_new = packet in ("empty", "empty_strided")
    tally.counts["operators"] += not is_new and packet != "_local_scalar_dense"
    return _allocate_like(result) if is_new else crossing.to_device(result)


class _Crossing:
    """Takes one operator's arguments to the host, and its results back."""

    def __init__(self, packet):
        self._packet, self._aliases = packet, []

    def to_host(self, value):
        if isinstance(value, (list, tuple)):
            return [self.to_host(item) for item in value]
        if isinstance(value, torch.device):
            return torch.device("cpu")
        if not isinstance(value, Tensor):
            return value
        if not value.is_cuda:
            if value.dim() and self._packet not in _ACCEPT_HOST_INDICES:
                raise RuntimeError(f"Expected all tensors to be on the same device: {self._packet}")
            return value
        # An empty tensor may be an output, which the operator must be free to grow.
        empty = value.numel() == 0
        alias = torch.empty(value.shape, dtype=value.dtype) if empty else _relabel(value, _CPU)
        self._aliases.append((alias, value))
        return alias

    def to_device(self, value):
        if isinstance(value, (list, tuple)):
            return type(value)(map(self.to_device, value))
        if not isinstance(value, Tensor):
            return value
        for alias, original in self._aliases:
            if alias is value:
                same = alias.shape == original.shape
                return original if same else original.set_(_relabel(alias, _CUDA))
        return _relabel(value, _CUDA)


def _allocate_like(tensor):
    """Memory that holds junk, and is aligned as CUDA's is."""
    size = span(tensor.shape, tensor.stride()) * tensor.itemsize
    memory = torch.full((size + _ALIGNMENT,), JUNK, dtype=torch.uint8)
    memory = memory[-memory.data_ptr() % _ALIGNMENT :][:size].view(tensor.dtype)
    return _relabel(memory.as_strided(tensor.shape, tensor.stride()), _CUDA)


def _has_mask(indices):
    return any(index is not None and index.dtype == torch.bool for index in indices)


@tally.off_the_clock
def _copy(target, source, non_blocking=False):
    if target.is_cuda != source.is_cuda and not non_blocking:
        runtime.note_synchronisation()
    tally.counts["operators"] += target.is_cuda and source.is_cuda
    if target.numel():
        _relabel(target.detach(), _CPU).copy_(_relabel(source.detach(), _CPU))
    return target


def _accepting_device_arrays(as_tensor):
    """The CPU build leaves out torch's reading of `__cuda_array_interface__`."""

    @functools.wraps(as_tensor)
    def wrapper(data, *args, **kwargs):
        interface = getattr(data, "__cuda_array_interface__", None)
        if interface is not None and not isinstance(data, Tensor):
            (address, read_only), shape = interface["data"], interface["shape"]
            if read_only:
                raise TypeError("the read only flag is not supported, should always be False")
            like = torch.from_numpy(np.empty(0, interface["typestr"]))
            strides = interface.get("strides")
            strides = strides and [stride // like.itemsize for stride in strides]
            strides = strides or torch.empty(shape, device="meta").stride()
            size = span(shape, strides) * like.itemsize
            data = over_address(address, size, data).view(like.dtype).as_strided(shape, strides)
        return as_tensor(data, *args, **kwargs)

    return wrapper


def _restore(storage, location):
    """Unpickle a storage, such as a constant in Inductor's cache. The CPU build cannot make one."""
    if not location.startswith("cuda"):
        return None
    return torch.empty(0, dtype=torch.uint8).set_(storage).to("cuda").untyped_storage()


def _without_pinning(empty):
    """The CPU build cannot pin memory, and the simulated device has no need of it."""

    @functools.wraps(empty)
    def wrapper(*args, pin_memory=False, **kwargs):
        return empty(*args, **kwargs)

    return wrapper


def span(shape, strides):
    """The number of elements from a tensor's first to its last."""
    last = sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    return 0 if 0 in shape else last + 1
