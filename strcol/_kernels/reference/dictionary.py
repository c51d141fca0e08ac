"""An exact dictionary without probing, so that rows can be handled in any order.

Rows claim the slot that they hash to, and the lowest row number wins it. Each row then compares
itself with its slot's owner. Those that differ try again in a new table, with a new seed.
"""

import torch
from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._kernels.reference.access import read_word, spans
from strcol._kernels.reference.comparing import compare

# In a table of least row numbers, an entry that no row has claimed.
ABSENT = 2**63 - 1
# The hash reads this many leading bytes, the last eight, and the length.
HASHED_BYTES = 256
MULTIPLIER = 0x2545F4914F6CDD1D


def claim_slots(strings: Strings[Tensor], rows: Tensor, slots: int, seed: int) -> Tensor:
    """int64 [slots]: the lowest of `rows` that hashes to each slot, or `ABSENT`."""
    owners = torch.full((slots,), ABSENT, device=rows.device)
    return owners.scatter_reduce(0, _hash(strings, rows, slots, seed), rows, "amin")


def match_slots(strings: Strings[Tensor], rows: Tensor | None, owners: Tensor, seed: int) -> Tensor:
    """int32: the slot of each of `rows`, or of all rows; -1 unless it equals that slot's owner."""
    if rows is None:
        rows = torch.arange(strings.rows, device=owners.device)
    slots = _hash(strings, rows, len(owners), seed)
    claimed = owners[slots] != ABSENT
    equal = compare(strings, rows, torch.where(claimed, owners[slots], rows), Order()) == 0
    return torch.where(claimed & equal, slots, -1).int()


def first_places(codes: Tensor, size: int, backwards: bool) -> Tensor:
    """int64 [size]: each code's first place, counted from the start or the end; or `ABSENT`."""
    places = torch.arange(len(codes), device=codes.device)
    codes = codes.flip(0) if backwards else codes
    return places.new_full((size,), ABSENT).scatter_reduce(0, codes.long(), places, "amin")


def _hash(strings: Strings[Tensor], rows: Tensor, slots: int, seed: int) -> Tensor:
    """`slots` is a power of two."""
    starts, sizes, valid = spans(strings, rows)
    state = _mix(torch.where(valid, sizes, -1), torch.full_like(rows, seed << 40))
    skipped = (sizes - 8).clamp(min=0)
    state = _mix(state, read_word(strings.data, starts + skipped, sizes - skipped))
    for depth in range(0, min(int(skipped.max()), HASHED_BYTES), 8):
        word = read_word(strings.data, starts + depth, sizes - depth)
        state = torch.where(depth < skipped, _mix(state, word), state)
    return (state * MULTIPLIER >> 40) & (slots - 1)


def _mix(state: Tensor, word: Tensor) -> Tensor:
    state = (state ^ word) * MULTIPLIER
    return state ^ (state >> 32)
