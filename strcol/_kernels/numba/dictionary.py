"""An exact hash dictionary."""

import numpy as np

from strcol._core.strings import WORD_MASKS
from strcol._kernels.cpu.interface import ODD, Rows
from strcol._kernels.numba.compiling import kernel
from strcol._kernels.numba.hashing import MAX_PROBES
from strcol._kernels.numba.memory import Bytes, Integers, is_valid, least, load

# The fields of an entry. The first three decide equality for values of up to 16 bytes.
_HEAD, _TAIL, _SIZE, _START = range(4)


def scratch(limit: int) -> tuple[Integers, Integers]:
    """The table, whose slots hold 0 or an entry's number plus one, and room for the entries."""
    return np.zeros(2 << (limit - 1).bit_length(), np.uint32), np.empty((limit, 4), np.int64)


@kernel
def encode(
    offsets: Integers,
    data: Bytes,
    mask: Bytes,
    mask_offset: int,
    codes: Integers,
    examples: Rows,
    table: Integers,
    entries: Integers,
) -> int:
    """Number the values as they appear. Returns their count, or -1 if `examples` overflows."""
    slot_mask, count = np.uint64(len(table) - 1), 0
    for row in range(len(codes)):
        start = np.int64(offsets[row])
        size = offsets[row + 1] - start
        kept = WORD_MASKS[np.uint64(least(size, 8))]
        head = load(data, start) & kept
        tail = load(data, start + size - least(size, 8)) & kept
        if not is_valid(mask, mask_offset + row):
            size, head, tail = -1, np.uint64(0), np.uint64(0)  # No string has this size.
        state = (head + np.uint64(size)) * ODD
        for at in range(8, size - 8, 8):
            state = (state ^ state >> 32 ^ load(data, start + at)) * ODD
        slot = (state ^ state >> 32 ^ tail ^ tail >> 32) * ODD >> 40 & slot_mask

        for probe in range(MAX_PROBES + 1):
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
            difference = entries[known, _HEAD] ^ head | entries[known, _TAIL] ^ tail
            if not difference | entries[known, _SIZE] ^ size:
                for at in range(8, size - 8, 8):
                    difference |= load(data, start + at) ^ load(data, entries[known, _START] + at)
                if not difference:
                    break
            if probe == MAX_PROBES:
                return -1
            slot = (slot + np.uint64(1)) & slot_mask
        codes[row] = table[slot] - 1
    return count
