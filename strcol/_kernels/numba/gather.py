"""Number rows, measure the chosen ones, and copy their bytes."""

from strcol._kernels.numba.compiling import kernel
from strcol._kernels.numba.memory import (
    AHEAD,
    Bytes,
    HostStrings,
    Integers,
    copy,
    is_valid,
    prefetch,
    span,
)

_MOVE = 32
_CACHE_LINE = 64


@kernel
def measure(
    strings: HostStrings, rows: Integers, starts: Integers, sizes: Integers, taken_mask: Bytes
) -> int:
    """Find each selected row's start and size, and set its bit. Returns the total size."""
    offsets, mask, mask_offset = strings.offsets, strings.mask, strings.mask_offset
    total = 0
    for at in range(len(rows)):
        if at + 2 * AHEAD < len(rows):
            prefetch(offsets, rows[at + 2 * AHEAD])
        start, stop = span(offsets, rows[at])
        size = stop - start
        if len(taken_mask):
            valid = int(is_valid(mask, mask_offset, rows[at]))
            taken_mask[at >> 3] |= valid << (at & 7)
            size *= valid
        starts[at], sizes[at] = start, size
        total += size
    return total


@kernel
def copy_rows(data: Bytes, starts: Integers, sizes: Integers, target: Bytes, base: int) -> None:
    """Fill `target` with the rows, and turn `sizes` into their end offsets, counted from `base`."""
    to = 0
    for at in range(len(starts)):
        if at + AHEAD < len(starts):
            upcoming, its_size = int(starts[at + AHEAD]), int(sizes[at + AHEAD])
            prefetch(data, upcoming)
            prefetch(data, upcoming + max(its_size, _MOVE) - 1)
            if its_size > _CACHE_LINE:
                prefetch(data, upcoming + _CACHE_LINE)
        start, size = int(starts[at]), int(sizes[at])
        # A fixed-size move is far cheaper than a call. The next rows overwrite its excess.
        if size <= _MOVE <= min(len(data) - start, len(target) - to):
            copy(target, to, data, start, _MOVE)
        elif _MOVE < size <= 2 * _MOVE:
            copy(target, to, data, start, _MOVE)
            copy(target, to + size - _MOVE, data, start + size - _MOVE, _MOVE)
        else:
            copy(target, to, data, start, size)
        to += size
        sizes[at] = base + to


@kernel
def count_up(numbers: Integers, first: int) -> None:
    for at in range(len(numbers)):
        numbers[at] = first + at
