"""A gather for `StringColumn`, whose indices, offsets and bound are not to be trusted."""

import numpy as np

from strcol._core import tuning
from strcol._core.strings import Strings
from strcol._core.threads import parallel_map
from strcol._kernels.checks import BAD_INDEX, BAD_LAYOUT
from strcol._kernels.numba import gather
from strcol._kernels.numba.compiling import kernel
from strcol._kernels.numba.launchers import row_spans
from strcol._kernels.numba.memory import (
    FAR_AHEAD,
    NO_MASK,
    Bytes,
    Integers,
    is_valid,
    least,
    prefetch,
)

_INDEX_FAULT, _LAYOUT_FAULT = -1, -2


def take(
    source: Strings[Integers], indices: Integers, capacity: int | None
) -> tuple[Integers, Bytes, Integers | None]:
    """int64 offsets, the bytes padded to `capacity`, and which rows are valid if any may not be."""
    rows, mask = len(indices), NO_MASK if source.mask is None else source.mask
    starts, offsets = np.empty(rows, np.int64), np.zeros(rows + 1, np.int64)
    sizes, valid = offsets[1:], np.empty(rows, np.bool_)  # The copy turns sizes into offsets.
    limits = len(source.data), min(source.max_bytes, len(source.data))
    total = _measure(
        source.offsets, mask, source.mask_offset, *limits, indices, starts, sizes, valid
    )
    if total == _INDEX_FAULT:
        raise IndexError(BAD_INDEX)
    if total == _LAYOUT_FAULT or (capacity is not None and total > capacity):
        raise ValueError(BAD_LAYOUT)
    data = np.zeros(total if capacity is None else capacity, np.uint8)
    if rows < tuning.CPU_ROWS_PER_THREAD:  # Asking how to share them would take as long.
        gather.copy_rows(source.data, starts, sizes, data[:total], 0)
    else:
        _copy_on_threads(source.data, starts, sizes, data)
    return offsets, data, None if source.mask is None else valid


def _copy_on_threads(source: Bytes, starts: Integers, sizes: Integers, target: Bytes) -> None:
    shares, base = [], 0
    for start, stop in row_spans(len(starts)):
        end = base + int(sizes[start:stop].sum())
        shares.append((source, starts[start:stop], sizes[start:stop], target[base:end], base))
        base = end
    parallel_map(lambda share: gather.copy_rows(*share), shares, len(shares))


@kernel
def _measure(
    offsets: Integers,
    mask: Bytes,
    mask_offset: int,
    capacity: int,
    max_bytes: int,
    indices: Integers,
    starts: Integers,
    sizes: Integers,
    valid: Integers,
) -> int:
    """Find each chosen row's start, size and validity. Returns the total size or a fault."""
    rows, total = len(offsets) - 1, 0
    for at in range(len(indices)):
        prefetch(offsets, indices[least(at + FAR_AHEAD, len(indices) - 1)])
        row = indices[at] + rows if indices[at] < 0 else indices[at]
        if not 0 <= row < rows:
            return _INDEX_FAULT
        start, stop = offsets[row], offsets[row + 1]
        valid[at] = is_valid(mask, mask_offset + row)
        stop = stop if valid[at] else start
        if not 0 <= start <= stop <= capacity or stop - start > max_bytes:
            return _LAYOUT_FAULT
        starts[at], sizes[at] = start, stop - start
        total += stop - start
    return total
