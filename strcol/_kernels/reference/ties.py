"""The three steps of a round: pack keys, sort them, and list what still ties."""

import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.strings import INT32_MAX, Strings
from strcol._kernels.reference.access import read_word, spans
from strcol._kernels.reference.comparing import difference
from strcol._kernels.ties import KeyLayout, Ties


def pack_ties(
    strings: Strings[Tensor], positions: Tensor | None, ties: Ties, layout: KeyLayout, pivot: int
) -> tuple[Tensor, Tensor | None]:
    """The key of each tied row, and as int32 the row. No `positions` means the input's order.

    Each tie's pivot is the row `pivot / 2**32` of the way through it.
    """
    tie, firsts, ends, places = _locate(ties)
    rows = places if positions is None else positions[places]
    pivots = rows[firsts + ((ends - firsts) * pivot >> 32)]
    shared, signs = difference(strings, rows, pivots, ties.table[tie, 2].long())
    starts, sizes, _ = spans(strings, rows)

    shared_bits, byte_bits, whole_bytes, flipped = layout
    head = torch.where(signs > 0, ~shared, shared) & (2 << shared_bits) - 1
    word = read_word(strings.data, starts + shared, sizes - shared)
    word = word >> 64 - byte_bits & 2**byte_bits - 1
    tail = word & (1 << byte_bits - 8 * whole_bytes) - 1
    word += tail.maximum((sizes - shared).clamp(max=whole_bytes + 1)) - tail
    number = tie << shared_bits + 1 + byte_bits & 2**63 - 1  # Small ties leave it no room.
    return (number | head << byte_bits | word) ^ flipped, None if positions is None else rows.int()


def sort_small_ties(keys: Tensor, ties: Ties) -> tuple[Tensor, Tensor]:
    """As a stable `torch.sort`, but of each tie by itself."""
    moves = keys.argsort(stable=True)
    moves = moves[_locate(ties)[0][moves].argsort(stable=True)]
    return keys[moves], moves


def split_ties(
    keys: Tensor,
    moves: Tensor,
    rows: Tensor | None,
    ties: Ties,
    layout: KeyLayout,
    positions: Tensor,
    small: Ties,
) -> tuple[Ties, Ties]:
    """Put sorted rows in their places. Return the large ties, and `small` with the others added."""
    _, firsts, _, places = _locate(ties)
    positions[places] = moves if rows is None else rows[moves].long()

    begins = firsts == torch.arange(ties.rows, device=keys.device)
    begins[1:] |= keys[1:] != keys[:-1]
    heads = begins.nonzero()[:, 0]
    sizes = heads.diff(append=heads.new_full((1,), ties.rows))
    shared_bits, byte_bits, whole_bytes, flipped = layout
    keys = keys[heads] ^ flipped
    is_tied = (sizes > 1) & (keys & (1 << byte_bits - 8 * whole_bytes) - 1 > whole_bytes)
    head = keys >> byte_bits
    shared = torch.where(head >> shared_bits & 1 != 0, ~head, head) & 2**shared_bits - 1
    found = torch.stack([sizes, places[heads], (shared + whole_bytes).clamp(max=INT32_MAX)], 1)

    is_large = sizes > tuning.GPU_SMALL_TIE_ROWS
    large = ties.room_for_parts(tuning.GPU_SMALL_TIE_ROWS + 1)
    return _add(large, found[is_tied & is_large]), _add(small, found[is_tied & ~is_large])


def _add(ties: Ties, found: Tensor) -> Ties:
    sizes, places, depths = found.unbind(1)
    ends, total = ties.rows + sizes.cumsum(0), ties.total + len(found)
    ties.table[ties.total : total] = torch.stack([ends, places + sizes - ends, depths], 1)
    return Ties(ties.table, total, ties.rows + int(sizes.sum()))


def _locate(ties: Ties) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each tied row: its tie, the numbers at which that starts and ends, and its place."""
    ends, shifts, _ = ties.table[: ties.total].T.long().contiguous()
    numbers = torch.arange(ties.rows, device=ends.device)
    tie = torch.searchsorted(ends, numbers, right=True)
    return tie, torch.nn.functional.pad(ends, (1, 0))[tie], ends[tie], numbers + shifts[tie]
