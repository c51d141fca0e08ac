"""An exact hash dictionary."""

import numpy as np

from strcol._core.strings import WORD_MASKS
from strcol._interop.arrow import buffers
from strcol._kernels.cpu.interface import ODD, Rows
from strcol._kernels.numba.compiling import kernel
from strcol._kernels.numba.hashing import MAX_PROBES
from strcol._kernels.numba.memory import Bytes, Integers, is_valid, least, load, prefetch

# The fields of a key. Three words cover a short value, with no branch on its size. A longer one has
# its start in place of its middle word.
_HEAD, _MIDDLE, _TAIL, _SIZE = range(4)
_FIELDS = 4
_COVERED_BYTES = 24
# Rows whose slots, and then entries, are all asked for before any is waited for.
_BATCH = 128
# So few entries stay in the cache.
_CACHED_ENTRIES = 512

Scratch = tuple[Integers, Integers, Integers]


def scratch(limit: int) -> Scratch:
    """The table, whose slots hold 0 or a code plus one; each code's key; and those of a batch."""
    table = buffers.empty(2 << (limit - 1).bit_length(), np.uint32)
    table[:] = 0
    entries = buffers.empty(limit * _FIELDS, np.int64).reshape(limit, _FIELDS)
    return table, entries, np.empty((_BATCH, _FIELDS), np.int64)


@kernel
def encode(
    offsets: Integers,
    data: Bytes,
    mask: Bytes,
    mask_offset: int,
    codes: Integers,
    examples: Rows,
    scratch: Scratch,
) -> int:
    """Number the values as they appear. Returns their count, or -1 if `examples` overflows."""
    table, entries, keys = scratch
    slot_mask, count = np.uint64(len(table) - 1), 0
    for first in range(0, len(codes), _BATCH):
        rows = np.uint64(least(_BATCH, len(codes) - first))
        for at in range(rows):
            row = np.uint64(first + at)
            start = np.int64(offsets[row])
            size = offsets[row + np.uint64(1)] - start
            if not is_valid(mask, mask_offset + first + at):
                size = -1  # No string has this size.
            kept = WORD_MASKS[np.uint64(least(size, 8) + (size < 0))]
            last = size - least(size, 8)
            head, tail = load(data, start) & kept, load(data, start + last) & kept
            middle = load(data, start + (last >> 1)) & kept
            state = (head + np.uint64(size)) * ODD
            if size > _COVERED_BYTES:
                middle = np.uint64(start)
                for place in range(8, last, 8):
                    state = (state ^ state >> 32 ^ load(data, start + place)) * ODD
            else:
                state = (state ^ state >> 32 ^ middle) * ODD
            slot = (state ^ state >> 32 ^ tail ^ tail >> 32) * ODD >> 40 & slot_mask
            prefetch(table, slot)
            keys[at, _HEAD], keys[at, _MIDDLE], keys[at, _TAIL] = head, middle, tail
            keys[at, _SIZE], codes[row] = size, slot

        for at in range(rows if count > _CACHED_ENTRIES else np.uint64(0)):
            prefetch(entries, (table[np.uint64(codes[np.uint64(first + at)])] - 1) * _FIELDS)

        for at in range(rows):
            row, size, ours = np.uint64(first + at), keys[at, _SIZE], keys[at, _MIDDLE]
            slot = np.uint64(codes[row])
            for probe in range(MAX_PROBES + 1):
                if table[slot] == 0:
                    if count == len(examples):
                        return -1
                    for field in range(_FIELDS):
                        entries[count, field] = keys[at, field]
                    examples[count] = row
                    count += 1
                    table[slot] = count
                    break
                known = np.uint64(table[slot] - 1)
                difference = entries[known, _HEAD] ^ keys[at, _HEAD] | entries[known, _SIZE] ^ size
                difference |= entries[known, _TAIL] ^ keys[at, _TAIL]
                theirs = entries[known, _MIDDLE]
                if size <= _COVERED_BYTES:
                    difference |= theirs ^ ours
                elif not difference:
                    for place in range(8, size - 8, 8):
                        difference |= load(data, ours + place) ^ load(data, theirs + place)
                if not difference:
                    break
                if probe == MAX_PROBES:
                    return -1
                slot = (slot + np.uint64(1)) & slot_mask
            codes[row] = table[slot] - 1
    return count
