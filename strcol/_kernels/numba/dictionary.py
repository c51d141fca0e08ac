"""An exact hash dictionary, and a counting sort of its codes."""

import numpy as np

from strcol._kernels.numba.compiling import inlined, kernel
from strcol._kernels.numba.memory import (
    HostStrings,
    Integers,
    is_valid,
    load,
    memcmp,
    span,
    word_at,
)

_ODD = np.uint64(0x9E3779B97F4A7C15)
# A table at most half full has no chain this long, unless its values were built to collide.
_MAX_PROBES = 128
# The fields of an entry. The first three decide equality for values of up to 16 bytes.
_HEAD, _TAIL, _SIZE, _START = range(4)


@inlined
def _mix(state: np.uint64, word: np.uint64) -> np.uint64:
    state = (state ^ word) * _ODD
    return state ^ (state >> np.uint64(32))


def scratch(limit: int) -> tuple[Integers, Integers]:
    """The table, whose slots hold 0 or an entry's number plus one, and room for the entries."""
    return np.zeros(2 << (limit - 1).bit_length(), np.uint32), np.empty((limit, 4), np.uint64)


@kernel
def encode(
    strings: HostStrings,
    codes: Integers,
    first_code: int,
    examples: Integers,
    table: Integers,
    entries: Integers,
) -> int:
    """Number the values from `first_code`. Returns their count, or -1 if `examples` overflows."""
    offsets, data, mask, mask_offset, _ = strings
    slot_mask = np.uint64(len(table) - 1)
    count = 0
    for row in range(len(codes)):
        start, stop = span(offsets, row)
        if not is_valid(mask, mask_offset, row):
            stop = start - 1  # No string has this size, so nulls get an entry of their own.
        size = stop - start
        head = word_at(data, start, stop)
        tail = word_at(data, max(stop - 8, start), stop)
        state = _mix(np.uint64(size), head)
        for at in range(start + 8, stop - 8, 8):
            state = _mix(state, load(data, at))
        slot = (_mix(state, tail) * _ODD) >> np.uint64(40) & slot_mask

        for probe in range(_MAX_PROBES + 1):
            if table[slot] == 0:
                if count == len(examples):
                    return -1
                entries[count, _HEAD], entries[count, _TAIL] = head, tail
                entries[count, _SIZE], entries[count, _START] = size, start
                examples[count] = row
                count += 1
                table[slot] = count
                break
            known = np.uint64(table[slot] - 1)
            alike = (entries[known, _HEAD] == head) & (entries[known, _TAIL] == tail)
            if alike & (entries[known, _SIZE] == np.uint64(size)) and (
                size <= 16 or memcmp(data, np.int64(entries[known, _START]), start, size) == 0
            ):
                break
            if probe == _MAX_PROBES:
                return -1
            slot = (slot + np.uint64(1)) & slot_mask
        codes[row] = first_code + table[slot] - 1
    return count


@kernel
def first_places(codes: Integers, backwards: bool, places: Integers) -> None:
    for place in range(len(codes)):
        code = np.uint64(codes[len(codes) - 1 - place if backwards else place])
        if place < places[code]:
            places[code] = place


@kernel
def count_ranks(codes: Integers, rank_of: Integers, counts: Integers) -> None:
    for code in codes:
        counts[rank_of[np.uint32(code)]] += 1


@kernel
def scatter(
    codes: Integers, rank_of: Integers, places: Integers, first_row: int, positions: Integers
) -> None:
    """Write each row's number at the next free place of its rank."""
    for row in range(len(codes)):
        rank = rank_of[np.uint32(codes[row])]
        positions[np.uint64(places[rank])] = first_row + row
        places[rank] += 1
