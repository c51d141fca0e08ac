"""Give each word of one tie, `words[low:low + size]`, a small digit that ascends as they do.

Each function returns how many digits there can be.
"""

import numpy as np

from strcol._kernels.cpu.interface import ODD, Words
from strcol._kernels.numba.compiling import inlined
from strcol._kernels.numba.memory import Integers, count_lesser, leading_zeros, least

MAX_BITS = 12
# Up to this many words, counting the lesser ones for each is quicker than a radix pass.
COUNTED_WORDS = 96
_SLOTS = 256  # so that a byte numbers them, and wraps round


@inlined
def by_leading_bits(words: Words, low: int, size: int, varying: int, digits: Integers) -> int:
    # Clearing and scanning more digits than half the words costs more than it saves.
    bits, alike = least(62 - leading_zeros(size), MAX_BITS), leading_zeros(varying)
    for at in range(size):
        digits[at] = words[np.uint64(low + at)] << alike >> 64 - bits
    return 1 << bits


@inlined
def by_rank(
    words: Words, low: int, size: int, digits: Integers, slots: Integers, seen: Words
) -> int:
    """Where few words repeat, as the folders of paths do, one pass tells them all apart.

    Returns 0 if they are not few. There must be more than `COUNTED_WORDS`, with room in `seen`.
    """
    repeats = 0
    for at in range(4):
        for other in range(4, 20):
            repeats += words[np.uint64(low + at)] == words[np.uint64(low + other)]
    if not repeats:
        return 0

    for at in range(_SLOTS):
        slots[at] = 0  # Otherwise one more than a word's place in `seen`.
    kinds = 0
    for at in range(size):
        word = words[np.uint64(low + at)]
        slot = np.uint8(word * ODD >> 56)
        while slots[slot] and seen[np.uint64(slots[slot] - 1)] != word:
            slot = np.uint8(slot + 1)
        if not slots[slot]:
            if kinds == COUNTED_WORDS:
                return 0
            seen[kinds], slots[slot] = word, kinds + 1
            kinds += 1
        digits[at] = slots[slot] - 1

    ranks = slots
    count_lesser(seen, kinds, ranks)
    for at in range(size):
        digits[at] = ranks[digits[at]]
    return kinds
