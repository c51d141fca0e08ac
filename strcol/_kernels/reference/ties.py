"""Comparing strings of any length, and refining ties.

Ties arrive laid end to end: `rows` lists the tied rows, tie `t` stops at `ends[t]`, and its rows
agree on their first `depths[t]` bytes. All three are int64 and contiguous.
"""

import torch
from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._kernels.interface import ALL_EQUAL
from strcol._kernels.reference.access import INT64_MIN, read_bytes, read_word, spans

# The most bytes compared in one step, over all pairs, unless each pair has only eight.
_STEP_BYTES = 1 << 22


def compare(strings: Strings[Tensor], left: Tensor, right: Tensor, order: Order) -> Tensor:
    """int8: -1, 0 or 1 as each `left` row precedes, ties or follows its `right` row."""
    signs = _difference(strings, left, right, torch.zeros_like(left))[1]
    left_valid, right_valid = spans(strings, left)[2], spans(strings, right)[2]
    by_nulls = (right_valid.long() - left_valid.long()) * order.null_side
    return torch.where(left_valid & right_valid, signs * order.direction, by_nulls).to(torch.int8)


def common_prefixes(strings: Strings[Tensor], rows: Tensor, ends: Tensor, depths: Tensor) -> Tensor:
    """For each tie, the first byte from its depth on where its rows differ, or `ALL_EQUAL`."""
    ties, firsts = _locate(rows, ends)
    agreed, signs = _difference(strings, rows, rows[firsts], depths[ties])
    agreed = torch.where(signs == 0, ALL_EQUAL, agreed)
    return torch.full_like(depths, ALL_EQUAL).scatter_reduce(0, ties, agreed, "amin")


def pack_ties(
    strings: Strings[Tensor],
    rows: Tensor,
    ends: Tensor,
    depths: Tensor,
    tie_bits: int,
    dtype: torch.dtype,
    descending: bool,
) -> Tensor:
    """Signed `dtype` keys: the tie's number in the top `tie_bits`, then the bytes at its depth."""
    ties, _ = _locate(rows, ends)
    starts, sizes, _ = spans(strings, rows)
    words = read_word(strings.data, starts + depths[ties], sizes - depths[ties])
    words = ~words if descending else words
    if tie_bits:
        words = (ties << 64 - tie_bits) | ((words >> tie_bits) & (2 ** (64 - tie_bits) - 1))
    return ((words ^ INT64_MIN) >> 64 - 8 * dtype.itemsize).to(dtype)


def mark_runs(keys: Tensor) -> Tensor:
    """bool: the first and the last of each run of two or more equal keys."""
    as_next = torch.nn.functional.pad(keys[1:] == keys[:-1], (1, 1))
    return as_next[1:] != as_next[:-1]


def sort_runs(
    strings: Strings[Tensor], rows: Tensor, ends: Tensor, depths: Tensor, run: int, descending: bool
) -> Tensor:
    """Within each tie, sort each `run` rows, stably. `run` is a power of two."""
    for power in range(run.bit_length() - 1):
        rows = merge_runs(strings, rows, ends, depths, 2**power, descending)
    return rows


def merge_runs(
    strings: Strings[Tensor], rows: Tensor, ends: Tensor, depths: Tensor, run: int, descending: bool
) -> Tensor:
    """Within each tie, merge sorted runs of `run` rows in pairs, stably. Returns the new `rows`."""
    ties, firsts = _locate(rows, ends)
    places = torch.arange(len(rows), device=rows.device)
    own = firsts + (places - firsts) // run * run
    in_second = (places - firsts) // run % 2 == 1
    other = torch.where(in_second, own - run, own + run).minimum(ends[ties])
    low, high = other, (other + run).minimum(ends[ties])
    for _ in range(run.bit_length()):
        middle = (low + high) // 2
        probes = rows[middle.clamp(max=len(rows) - 1)]
        signs = _difference(strings, probes, rows, depths[ties])[1] * (-1 if descending else 1)
        precedes = torch.where(in_second, signs <= 0, signs < 0) & (low < high)
        low, high = torch.where(precedes, middle + 1, low), torch.where(precedes, high, middle)
    return torch.empty_like(rows).scatter(0, places - run * in_second + low - other, rows)


def _locate(rows: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
    """For each tied row, its tie's number and where that tie starts."""
    ties = torch.searchsorted(ends, torch.arange(len(rows), device=rows.device), right=True)
    return ties, torch.nn.functional.pad(ends, (1, 0))[ties]


def _difference(
    strings: Strings[Tensor], left: Tensor, right: Tensor, depths: Tensor
) -> tuple[Tensor, Tensor]:
    """For each pair of rows, the first byte from `depths` on where they differ, and the sign."""
    left_starts, left_sizes, _ = spans(strings, left)
    right_starts, right_sizes, _ = spans(strings, right)
    limits = left_sizes.minimum(right_sizes)
    agreed, signs = limits.maximum(depths), (left_sizes - right_sizes).sign()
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
