"""Bring indices and masks out of whichever library holds them."""

import sys
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._interop.arrow import buffers, objects
from strcol._interop.capsules import import_capsule
from strcol._interop.libraries import has_cudf, is_from, is_proxy, is_tensor, unwrap_proxy


def unwrap(name: str, values: Any) -> Any:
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
    if hasattr(type(values), "sp_values"):  # pandas' SparseArray, which pyarrow cannot convert
        values = sys.modules["pandas"].Series(values)
    if is_from("pandas", values):
        from strcol._interop.pandas import dense, unlabelled

        values = unlabelled(values)
        values = dense(values) if hasattr(values, "sparse") else values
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
        return unwrap(name, _convert(name, values))
    if (imported := import_capsule(values)) is not None:
        return unwrap(name, imported)
    way_out = "; compute it first, as with df.select(...).to_series()" * (library == "polars")
    raise TypeError(f"{name} must be a list or an array, not {type(values).__name__}{way_out}")


def without_nulls(name: str, values: pa.Array) -> pa.Array:
    """A null in a mask counts as false. Among indices it has no meaning."""
    if not isinstance(values, pa.BooleanArray):
        if values.null_count:
            raise ValueError(f"{name} must not hold nulls; drop or fill them first")
        return values
    if values.null_count:
        values = pc.and_kleene(values, values.is_valid())
    validity, bits = values.buffers()
    if validity is None:
        return values
    # Comparing chunks leaves a bitmap with no null in it, which halves the speed of Arrow's filter.
    return pa.Array.from_buffers(values.type, len(values), [None, bits], 0, values.offset)


def _convert(name: str, values: Any) -> Any:
    if not is_from("pandas", values) and (imported := import_capsule(values)) is not None:
        if isinstance(imported, (pa.Table, pa.RecordBatch)):
            raise TypeError(f"{name} must be one column, not a table")
        return imported
    try:
        if not isinstance(values, (list, tuple)):
            return pa.array(values, from_pandas=True)
        if values and all(map(is_tensor, values)):
            values = [it.tolist() for it in values]
        kinds = set(map(type, values))
        if int in kinds and kinds & {bool, np.bool_}:
            raise TypeError(f"{name} must hold values of one type, not both int and bool")
        # pyarrow's conversion imports pandas, so plain lists go round it.
        if kinds <= {int, bool, np.bool_}:
            return np.array(values, np.int64 if int in kinds else np.bool_)
        return objects.to_arrow(values)
    except OverflowError:
        raise IndexError(f"{name} holds an integer that is out of range for any data") from None
    except pa.ArrowException as error:
        raise TypeError(f"{name} must hold values of one type: {error}") from None
