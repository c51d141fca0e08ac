"""Check the indices and masks that users pass, from any library."""

from typing import Any

import numpy as np
import pyarrow as pa

from strcol._interop.arrow import buffers
from strcol._interop.libraries import is_from, is_tensor
from strcol._interop.selectors import unwrap, without_nulls
from strcol._interop.vectors import NO_ROWS, Vector

_INDEXED = ("pandas", "cudf")
_WAYS_OUT = {
    "list": "pass one flat list, such as np.where(mask)[0]",
    "bool": "filter() takes a boolean mask",
    "string": "they are positions, and .loc takes labels",
}


def as_positions(indices: Any, rows: int) -> Vector:
    """Return int64 positions from 0 to `rows`, counting negative indices from the end."""
    values = unwrap("indices", indices)
    if len(values) == 0:
        return NO_ROWS
    given = values
    if isinstance(values, pa.Array):
        values = without_nulls("indices", values)
        if pa.types.is_integer(values.type):
            values = buffers.numbers_of(values)
    if _are_positions(values, rows):
        return given if isinstance(given, pa.Array) else np.ascontiguousarray(values)
    if not _is_integer(values):
        kind = _type_name(values)
        way_out = next((_WAYS_OUT[it] for it in _WAYS_OUT if it in kind), "cast them to int64")
        raise TypeError(f"indices must be integers, not {kind}; {way_out}")
    low, high = int(values.min()), int(values.max())
    if low < -rows or high >= rows:
        raise IndexError(f"index {low if low < -rows else high} is out of range for {rows} rows")
    positions = values.long() if is_tensor(values) else np.ascontiguousarray(values, np.int64)
    return positions % rows if low < 0 else positions


def _are_positions(values: Any, rows: int) -> bool:
    """The usual case, checked in one pass: read as unsigned, a negative index is too large."""
    if not isinstance(values, np.ndarray) or values.dtype != np.int64:
        return False
    return np.maximum.reduce(values.view(np.uint64)) < rows


def as_mask(name: str, mask: Any, data: Any, rows: int) -> Vector:
    """Return one boolean a row, with False for null."""
    if isinstance(mask, pa.BooleanArray) and len(mask) == rows:
        return without_nulls(name, mask)
    values = unwrap(name, mask)
    if isinstance(values, np.ndarray) and values.dtype == np.bool_:
        values = buffers.from_numpy(values)
    elif isinstance(values, pa.DictionaryArray) and values.type.value_type == pa.bool_():
        values = values.dictionary_decode()  # pandas' `map` leaves two categories as categories.
    elif isinstance(values, pa.Array) and (len(values) == 0 or pa.types.is_null(values.type)):
        values = pa.nulls(len(values), pa.bool_())
    if not isinstance(values, pa.BooleanArray) and _type_name(values) != "torch.bool":
        raise TypeError(
            f"{name} must be boolean, not {_type_name(values)}; compare flags of 0 and 1 with 1, "
            "or give positions to take()"
        )
    if len(values) != rows:
        raise ValueError(f"{name} has length {len(values)}, but the data has {rows} rows")
    if hasattr(mask, "iloc") and any(is_from(m, mask) and is_from(m, data) for m in _INDEXED):
        _check_alignment(name, mask.index, data.index)
    return without_nulls(name, values) if isinstance(values, pa.Array) else values


def _check_alignment(name: str, mask_index: Any, data_index: Any) -> None:
    """Masks apply by position. pandas would match these by label, and pick other rows."""
    if len(data_index) and _is_reordering(mask_index, data_index):
        raise ValueError(
            f"{name} has the data's index labels in another order; pass {name}.to_numpy() to "
            f"match by position or, if no label repeats, {name}.reindex(data.index) by label"
        )


def _is_reordering(labels: Any, others: Any) -> bool:
    # A range is the usual stranger. One label tells, where `isin` would make objects of them all.
    is_stranger = type(labels).__name__ == "RangeIndex" and others[0] not in labels
    if is_stranger or labels.equals(others):
        return False
    try:
        are_shared = _are_among(labels, others)
    except (TypeError, ValueError, NotImplementedError):  # They are of unrelated kinds.
        return False
    # `equals` tells Int64 from int64.
    return are_shared and not _as_objects(labels).equals(_as_objects(others))


def _are_among(labels: Any, others: Any) -> bool:
    if 1 < labels.nlevels < others.nlevels:  # `isin` would fail an assertion.
        return False
    # On Arrow's strings, pandas' `isin` takes microseconds for each of the `others`.
    if is_from("pandas", labels) and str(labels.dtype) in ("str", "string"):
        if others.dtype.kind in "iuf":
            return False
        labels = (labels.dropna() if others.hasnans else labels).astype(object)  # NA is not NaN.
    return labels.isin(others).all()


def _as_objects(index: Any) -> Any:
    return (index.to_pandas() if hasattr(index, "to_pandas") else index).astype(object)


def _is_integer(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.dtype.kind in "iu"
    return is_tensor(values) and "int" in str(values.dtype)


def _type_name(values: Any) -> str:
    return str(values.type if isinstance(values, pa.Array) else values.dtype)
