"""Comparing rows on keys, each of which is a column of strings or of integers.

Signs are int8: -1, 0 or 1 as one row precedes, ties with or follows another.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from strcol._core import sampling
from strcol._core.order import Key
from strcol._core.strings import Strings
from strcol._interop.vectors import to_numpy
from strcol._kernels.on_tensors import TorchKernels

# A `Strings`, or an array of signed integers.
NativeKey: TypeAlias = Key[Any]


def count(key: NativeKey) -> int:
    return key.column.rows if isinstance(key.column, Strings) else len(key.column)


def pick(kernels: TorchKernels, key: NativeKey, rows: Any) -> NativeKey:
    column, order = key
    return Key(kernels.gather(column, rows) if isinstance(column, Strings) else column[rows], order)


def neighbours(kernels: TorchKernels, key: NativeKey, rows: Any) -> Any:
    """The sign of each of `rows` against the next."""
    if isinstance(key.column, Strings):
        return kernels.compare_neighbours(key.column, rows, key.order)
    values = key.column[rows]
    return _signs(kernels, values[:-1], values[1:])


def to_row(kernels: TorchKernels, key: NativeKey, row: int) -> Any:
    """The sign of every row against `row`."""
    if isinstance(key.column, Strings):
        return kernels.compare_to_row(key.column, row, key.order)
    return _signs(kernels, key.column, key.column[row])


def is_sorted(kernels: TorchKernels, keys: Sequence[NativeKey]) -> bool:
    """Compare neighbours in ever larger blocks, and stop at the first pair that is out of order."""
    for start, stop in sampling.growing_blocks(count(keys[0]) - 1):
        rows = kernels.arange(stop + 1 - start)
        signs = (neighbours(kernels, _slice(key, start, stop + 1), rows) for key in keys)
        if (first_difference(signs) > 0).any():
            return False
    return True


def sample_counts(kernels: TorchKernels, key: NativeKey, size: int) -> NDArray[np.int64]:
    """How often each distinct value occurs in a sample of `size` rows."""
    rows = kernels.asarray(sampling.sample_rows(count(key), size))
    is_strings = isinstance(key.column, Strings)
    codes = kernels.sample_codes(key.column, rows) if is_strings else key.column[rows]
    return np.unique(to_numpy(codes), return_counts=True)[1]


def first_difference(signs_by_key: Iterable[Any]) -> Any:
    """Combine comparisons on several keys: the first key that does not tie decides."""
    remaining = iter(signs_by_key)
    decided = next(remaining)
    for signs in remaining:
        decided += signs * (decided == 0)
    return decided


def _slice(key: NativeKey, start: int, stop: int) -> NativeKey:
    column, order = key
    is_strings = isinstance(column, Strings)
    return Key(column.slice(start, stop) if is_strings else column[start:stop], order)


def _signs(kernels: TorchKernels, left: Any, right: Any) -> Any:
    one = kernels.asarray(np.ones(1, np.int8))
    return (left > right) * one - (left < right) * one
