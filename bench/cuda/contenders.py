"""The contenders that more than one GPU suite enters."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

import strcol
from bench import names
from bench.cuda import data, prior, rapids, stand_in
from bench.cuda.data import Packed
from bench.harness import Contender
from strcol._core.order import Order
from strcol._kernels import sorting
from strcol._kernels.on_tensors import TorchKernels

Check = Callable[[Any], bool]


def start_afresh() -> None:
    """Drop the last case's graphs and cached memory, which cuDF's allocator could not reuse."""
    torch.compiler.reset()
    torch.cuda.empty_cache()


def compiled(function: Callable[..., Any], device: str) -> Callable[..., Any]:
    """Compile for one shape, which is the fastest. A rehearsal traces, but generates no code."""
    backend = "inductor" if device == "cuda" else "eager"
    return torch.compile(function, fullgraph=True, dynamic=False, backend=backend)


def as_strcol(column: Packed) -> strcol.StringColumn:
    return strcol.StringColumn(column.offsets, column.data, max_bytes=column.max_bytes())


def engine_order(column: strcol.StringColumn) -> Tensor:
    """The order as `strcol.sort` finds it for data on the device: static or adaptive, by size."""
    return sorting.argsort(TorchKernels(column.data.device), column._strings, Order())


def engine_sort(column: strcol.StringColumn) -> Any:
    return TorchKernels(column.data.device).gather(column._strings, engine_order(column))


def prior_sorts(column: Packed, is_right: Check) -> tuple[Contender, Contender]:
    """Eager, and compiled."""
    arguments = column, column.max_bytes()
    compiled_sort = compiled(prior.sort, column.data.device.type)
    return (
        Contender(names.PRIOR_EAGER, partial(prior.sort, *arguments), is_right),
        Contender(names.PRIOR_COMPILED, partial(compiled_sort, *arguments), is_right),
    )


def cudf_sort(column: Packed, is_right: Check) -> Contender:
    """cuDF itself, or its stand-in where it is not installed."""
    if not rapids.has_cudf(column.data.device.type):
        return Contender(names.STAND_IN, partial(stand_in.sort, column), is_right)
    return through_cudf(partial(rapids.sort, rapids.wrap(column)), is_right)


def through_cudf(run: Callable[[], Any], is_right: Check) -> Contender:
    """A direct call, whose result is unwrapped off the clock."""
    return Contender(names.CUDF, run, lambda table: is_right(rapids.unwrap(table)))


def limits(column: Packed) -> list[Contender]:
    """A sort of as many integers and a copy of as many bytes: the floor for order and gather."""
    integers = data.random_integers(-(2**63), 2**63 - 1, column.rows, column.data.device.type)

    def is_sorted(result: tuple[Tensor, Tensor]) -> bool:
        values, order = result
        return bool((values[:-1] <= values[1:]).all()) and torch.equal(integers[order], values)

    return [
        Contender(names.INT64_SORT, integers.sort, is_sorted),
        Contender(names.DEVICE_COPY, column.data.clone, partial(torch.equal, column.data)),
    ]
