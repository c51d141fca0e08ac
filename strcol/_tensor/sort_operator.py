"""`StringColumn`'s sort, and the operator that hides the adaptive one from tracing."""

import torch
from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._core.tuning import STATIC_MAX_BYTES
from strcol._interop.torch import tensors
from strcol._kernels import adaptive, checks, cpu_tensors, dispatch, static
from strcol._kernels.on_tensors import TorchKernels


def argsort(strings: Strings[Tensor], order: Order) -> Tensor:
    if dispatch.is_on_host(strings.data):
        return torch.from_numpy(cpu_tensors.argsort(strings, order))
    if strings.max_bytes <= STATIC_MAX_BYTES:
        return static.argsort(strings, order)
    if dispatch.is_eager(strings.data):
        # Calling through the operator would import Dynamo, which takes seconds.
        return _argsort_adaptively(strings, order)
    offsets, data, mask, mask_offset, max_bytes = strings
    return torch.ops.strcol.argsort(
        offsets, data, mask, mask_offset, max_bytes, order.descending, order.nulls_last
    )


def sort(strings: Strings[Tensor], order: Order) -> Strings[Tensor]:
    if dispatch.is_on_host(strings.data):
        return cpu_tensors.sort(strings, order)
    return static.gather(strings, argsort(strings, order), strings.data.shape[0])


def _argsort_adaptively(strings: Strings[Tensor], order: Order) -> Tensor:
    if strings.data.is_cpu:
        return torch.from_numpy(cpu_tensors.argsort(strings, order))
    checks.require_layout(strings)
    # The bound may be loose, and each of its bits takes one from the keys.
    return adaptive.argsort(TorchKernels(strings.data.device), tensors.measured(strings), order)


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
