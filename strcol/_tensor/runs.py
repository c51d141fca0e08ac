"""Runs of equal rows in sorted order, and the operator that hides long rows from tracing."""

import torch
from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._interop.torch import tensors
from strcol._kernels import checks, cpu_tensors, dispatch, predicates


def starts(strings: Strings[Tensor], positions: Tensor) -> Tensor:
    """bool [rows]: which of the sorted `positions` hold a value that the one before does not."""
    places = torch.arange(strings.rows, device=positions.device)
    earlier = positions[(places - 1).clamp(min=0)]
    width = predicates.key_width(strings.max_bytes)
    if width is not None and not dispatch.is_on_host(strings.data):
        keys = predicates.keys(strings, width)
        differs = (keys[:, earlier] != keys[:, positions]).any(0)
    elif dispatch.is_eager(strings.data):
        differs = _differs(strings, earlier, positions)
    else:
        offsets, data, mask, mask_offset, max_bytes = strings
        differs = torch.ops.strcol.differs(
            offsets, data, mask, mask_offset, max_bytes, earlier, positions
        )
    return (differs | (places == 0)) & tensors.valid_flags(strings)[positions]


def _differs(strings: Strings[Tensor], left: Tensor, right: Tensor) -> Tensor:
    """Whether each `left` row differs from its `right` row, where both are valid."""
    if strings.data.is_cpu:
        ours, theirs = (cpu_tensors.gather(strings, rows.numpy(), None) for rows in (left, right))
        return cpu_tensors.compare(ours, theirs, "not_equal")
    checks.require_layout(strings)
    return dispatch.primitives(strings.data).compare(strings, left, right, Order()) != 0


@torch.library.custom_op("strcol::differs", mutates_args=(), tags=[torch.Tag.cudagraph_unsafe])
def _differs_operator(
    offsets: Tensor,
    data: Tensor,
    mask: Tensor | None,
    mask_offset: int,
    max_bytes: int,
    left: Tensor,
    right: Tensor,
) -> Tensor:
    strings = Strings(offsets, data, mask, mask_offset, max_bytes).map(torch.Tensor.contiguous)
    return _differs(strings, left, right)


@_differs_operator.register_fake
def _(*arguments: Tensor) -> Tensor:
    return arguments[-1].new_empty(arguments[-1].shape, dtype=torch.bool)
