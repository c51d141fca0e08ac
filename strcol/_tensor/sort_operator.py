"""`StringColumn`'s sort, and the operator that hides the adaptive one from tracing."""

import torch
from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._kernels import adaptive, checks, dispatch, sorting, static
from strcol._kernels.on_arrays import cpu_kernels
from strcol._kernels.on_tensors import TorchKernels


def argsort(strings: Strings[Tensor], order: Order) -> Tensor:
    if sorting.suits_static(strings, on_numba=_repays_numba(strings), may_read_back=False):
        return static.argsort(strings, order)
    if dispatch.is_eager(strings.data):
        # Calling through the operator would import Dynamo, which takes seconds.
        return _argsort_adaptively(strings, order)
    offsets, data, mask, mask_offset, max_bytes = strings
    return torch.ops.strcol.argsort(
        offsets, data, mask, mask_offset, max_bytes, order.descending, order.nulls_last
    )


def _repays_numba(strings: Strings[Tensor]) -> bool:
    return dispatch.repays_numba(strings.data, strings.data.shape[0])


def _argsort_adaptively(strings: Strings[Tensor], order: Order) -> Tensor:
    checks.require_layout(strings)
    if _repays_numba(strings):
        return torch.from_numpy(adaptive.argsort(cpu_kernels(), strings.map(Tensor.numpy), order))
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
    strings = Strings(offsets, data, mask, mask_offset, max_bytes).map(torch.Tensor.contiguous)
    return _argsort_adaptively(strings, Order(descending, nulls_last))


@_argsort_operator.register_fake
def _(offsets: Tensor, *_: object) -> Tensor:
    return offsets.new_empty(offsets.shape[0] - 1, dtype=torch.int64)
