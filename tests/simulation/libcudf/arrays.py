"""The little of RMM and CuPy that cuDF needs, over NumPy."""

import ctypes
import functools
import types

import cupy
import numpy as np
import rmm
from cuda.bindings import runtime

from tests.simulation.libcudf.answering import replaces


@replaces(cupy, "ndarray")
class DeviceArray(np.ndarray):
    @property
    def __cuda_array_interface__(self):
        return self.__array_interface__

    def get(self):
        return np.array(self)


@replaces(rmm)
class DeviceBuffer:
    def __init__(self, *, ptr=0, size=0):
        self._bytes = np.empty(size, np.uint8)
        self.ptr, self.size = self._bytes.ctypes.data if size else 0, size
        self.__cuda_array_interface__ = self._bytes.__array_interface__ | {
            "data": (self.ptr, False)
        }
        if ptr:
            ctypes.memmove(self.ptr, ptr, size)

    @classmethod
    def to_device(cls, data, padding=1):
        source = np.frombuffer(data, np.uint8)
        buffer = cls(size=len(source) + -len(source) % padding)
        buffer._bytes[: len(source)] = source
        buffer._bytes[len(source) :] = 0
        return buffer


@replaces(rmm.pylibrmm.device_buffer)
def copy_ptr_to_host(address, target):
    target = np.frombuffer(target, np.uint8)
    ctypes.memmove(target.ctypes.data, address, len(target))


def on_host(value):
    """A NumPy view of anything with `__cuda_array_interface__`."""
    interface = getattr(value, "__cuda_array_interface__", None)
    if interface is None or isinstance(value, np.ndarray):
        return value
    if 0 in interface["shape"]:
        return np.empty(interface["shape"], interface["typestr"])
    interface = interface | {"data": tuple(interface["data"]), "version": 3}
    return np.asarray(types.SimpleNamespace(__array_interface__=interface, owner=value))


def _like_numpy(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return np.asarray(function(*map(on_host, args), **kwargs)).view(DeviceArray)

    return wrapper


_CREATION = ["arange", "array", "asarray", "ascontiguousarray", "empty", "full", "ones", "zeros"]
for _name in [*_CREATION, "all", "allclose"]:
    replaces(cupy, _name)(_like_numpy(getattr(np, _name)))


@replaces(cupy)
def asnumpy(array, order="C"):
    return np.array(on_host(array), order=order)


@replaces(cupy.cuda)
def get_current_stream():
    return types.SimpleNamespace(ptr=0, synchronize=lambda: None)


@replaces(runtime, "cudaGetDeviceCount")
def _count_devices():
    return runtime.cudaError_t.cudaSuccess, 1


@replaces(runtime, "cudaGetDevice")
def _get_device():
    return runtime.cudaError_t.cudaSuccess, 0


@replaces(rmm.pylibrmm.memory_resource._memory_resource, "getDevice")
def _current_device():
    return 0
