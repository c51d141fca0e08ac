"""The kernels' tests run on CUDA, and on the CPU in a strict version of Triton's interpreter."""

import dataclasses
import os
import random

import numpy as np
import pytest

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    pytest.importorskip("triton")
    if request.param == "cpu":
        request.getfixturevalue("interpreter")
    return request.param


@pytest.fixture
def interpreter(monkeypatch):
    """Send CPU tensors to the kernels. Returns the list of kernels launched so far.

    Accesses outside a kernel's arguments fail, assertions are live, programs run in shuffled
    order, and new tensors hold junk.
    """
    if not INTERPRETED:
        pytest.skip("needs TRITON_INTERPRET=1, in a process of its own")
    import torch
    from triton.runtime import interpreter

    from strcol._tensor import dispatch

    builder, executor = interpreter.InterpreterBuilder, interpreter.GridExecutor
    launches, extents, turns = [], [], []

    def wrap(owner, name, before):
        original = getattr(owner, name)

        def wrapped(self, *args, **kwargs):
            return original(self, *(before(self, *args) or args), **kwargs)

        monkeypatch.setattr(owner, name, wrapped)

    def start(self, *args):
        launches.append(self.fn.__name__)
        extents[:] = [_extent(arg) for arg in args if isinstance(arg, torch.Tensor)]
        turns[:] = random.Random(len(launches)).sample(range(self.grid[0]), self.grid[0])

    def check(pointers, mask):
        addresses = pointers.data[np.broadcast_to(mask.data, pointers.data.shape).astype(bool)]
        width = max(1, pointers.get_element_ty().primitive_bitwidth // 8)
        inside = np.zeros(addresses.shape, bool)
        for low, high in extents:
            inside |= (addresses >= low) & (addresses + width <= high)
        assert inside.all(), "out of bounds"

    def require(self, condition, message):
        assert condition.data.all(), message

    wrap(executor, "__call__", start)
    wrap(builder, "set_grid_idx", lambda self, x, y, z: (turns[x], y, z))
    wrap(builder, "create_masked_load", lambda self, ptrs, mask, *_: check(ptrs, mask))
    wrap(builder, "create_masked_store", lambda self, ptrs, _, mask, *__: check(ptrs, mask))
    wrap(builder, "create_atomic_rmw", lambda self, _, ptrs, __, mask, *___: check(ptrs, mask))
    monkeypatch.setattr(builder, "create_assert", require)
    options = dataclasses.replace(interpreter.interpreter_builder.options, debug=True)
    monkeypatch.setattr(interpreter.interpreter_builder, "options", options)
    monkeypatch.setattr(dispatch, "TRITON_DEVICES", ("cpu",))

    def junk_like(like, size, **options):
        return like.new_full((size,) if isinstance(size, int) else size, 85, **options)

    monkeypatch.setattr(torch.Tensor, "new_empty", junk_like)
    return launches


def _extent(tensor):
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    size = (last + 1) * tensor.element_size() if tensor.numel() else 0
    return tensor.data_ptr(), tensor.data_ptr() + size


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Let a few dozen rows span several programs and tiles."""
    from strcol import _tuning

    monkeypatch.setattr(_tuning, "GPU_BLOCK", 32)
    monkeypatch.setattr(_tuning, "GPU_TILE_ROWS", 8)
