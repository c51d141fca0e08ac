"""Kernels that compare whole strings."""

from strcol._kernels.interface import ALL_EQUAL
from strcol._kernels.numba.compiling import inlined, kernel
from strcol._kernels.numba.memory import (
    Bytes,
    HostStrings,
    Integers,
    compare,
    fetch_ahead,
    is_valid,
    load,
    memcmp,
    span,
    word_at,
)
from strcol._kernels.numba.sharing import Share

# `Order.direction` and `Order.null_side`. Derived inside a kernel, they become slow branches.
Sides = tuple[int, int]


@kernel
def compare_neighbours(strings: HostStrings, rows: Integers, sides: Sides, signs: Integers) -> None:
    offsets, data, mask, mask_offset, _ = strings
    direction, null_side = sides
    for at in range(len(signs)):
        fetch_ahead(offsets, data, rows, at, 0)
        left, right = rows[at], rows[at + 1]
        ours, theirs = is_valid(mask, mask_offset, left), is_valid(mask, mask_offset, right)
        if ours and theirs:
            signs[at] = direction * compare(offsets, data, left, right, 0)
        else:
            signs[at] = null_side * (int(theirs) - int(ours))


@kernel
def compare_to_row(
    strings: HostStrings, first_row: int, pivot: int, sides: Sides, signs: Integers
) -> None:
    """Compare consecutive rows with `pivot`. Its first word, read once, settles nearly all."""
    offsets, data, mask, mask_offset, _ = strings
    direction, null_side = sides
    start, stop = span(offsets, pivot)
    their_word, theirs = word_at(data, start, stop), is_valid(mask, mask_offset, pivot)
    for at in range(len(signs)):
        ours = is_valid(mask, mask_offset, first_row + at)
        start, stop = span(offsets, first_row + at)
        word = word_at(data, start, stop)
        if not (ours and theirs):
            signs[at] = null_side * (int(theirs) - int(ours))
        elif word != their_word:
            signs[at] = direction if word > their_word else -direction
        else:
            signs[at] = direction * compare(offsets, data, first_row + at, pivot, 8)


@inlined
def _first_difference(data: Bytes, left: int, right: int, depth: int, limit: int) -> int:
    while depth + 8 <= limit and load(data, left + depth) == load(data, right + depth):
        depth += 8
    while depth < limit and data[left + depth] == data[right + depth]:
        depth += 1
    return depth


@inlined
def common_prefix(
    offsets: Integers, data: Bytes, positions: Integers, first: int, low: int, high: int, depth: int
) -> int:
    """The first byte from `depth` on where any of `positions[low:high]` differs from `first`."""
    best = ALL_EQUAL
    theirs, their_stop = span(offsets, first)
    for at in range(low, high):
        fetch_ahead(offsets, data, positions, at, depth)
        ours, our_stop = span(offsets, positions[at])
        limit = min(our_stop - ours, their_stop - theirs, best)
        if limit - depth > 16 and memcmp(data, theirs + depth, ours + depth, limit - depth) == 0:
            agreed = limit
        else:
            agreed = _first_difference(data, theirs, ours, depth, limit)
        if agreed < limit or our_stop - ours != their_stop - theirs:
            best = min(best, agreed)
            if best == depth:
                break
    return best


@kernel
def common_prefixes(
    strings: HostStrings, positions: Integers, share: Share, shared: Integers
) -> None:
    """Compare the rows at `positions[low:high]` with the first row of their tie."""
    offsets, data = strings.offsets, strings.data
    (starts, stops, depths), _, low, high = share
    for tie in range(len(starts)):
        first, start, stop = positions[starts[tie]], max(starts[tie], low), min(stops[tie], high)
        shared[tie] = common_prefix(offsets, data, positions, first, start, stop, depths[tie])
