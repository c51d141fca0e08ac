"""Capture the static path in a CUDA graph, and replay it on new batches."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from strcol._interop.torch import masks
from strcol._interop.torch.private import pytree
from strcol._tensor.column import StringColumn


def capture(function: Callable[..., Any], *examples: StringColumn | Tensor) -> Callable[..., Any]:
    """Record `function(*examples)` as one CUDA graph, and return a function that replays it.

    A replay copies its arguments into the graph's buffers, launches the graph, and returns copies
    of the results. A tensor must match its example's shape and dtype. A column must have as many
    rows as its example, no greater `max_bytes`, and a mask only if the example has one.

    `function` must read nothing back, so sorts need `max_bytes <= 56`. Call a replay from one
    thread and one stream at a time.
    """
    inputs = [reserve(example) for example in examples]
    devices = {leaf.device for leaf in pytree.tree_leaves(inputs) if leaf is not None}
    if len(devices) != 1 or (device := next(iter(devices))).type != "cuda":
        found = ", ".join(sorted(map(str, devices))) or "no example"
        raise ValueError(f"capture needs examples on one CUDA device, but got {found}; use .to()")

    if torch.cuda.get_allocator_backend() == "pluggable":
        raise RuntimeError(
            "capture needs torch's own allocator, which keeps a graph's memory aside for it; "
            "do not call strcol.use_rmm() in a process that captures"
        )

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.device(device):
        function(*inputs)  # Triton compiles its kernels on first use, which cannot be captured.
        with torch.cuda.graph(graph, stream=torch.cuda.Stream(device)):
            leaves, structure = pytree.tree_flatten(function(*inputs))

    def replay(*batch: StringColumn | Tensor) -> Any:
        if len(batch) != len(inputs):
            raise TypeError(
                f"the graph was captured with {len(inputs)} arguments, not {len(batch)}"
            )
        for buffers, value in zip(inputs, batch, strict=True):
            refill(buffers, value)
        graph.replay()
        return structure.unflatten([x.clone() if isinstance(x, Tensor) else x for x in leaves])

    # The graph reads any tensors that `function` holds, so it must live as long as `replay`.
    return functools.update_wrapper(replay, function, updated=())


def reserve(example: StringColumn | Tensor) -> StringColumn | Tensor:
    """A copy of `example`, with room for any batch of its size."""
    if isinstance(example, StringColumn):
        return example.take(torch.arange(len(example), device=example.data.device))
    if not isinstance(example, Tensor):
        raise TypeError(
            f"an example must be a StringColumn or a tensor, not {type(example).__name__}; "
            "bind constants with functools.partial"
        )
    return example.clone(memory_format=torch.contiguous_format)


def refill(buffers: StringColumn | Tensor, value: StringColumn | Tensor) -> None:
    """Copy `value` into what `reserve` returned."""
    if not _fits(buffers, value):
        raise ValueError(
            f"a graph captured for {_describe(buffers)} cannot replay {_describe(value)}; "
            "capture again, with an example of this size and of the largest bound"
        )
    if isinstance(buffers, Tensor):
        buffers.copy_(value)  # type: ignore[arg-type]
        return
    assert isinstance(value, StringColumn)
    if len(value.data) > len(buffers.data):  # A slice may sit in a buffer of any size.
        value = value.take(torch.arange(len(value), device=value.data.device))
    buffers.offsets.copy_(value.offsets)
    buffers.data[: len(value.data)].copy_(value.data)
    if buffers.mask is not None:
        bits = value.mask
        if bits is None or value.mask_offset:
            bits = masks.pack(value.is_valid())
        size = (len(value) + 7) // 8
        buffers.mask[:size].copy_(bits[:size])


def _fits(buffers: StringColumn | Tensor, value: Any) -> bool:
    if isinstance(buffers, Tensor):
        same_kind = isinstance(value, Tensor) and value.dtype == buffers.dtype
        return same_kind and value.shape == buffers.shape
    return (
        isinstance(value, StringColumn)
        and len(value) == len(buffers)
        and value.max_bytes <= buffers.max_bytes
        and (value.mask is None or buffers.mask is not None)
    )


def _describe(value: Any) -> str:
    if isinstance(value, StringColumn):
        masked = "no mask" if value.mask is None else "a mask"
        return f"{len(value)} rows of up to {value.max_bytes} bytes with {masked}"
    if isinstance(value, Tensor):
        return f"a {value.dtype} tensor of shape {tuple(value.shape)}"
    return f"a {type(value).__name__}"
