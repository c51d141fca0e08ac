"""Which sort a `StringColumn` runs, and the operator that hides the adaptive one from tracing."""

from __future__ import annotations

import torch
from torch import Tensor

from strcol import _tuning
from strcol._keys import Order
from strcol._native import adaptive
from strcol._native.strings import Strings
from strcol._tensor import checks, dispatch, host, static
from strcol._tensor.kernels import TorchKernels


def argsort(strings: Strings[Tensor], order: Order) -> Tensor:
    if strings.max_bytes <= _tuning.STATIC_MAX_BYTES and not _repays_numba(strings):
        return static.argsort(strings, order)
    if dispatch.is_eager(strings.data):
        # Calling through the operator would import Dynamo, which takes seconds.
        return _argsort_adaptively(strings, order)
    return torch.ops.strcol.argsort(*strings, order.descending, order.nulls_last)


def _repays_numba(strings: Strings[Tensor]) -> bool:
    return dispatch.repays_numba(strings.data, strings.data.shape[0])


def _argsort_adaptively(strings: Strings[Tensor], order: Order) -> Tensor:
    checks.require_layout(strings)
    if _repays_numba(strings):
        return host.argsort(strings, order)
    return adaptive.argsort(TorchKernels(strings.data.device), strings, order)


@torch.library.custom_op("strcol::argsort", mutates_args=(), tags=[torch.Tag.cudagraph_unsafe])
def _argsort_operator(
    offsets: Tensor,
    data: Tensor,
    mask: Tensor | None,
    mask_offset: int,
    max_bytes: int,
    descending: bool,
    nulls_last: bool,
) -> Tensor:
    mask = None if mask is None else mask.contiguous()
    strings = Strings(offsets.contiguous(), data.contiguous(), mask, mask_offset, max_bytes)
    return _argsort_adaptively(strings, Order(descending, nulls_last))


@_argsort_operator.register_fake
def _(offsets: Tensor, *_: object) -> Tensor:
    return offsets.new_empty(offsets.shape[0] - 1, dtype=torch.int64)
