"""Build and call stand_in.cu: CUB's stable merge sort on bytes, then an exact gather."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import shutil
import subprocess
from pathlib import Path

import torch
from torch import Tensor

from bench.cuda.data import Packed
from bench.harness import ROOT, Unavailable

_SOURCE = Path(__file__).with_suffix(".cu")
_REHEARSAL_CAPABILITY = (9, 0)


class _Column(ctypes.Structure):
    _fields_ = (
        ("offsets", ctypes.c_void_p),
        ("data", ctypes.c_void_p),
        ("stream", ctypes.c_void_p),
        ("wide_offsets", ctypes.c_bool),
        ("on_host", ctypes.c_bool),
    )


@functools.cache
def _library(on_host: bool) -> ctypes.CDLL:
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if nvcc is None:
        raise Unavailable("nvcc is not on the PATH")
    major, minor = _REHEARSAL_CAPABILITY if on_host else torch.cuda.get_device_capability()
    target = f"sm_{major}{minor}"
    digest = hashlib.sha256(_SOURCE.read_bytes()).hexdigest()[:12]
    built = ROOT / "build" / f"stand_in_{target}_{digest}.so"
    if not built.exists():
        built.parent.mkdir(exist_ok=True)
        partial = built.with_suffix(".partial")
        flags = ["-O3", "-std=c++17", f"-arch={target}", "-shared", "-Xcompiler=-fPIC"]
        subprocess.run([nvcc, *flags, str(_SOURCE), "-o", str(partial)], check=True)
        partial.replace(built)
    return ctypes.CDLL(str(built))


def _call(name: str, column: Packed, rows: int, *tensors: Tensor) -> None:
    on_host = not column.data.is_cuda
    function = getattr(_library(on_host), name)
    view = _Column(
        column.offsets.data_ptr(),
        column.data.data_ptr(),
        None if on_host else torch.cuda.current_stream().cuda_stream,
        column.offsets.dtype == torch.int64,
        on_host,
    )
    pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in tensors]
    scratch_bytes = ctypes.c_size_t(1)

    def run(scratch: int | None) -> None:
        space = ctypes.c_void_p(scratch), ctypes.byref(scratch_bytes)
        if status := function(ctypes.byref(view), *space, rows, *pointers):
            raise RuntimeError(f"{name} failed with CUDA error {status}")

    run(None)
    scratch = column.data.new_empty(scratch_bytes.value)
    run(scratch.data_ptr())


def take(column: Packed, positions: Tensor) -> Packed:
    """`positions` are int32, as cuDF's are."""
    rows = len(positions)
    offsets = positions.new_empty(rows + 1, dtype=torch.int64)
    _call("gather_offsets", column, rows, positions, offsets)
    data = column.data.new_empty(int(offsets[-1]))
    _call("gather_bytes", column, rows, positions, offsets, data)
    return Packed(offsets, data)


def sort(column: Packed) -> Packed:
    order = column.data.new_empty(column.rows, dtype=torch.int32)
    _call("stable_order", column, column.rows, order)
    return take(column, order)
