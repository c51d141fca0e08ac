"""Tensors as NumPy and Arrow arrays, checked first: Arrow's and numba's kernels trust them."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor

from strcol._core.strings import Strings, padded_mask_bytes
from strcol._interop.arrow import buffers
from strcol._kernels.checks import BAD_LAYOUT

Array: TypeAlias = NDArray[Any]


def checked(strings: Strings[Tensor]) -> Strings[Array]:
    """NumPy views of the buffers, once every row is known to be sound."""
    arrays = strings.map(Tensor.numpy)
    starts, stops = arrays.offsets[:-1], arrays.offsets[1:]
    if arrays.offsets[0] < 0 or arrays.offsets[-1] > len(arrays.data) or (stops < starts).any():
        raise ValueError(BAD_LAYOUT)
    sizes = stops - starts
    if greatest(sizes) > strings.max_bytes:
        valid = buffers.valid_rows(arrays)
        if valid is None or greatest(sizes * valid) > strings.max_bytes:
            raise ValueError(BAD_LAYOUT)
    return arrays


def to_arrow(strings: Strings[Tensor]) -> pa.Array:
    """A binary array over the same buffers."""
    return buffers.from_strings(checked(strings), text=False)


def to_one_type(columns: Sequence[Strings[Tensor]]) -> list[pa.Array]:
    """Binary arrays whose offsets have one width."""
    arrays = [to_arrow(column) for column in columns]
    if len({array.type for array in arrays}) == 1:
        return arrays
    return [array.cast(pa.large_binary()) for array in arrays]


def pack(valid: Array, rows: int) -> Tensor:
    """The mask of `rows` rows, of which those past `valid` are null."""
    mask, bits = np.zeros(padded_mask_bytes(rows), np.uint8), np.packbits(valid, bitorder="little")
    mask[: len(bits)] = bits
    return torch.from_numpy(mask)


# On a short array, `argmax` and `argmin` take under half the time of `max` and `min`.
def greatest(values: Array) -> int:
    return values.item(values.argmax()) if len(values) else 0


def least(values: Array) -> int:
    return values.item(values.argmin()) if len(values) else 0
