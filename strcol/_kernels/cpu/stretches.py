"""Numbers that lie in a few sorted stretches, as when files are joined. NumPy merges those."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._core import sampling, tuning
from strcol._core.order import Order
from strcol._interop.arrow import buffers
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.interface import Rows

_FIRST_ROWS, _SAMPLES_PER_STRETCH = 64, 16
_RADIX_BITS = 16  # NumPy sorts numbers this narrow by their digits, and merges nothing.


def argsort_if_few(keys: ArrowKeys) -> Rows | None:
    """The first key must be of numbers."""
    column, order = keys[0]
    if len(keys) > 1 or column.null_count or column.type.bit_width <= _RADIX_BITS:
        return None
    if _count(_ascending(column[:_FIRST_ROWS], order)) > 2:
        return None
    values = _ascending(column, order)
    count = _count(values)
    if count <= tuning.CPU_MERGED_STRETCHES or _lie_apart(values, count):
        return values.argsort(kind="stable")
    return None


def _ascending(column: pa.ChunkedArray, order: Order) -> NDArray[Any]:
    values = buffers.numbers_of(buffers.contiguous(column))
    if not order.descending:
        return values
    return -values if values.dtype.kind == "f" else ~values


def _count(values: NDArray[Any]) -> int:
    """Of the stretches that ascend or, if they are fewer, of those that descend with no tie."""
    descents = int(np.count_nonzero(values[1:] < values[:-1]))
    return min(descents + 1, len(values) - descents)


def _lie_apart(values: NDArray[Any], count: int) -> bool:
    """Whether they are long and seldom overlap, so that a merge moves each in one piece."""
    if count * tuning.CPU_ROWS_PER_STRETCH > len(values):
        return False
    sample = values[sampling.sample_rows(len(values), count * _SAMPLES_PER_STRETCH)]
    jumps = np.count_nonzero(abs(np.diff(sample.argsort(kind="stable"))) != 1)
    return bool(3 * jumps <= len(sample))
