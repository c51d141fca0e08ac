"""One round of the byte sort, done in place on the permutation.

NumPy's vector sort is fast only on bare integers, so a key and its row number share one uint64:

    | the next bytes, squeezed | row number |

The row number makes the sort stable. Squeezing spells each byte as its rank among the values seen
in its place, so that eight letters or digits fit where only five raw bytes would.
"""

import numpy as np

from strcol._kernels.numba.compiling import inlined, kernel
from strcol._kernels.numba.memory import (
    Bytes,
    HostStrings,
    Integers,
    fetch_ahead,
    span,
    word_at,
)
from strcol._kernels.numba.sharing import Share


@inlined
def _byte(word: np.uint64, place: int) -> np.uint64:
    return (word >> np.uint64(56 - 8 * place)) & np.uint64(255)


@kernel
def load_words(
    strings: HostStrings,
    rows: Integers,
    share: Share,
    descending: bool,
    words: Integers,
    seen: Bytes,
) -> None:
    """Read eight bytes of each tied row, and mark in `seen` the values in each of their places."""
    offsets, data = strings.offsets, strings.data
    (starts, stops, depths), _, low, high = share
    flip = np.uint64(-1 if descending else 0)
    for tie in range(len(starts)):
        depth = depths[tie]
        for at in range(max(starts[tie], low, 0), min(stops[tie], high)):
            fetch_ahead(offsets, data, rows, at, depth)
            start, stop = span(offsets, rows[at])
            word = words[at] = word_at(data, start + depth, stop) ^ flip
            for place in range(8):
                seen[place, _byte(word, place)] = 1


def squeezing(seen: Bytes, row_bits: int) -> tuple[Integers, int]:
    """Return what each byte in each place adds to a key, and how many places fit in whole."""
    digits = np.cumsum(seen, axis=1, dtype=np.uint64) - seen
    table = np.zeros((8, 256), np.uint64)
    room, whole = 1 << (64 - row_bits), 0
    for place, values in enumerate(seen.sum(axis=1).tolist()):
        if values > room:
            table[place] = digits[place] * room // values
            break
        room //= values
        table[place] = digits[place] * room
        whole += 1
    return table << row_bits, whole


@kernel
def attach_keys(words: Integers, table: Integers, share: Share, keyed: Integers) -> None:
    (starts, stops, _), _, low, high = share
    for tie in range(len(starts)):
        for at in range(max(starts[tie], low, 0), min(stops[tie], high)):
            word, key = words[at], keyed[at]
            for place in range(8):
                key += table[place, _byte(word, place)]
            keyed[at] = key


@kernel
def detach_keys(keyed: Integers, row_bits: int, share: Share, found: Integers) -> int:
    """Leave bare row numbers, and list runs of equal keys in `found`. Returns how many."""
    (starts, stops, depths), _, low, high = share
    shift = np.uint64(row_bits)
    row_mask = (np.uint64(1) << shift) - np.uint64(1)
    count = 0
    for tie in range(len(starts)):
        first, stop = max(starts[tie], low, 0), min(stops[tie], high)
        run_start = first
        for at in range(first, stop):
            value = keyed[at]
            keyed[at] = value & row_mask
            run_ends = at + 1 == stop or (value ^ keyed[at + 1]) >> shift != 0
            # Always written and only sometimes kept, since the CPU could not predict a branch.
            found[0, count], found[1, count], found[2, count] = run_start, at + 1, depths[tie]
            count += run_ends & (at > run_start)
            run_start = at + 1 if run_ends else run_start
    return count
