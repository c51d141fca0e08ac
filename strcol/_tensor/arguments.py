"""Checks on what users pass to `StringColumn`. They look at types and shapes, never at values."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor

from strcol._core.options import check_flag
from strcol._core.order import Order
from strcol._interop import selectors

OFFSET_DTYPES = (torch.int32, torch.int64)
Constant: TypeAlias = str | bytes | bytearray | pa.Scalar
_INDEX_DTYPES = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)


def check_tensor(name: str, value: Any, dtypes: Sequence[torch.dtype], like: Any) -> None:
    """Require one of `dtypes`, and the device of `like`."""
    if not isinstance(value, Tensor) or value.dtype not in dtypes:
        found = value.dtype if isinstance(value, Tensor) else type(value).__name__
        raise TypeError(f"{name} must be a tensor of {' or '.join(map(str, dtypes))}, not {found}")
    check_device(name, value, like)


def check_device(name: str, value: Tensor, like: Tensor) -> None:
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


def order(descending: Any, nulls_last: Any) -> Order:
    return Order(check_flag("descending", descending), check_flag("nulls_last", nulls_last))


def is_foreign_array(value: Any) -> bool:
    """Whether `value` is a column of NumPy, Arrow, pandas or the like."""
    if isinstance(value, (np.ndarray, Tensor)):  # Dynamo cannot look up their attributes.
        return not isinstance(value, Tensor)
    return hasattr(type(value), "__array__") and hasattr(type(value), "__len__")


def as_tensor(rows: Any, like: Tensor, name: str = "indices") -> Any:
    """Bring a list or another library's array to the device of `like`. Leave anything else."""
    if isinstance(rows, Tensor):
        return rows if rows.dtype == torch.uint8 else _signed(rows)
    if isinstance(rows, np.ma.MaskedArray) and np.ma.is_masked(rows):
        raise ValueError("a masked entry names no row; use .filled() or .compressed() first")
    if is_foreign_array(rows) and not isinstance(rows, np.ndarray):
        rows = selectors.unwrap(name, rows)
    if isinstance(rows, pa.Array):
        # Dynamo cannot take in an array that is read-only.
        rows = selectors.without_nulls(name, rows).to_numpy(zero_copy_only=False, writable=True)
    try:
        if isinstance(rows, np.ndarray):
            return _signed(torch.from_numpy(rows.copy())).to(like.device)
        if isinstance(rows, (list, tuple, range)):
            dtype = None if len(rows) else torch.int64
            return _signed(torch.tensor(rows, dtype=dtype, device=like.device))
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, TypeError, ValueError) as error:
        raise TypeError(
            f"rows are named by 64-bit integers or booleans, with no nulls ({error}); "
            "isin() finds the rows that hold some values"
        ) from None
    return rows


def _signed(rows: Tensor) -> Tensor:
    """Other libraries give positions unsigned. One that overflows must stay out of range."""
    if rows.dtype not in (torch.uint8, torch.uint16, torch.uint32, torch.uint64):
        return rows
    signed = rows.long()
    return torch.where(signed < 0, torch.iinfo(torch.int64).max, signed)


def row_number(row: Any, rows: int) -> int:
    is_flag = isinstance(row, bool) or getattr(row, "dtype", None) is torch.bool
    if is_flag or not hasattr(row, "__index__"):
        raise TypeError(
            f"a column is indexed by an int, a slice, indices or a mask, not {type(row).__name__}"
        )
    number = operator.index(row)
    if not -rows <= number < rows:
        raise IndexError(f"row {number} is out of range for a column of {rows} rows")
    return number % rows


def flat_indices(indices: Any, like: Tensor) -> Tensor:
    """Read indices in row-major order. Only a tensor with no single stride is copied."""
    indices = as_tensor(indices, like)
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
    is_untyped = isinstance(mask, (list, tuple)) and not mask
    mask = like.new_empty(0, dtype=torch.bool) if is_untyped else as_tensor(mask, like, name)
    check_buffer(name, mask, [torch.bool], like)
    check_length(name, mask.shape[0], rows)
    return mask.contiguous()


def check_length(name: str, length: int, rows: int) -> None:
    if length != rows:
        raise ValueError(f"{name} has length {length}, but the column has {rows} rows")


def items(values: Any, way_out: str) -> list[Any]:
    """Python values, with None for each library's null.

    A string is iterable too, and would pass as its letters; and a frame, as its labels.
    """
    if type(values).__name__ in ("DataFrame", "MultiIndex"):
        raise TypeError("values must be a collection of strings, not a table; pass a column of it")
    if hasattr(type(values), "to_cupy"):  # cuDF will not iterate.
        values = values.to_arrow()
    if hasattr(type(values), "isna"):  # pandas has several nulls, and NaN is one.
        is_text = str(values.dtype) in ("object", "str", "string")  # Iterating these is slow.
        listed = np.asarray(getattr(values, "array", values), object) if is_text else values
        flags = values.isna().tolist()
        values = [None if null else it for it, null in zip(listed, flags, strict=True)]
    if isinstance(values, (pa.Array, pa.ChunkedArray)):
        return values.to_pylist()
    if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
        found = type(values).__name__
        raise TypeError(f"values must be a collection of strings, not {found}; {way_out}")
    rows = list(values)
    has_scalars = any(issubclass(kind, pa.Scalar) for kind in set(map(type, rows)))
    return [_from_scalar(value) for value in rows] if has_scalars else rows


def _from_scalar(value: Any) -> Any:
    """The Python value of an item of an Arrow array. Anything else is left as it is."""
    return value.as_py() if isinstance(value, pa.Scalar) else value


def constant(value: Any) -> bytes:
    value = _from_scalar(value)
    if not isinstance(value, (str, bytes, bytearray)):
        raise TypeError(
            f"a column is compared with str, bytes or a column, not {type(value).__name__}; "
            "from_list() makes a column of an array, and is_valid() finds nulls"
        )
    if isinstance(value, bytearray):
        return bytes(value)
    return value.encode() if isinstance(value, str) else value
