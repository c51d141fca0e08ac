"""Comparing strings of any length."""

import torch
from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._kernels.reference.access import read_bytes, spans

# The most bytes compared in one step, over all pairs, unless each pair has only eight.
_STEP_BYTES = 1 << 22


def compare(strings: Strings[Tensor], left: Tensor, right: Tensor, order: Order) -> Tensor:
    """int8: -1, 0 or 1 as each `left` row precedes, ties or follows its `right` row."""
    signs = difference(strings, left, right, torch.zeros_like(left))[1]
    left_valid, right_valid = spans(strings, left)[2], spans(strings, right)[2]
    by_nulls = (right_valid.long() - left_valid.long()) * order.null_side
    return torch.where(left_valid & right_valid, signs * order.direction, by_nulls).to(torch.int8)


def difference(
    strings: Strings[Tensor], left: Tensor, right: Tensor, depths: Tensor
) -> tuple[Tensor, Tensor]:
    """How many bytes each pair of rows shares, given that it shares `depths`; and the sign."""
    left_starts, left_sizes, _ = spans(strings, left)
    right_starts, right_sizes, _ = spans(strings, right)
    limits = left_sizes.minimum(right_sizes)
    agreed, signs = limits.clone(), (left_sizes - right_sizes).sign()
    pairs = torch.nonzero((depths < limits) & (left != right))[:, 0]
    done, width = 0, 8
    while len(pairs):
        places = (depths[pairs] + done)[:, None] + torch.arange(width, device=left.device)
        wanted = places < limits[pairs, None]
        ours = read_bytes(strings.data, left_starts[pairs, None] + places, wanted)
        theirs = read_bytes(strings.data, right_starts[pairs, None] + places, wanted)
        differs, first = (ours != theirs).max(1, keepdim=True)
        settled = differs[:, 0]
        agreed[pairs[settled]] = places.gather(1, first)[differs]
        signs[pairs[settled]] = torch.where((ours > theirs).gather(1, first)[differs], 1, -1)
        pairs = pairs[~settled & wanted[:, -1]]
        done, width = done + width, max(8, min(4 * width, _STEP_BYTES // (len(pairs) + 1)))
    return agreed, signs
