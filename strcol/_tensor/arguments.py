"""Checks on what users pass to `StringColumn`. They look at types and shapes, never at values."""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

OFFSET_DTYPES = (torch.int32, torch.int64)
Constant: TypeAlias = str | bytes | bytearray | pa.Scalar
_INDEX_DTYPES = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)


def check_tensor(name: str, value: Any, dtypes: Sequence[torch.dtype], like: Any) -> None:
    """Require one of `dtypes`, and the device of `like`."""
    if not isinstance(value, Tensor) or value.dtype not in dtypes:
        found = value.dtype if isinstance(value, Tensor) else type(value).__name__
        raise TypeError(f"{name} must be a tensor of {' or '.join(map(str, dtypes))}, not {found}")
    if value.device != like.device:
        raise ValueError(
            f"{name} is on {value.device}, but the column is on {like.device}; move it with .to()"
        )


def check_buffer(name: str, value: Any, dtypes: Sequence[torch.dtype], like: Any) -> None:
    check_tensor(name, value, dtypes, like)
    if value.dim() != 1:
        raise ValueError(f"{name} must have one dimension, not {value.dim()}")


def check_integer(name: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, (int, torch.SymInt)):
        raise TypeError(f"{name} must be an int, not {type(value).__name__}")
    if value < 0:
        raise ValueError(f"{name} must not be negative, got {value}")


def flat_indices(indices: Any, like: Tensor) -> Tensor:
    """Read indices in row-major order. Only a tensor with no single stride is copied."""
    if isinstance(indices, np.ndarray):
        indices = torch.from_numpy(indices.copy()).to(like.device)
    elif isinstance(indices, (list, tuple, range)):
        dtype = None if len(indices) else torch.int64
        indices = torch.tensor(indices, dtype=dtype, device=like.device)
    check_tensor("indices", indices, _INDEX_DTYPES, like)
    return indices if indices.dim() == 1 else indices.reshape(-1)


def slice_bounds(rows: slice, size: int) -> tuple[int, int, int]:
    """Like `slice.indices`, which would fix a symbolic size, but never running backwards."""
    step = 1 if rows.step is None else operator.index(rows.step)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    low, high = (0, size) if step > 0 else (-1, size - 1)

    def place(bound: int | None, default: int) -> int:
        if bound is None:
            return default
        bound = bound if isinstance(bound, int) else operator.index(bound)
        return max(bound + size, low) if bound < 0 else min(bound, high)

    start = place(rows.start, low if step > 0 else high)
    stop = place(rows.stop, high if step > 0 else low)
    return start, max(start, stop) if step > 0 else min(start, stop), step


def row_mask(name: str, mask: Any, rows: int, like: Tensor) -> Tensor:
    check_buffer(name, mask, [torch.bool], like)
    if mask.shape[0] != rows:
        raise ValueError(f"{name} has length {mask.shape[0]}, but the column has {rows} rows")
    return mask.contiguous()


def constant(value: Any) -> tuple[int, ...]:
    value = value.as_py() if isinstance(value, pa.Scalar) else value
    if not isinstance(value, (str, bytes, bytearray)):
        raise TypeError(
            f"a column is compared with str or bytes, not {type(value).__name__}; "
            "is_valid() finds nulls"
        )
    return tuple(value.encode() if isinstance(value, str) else value)
