"""Comparing strings of any length."""

import torch
import triton.language as tl
from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._kernels.triton.access import compare_spans, lanes, load_spans
from strcol._kernels.triton.launching import Kernel


@Kernel
def _compare_kernel(
    offsets_ptr: tl.tensor,
    data_ptr: tl.tensor,
    mask_ptr: tl.tensor,
    mask_offset: tl.int64,
    left_ptr: tl.tensor,
    left_stride: tl.int64,
    right_ptr: tl.tensor,
    right_stride: tl.int64,
    direction: tl.int64,
    null_side: tl.int64,
    signs_ptr: tl.tensor,
    count: tl.int64,
    BLOCK: tl.constexpr,
) -> None:
    places = lanes(BLOCK)
    live = places < count
    left = tl.load(left_ptr + places * left_stride, live, other=0)
    right = tl.load(right_ptr + places * right_stride, live, other=0)
    ours, our_sizes, our_valid = load_spans(offsets_ptr, mask_ptr, mask_offset, left, live)
    theirs, their_sizes, their_valid = load_spans(offsets_ptr, mask_ptr, mask_offset, right, live)
    _, signs = compare_spans(data_ptr, ours, our_sizes, theirs, their_sizes, tl.zeros_like(places))
    by_nulls = (their_valid.to(tl.int64) - our_valid.to(tl.int64)) * null_side
    signs = tl.where(our_valid & their_valid, signs * direction, by_nulls)
    tl.store(signs_ptr + places, signs.to(tl.int8), live)


def compare(strings: Strings[Tensor], left: Tensor, right: Tensor, order: Order) -> Tensor:
    signs = left.new_empty(len(left), dtype=torch.int8)
    offsets, data, mask, mask_offset, _ = strings
    _compare_kernel.launch_over(
        len(signs),
        offsets, data, mask, mask_offset,
        left, left.stride(0), right, right.stride(0),
        order.direction, order.null_side, signs,
    )  # fmt: skip
    return signs
