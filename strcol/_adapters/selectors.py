"""Check the indices and masks that users pass, from any library."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._adapters.arrow import import_capsule
from strcol._interop.arrow import buffers, objects
from strcol._interop.libraries import has_cudf, is_from, is_proxy, is_tensor, unwrap_proxy
from strcol._interop.vectors import NO_ROWS, Vector

_INDEXED = ("pandas", "cudf")


def as_positions(indices: Any, rows: int) -> Vector:
    """Return int64 positions from 0 to `rows`, counting negative indices from the end."""
    values = _unwrap("indices", indices)
    if len(values) == 0:
        return NO_ROWS
    given = values
    if isinstance(values, pa.Array):
        if values.null_count:
            raise ValueError("indices must not hold nulls; drop or fill them first")
        if pa.types.is_integer(values.type):
            values = buffers.values_of(values, buffers.numpy_dtype(values.type))
    if _are_positions(values, rows):
        return given if isinstance(given, pa.Array) else np.ascontiguousarray(values)
    if not _is_integer(values):
        kind = _type_name(values)
        way_out = "filter() takes a boolean mask" if "bool" in kind else "cast them to int64"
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
    if isinstance(mask, pa.BooleanArray) and len(mask) == rows and mask.null_count == 0:
        return mask
    values = _unwrap(name, mask)
    if isinstance(values, np.ndarray) and values.dtype == np.bool_:
        values = buffers.from_numpy(values)
    elif isinstance(values, pa.Array) and (len(values) == 0 or pa.types.is_null(values.type)):
        values = pa.nulls(len(values), pa.bool_())
    if not isinstance(values, pa.BooleanArray) and _type_name(values) != "torch.bool":
        raise TypeError(f"{name} must be boolean, not {_type_name(values)}; take() takes positions")
    if len(values) != rows:
        raise ValueError(f"{name} has length {len(values)}, but the data has {rows} rows")
    if hasattr(mask, "iloc") and any(is_from(m, mask) and is_from(m, data) for m in _INDEXED):
        _check_alignment(name, mask.index, data.index)
    if isinstance(values, pa.Array) and values.null_count:
        return pc.and_kleene(values, values.is_valid())
    return values


def _check_alignment(name: str, mask_index: Any, data_index: Any) -> None:
    """Masks apply by position. pandas would match these by label, and pick other rows."""
    if not mask_index.equals(data_index) and mask_index.isin(data_index).all():
        raise ValueError(
            f"{name} has the data's index labels in another order; pass "
            f"{name}.reindex(data.index) to match by label, or {name}.to_numpy() by position"
        )


def _unwrap(name: str, values: Any) -> Any:
    """Return a flat NumPy array, an Arrow array or a CUDA tensor."""
    if isinstance(values, pa.Array):
        return values
    if isinstance(values, pa.ChunkedArray):
        return buffers.contiguous(values)
    if is_proxy(values):
        values = unwrap_proxy(values)
    if getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must have one dimension, not {values.ndim}")
    if is_from("dask.dataframe", values):
        raise TypeError(f"{name} is a Dask collection, but the data is not; call .compute() on it")
    if is_from("pandas", values) and hasattr(values, "sparse"):
        values = values.sparse.to_dense()
    if isinstance(values, range):
        return np.arange(values.start, values.stop, values.step)
    if type(values) is np.ndarray and values.dtype != object:
        return values
    if is_tensor(values):
        return values if values.is_cuda else values.detach().numpy()
    library = type(values).__module__.partition(".")[0]
    if library == "cupy" and not has_cudf():
        return values.get()
    if library in ("cudf", "cupy"):
        from strcol._interop.cudf.column import DeviceColumn

        return DeviceColumn.of(values).to_selector()
    if isinstance(values, (list, tuple)) or hasattr(values, "__array__"):
        return _unwrap(name, _convert(name, values))
    if (imported := import_capsule(values)) is not None:
        return _unwrap(name, imported)
    raise TypeError(f"{name} must be a list or an array, not {type(values).__name__}")


def _convert(name: str, values: Any) -> Any:
    if not is_from("pandas", values) and (imported := import_capsule(values)) is not None:
        if isinstance(imported, (pa.Table, pa.RecordBatch)):
            raise TypeError(f"{name} must be one column, not a table")
        return imported
    try:
        if not isinstance(values, (list, tuple)):
            return pa.array(values, from_pandas=True)
        kinds = set(map(type, values))
        if int in kinds and kinds & {bool, np.bool_}:
            raise TypeError(f"{name} must hold values of one type, not both int and bool")
        if kinds <= {int, bool}:  # pyarrow's conversion imports pandas, so plain lists go round it.
            return np.array(values, np.int64 if int in kinds else np.bool_)
        return objects.to_arrow(values)
    except OverflowError:
        raise IndexError(f"{name} holds an integer that is out of range for any data") from None
    except pa.ArrowException as error:
        raise TypeError(f"{name} must hold values of one type: {error}") from None


def _is_integer(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.dtype.kind in "iu"
    return is_tensor(values) and "int" in str(values.dtype)


def _type_name(values: Any) -> str:
    return str(values.type if isinstance(values, pa.Array) else values.dtype)
