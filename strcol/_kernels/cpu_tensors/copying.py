"""Copying rows. Only the chosen ones are checked, so a few cost little in a column of any size."""

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.loading import importing, uninterrupted
from strcol._core.strings import INT32_MAX, Strings
from strcol._interop.arrow import buffers
from strcol._kernels.checks import BAD_INDEX, BAD_LAYOUT
from strcol._kernels.cpu_tensors import layout
from strcol._kernels.cpu_tensors.layout import Array

# int64 offsets, the bytes, and which rows are valid if the source has a mask.
Copy: TypeAlias = tuple[Array, Array, Array | None]


def gather(
    strings: Strings[Tensor], indices: Array, capacity: int | None, nulls: int | None = None
) -> Strings[Tensor]:
    """Copy rows into `capacity` bytes, or an exact buffer, and follow them with `nulls` nulls."""
    source = strings.map(Tensor.numpy)
    # Once it has started, numba is the quicker at any size.
    take = numba_take() if numba_take.cache_info().currsize else _take
    offsets, data, valid = take(source, np.ascontiguousarray(indices, np.int64), capacity)
    if len(data) <= INT32_MAX:
        offsets = offsets.astype(source.offsets.dtype, copy=False)
    if nulls is not None:
        offsets = np.concatenate([offsets, offsets[-1:].repeat(nulls)])
        valid = np.ones(len(indices), np.bool_) if valid is None else valid
    mask = None if valid is None else layout.pack(valid, len(offsets) - 1)
    return Strings(torch.from_numpy(offsets), torch.from_numpy(data), mask, 0, strings.max_bytes)


def concatenate(columns: Sequence[Strings[Tensor]], capacity: int | None) -> Strings[Tensor]:
    joined = buffers.contiguous(pa.chunked_array(layout.to_one_type(columns)))
    strings = buffers.to_strings(joined).map(torch.from_numpy)
    strings = strings._replace(max_bytes=max(column.max_bytes for column in columns))
    # Arrow keeps the bytes under nulls, and drops a mask that marks none.
    nulls = 0 if any(column.mask is not None for column in columns) else None
    return gather(strings, np.arange(strings.rows), capacity, nulls)


def _take(source: Strings[Array], indices: Array, capacity: int | None) -> Copy:
    """NumPy needs an index for every byte, so a large copy is handed to numba."""
    try:
        starts, stops = source.offsets[:-1][indices], source.offsets[1:][indices]
    except IndexError:
        raise IndexError(BAD_INDEX) from None
    valid = None
    if source.mask is not None:
        bits = indices % source.rows + source.mask_offset
        valid = (source.mask[bits >> 3] >> (bits & 7) & 1).astype(np.bool_)
        stops = np.where(valid, stops, starts)
    sizes = stops - starts
    if (
        layout.least(starts | stops | sizes) < 0
        or layout.greatest(stops) > len(source.data)
        or layout.greatest(sizes) > source.max_bytes
    ):
        raise ValueError(BAD_LAYOUT)

    offsets = np.zeros(len(indices) + 1, np.int64)
    np.add.accumulate(sizes, out=offsets[1:])
    total = offsets.item(-1)
    if total >= tuning.CPU_NUMBA_MIN_BYTES:
        return numba_take()(source, indices, capacity)
    data = np.zeros(total if capacity is None else capacity, np.uint8)
    if total > len(data):  # The offsets go back under a null, so rows overlap.
        raise ValueError(BAD_LAYOUT)
    data[:total] = source.data.take((starts - offsets[:-1]).repeat(sizes) + np.arange(total))
    return offsets, data, valid


@functools.cache
def numba_take() -> Callable[[Strings[Array], Array, int | None], Copy]:
    """Start numba, which takes as long as many thousands of small copies."""
    with importing, uninterrupted():
        from strcol._kernels.numba.checked_take import take

    return take
