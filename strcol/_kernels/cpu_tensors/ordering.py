"""Sorting: by Python for a few rows, without numba for more, and by numba where that repays it."""

import itertools

import numpy as np
import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.order import Key, Order
from strcol._core.strings import Strings
from strcol._interop.arrow import buffers
from strcol._kernels.checks import BAD_LAYOUT
from strcol._kernels.compiled import numba_kernels
from strcol._kernels.cpu import presorted
from strcol._kernels.cpu.vectorized import NumpyKernels
from strcol._kernels.cpu_tensors import copying, layout


def argsort(strings: Strings[Tensor], order: Order) -> layout.Array:
    arrays = layout.checked(strings)
    is_large = arrays.offsets.item(-1) - arrays.offsets.item(0) >= tuning.CPU_NUMBA_MIN_BYTES
    key = Key(buffers.chunked(buffers.from_strings(arrays, text=False)), order)
    return presorted.argsort(numba_kernels() if is_large else NumpyKernels(), [key])


def sort(strings: Strings[Tensor], order: Order) -> Strings[Tensor]:
    """The sorted rows, with the capacity of `strings`."""
    if strings.rows <= tuning.CPU_PYTHON_SORT_ROWS and strings.max_bytes <= tuning.STATIC_MAX_BYTES:
        return _sort_as_list(strings, order)
    return copying.gather(strings, argsort(strings, order), strings.data.shape[0])


def _sort_as_list(strings: Strings[Tensor], order: Order) -> Strings[Tensor]:
    """On a few rows, calls to NumPy and Arrow would cost more than the work, checks included."""
    source = strings.map(Tensor.numpy)
    offsets = source.offsets.tolist()
    if offsets[0] < 0 or offsets[-1] > len(source.data) or offsets != sorted(offsets):
        raise ValueError(BAD_LAYOUT)
    first, valid = offsets[0], buffers.valid_rows(source)
    spanned = source.data[first : offsets[-1]].tobytes()
    values = [spanned[start - first : stop - first] for start, stop in itertools.pairwise(offsets)]
    values = values if valid is None else list(itertools.compress(values, valid.tolist()))
    values.sort(reverse=order.descending)

    sizes, nulls = list(map(len, values)), [0] * (source.rows - len(values))
    if max(sizes, default=0) > strings.max_bytes:
        raise ValueError(BAD_LAYOUT)
    sizes = sizes + nulls if order.nulls_last else nulls + sizes
    ends = np.fromiter(itertools.accumulate(sizes, initial=0), source.offsets.dtype)
    data, joined = np.zeros(len(source.data), np.uint8), b"".join(values)
    data.data[: len(joined)] = joined
    mask = None
    if valid is not None:
        valid = np.sort(valid)
        mask = layout.pack(valid[::-1] if order.nulls_last else valid, source.rows)
    return Strings(torch.from_numpy(ends), torch.from_numpy(data), mask, 0, strings.max_bytes)
