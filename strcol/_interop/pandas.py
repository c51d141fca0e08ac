"""pandas' values, as Arrow's."""

from __future__ import annotations

from typing import Any, TypeAlias, TypeGuard

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from strcol._interop import pandas_objects
from strcol._interop.arrow import buffers, keys

Values: TypeAlias = "pd.Series[Any] | pd.Index[Any]"

# NumPy's letters for the numbers and times that Arrow lays out in the same way.
_SHARED = "bBhHiIlLqQefdmM"
_NOT_A_TIME = np.iinfo(np.int64).min


def to_arrow(
    series: Values, *, may_rank: bool = True, needs_values: bool = True
) -> pa.ChunkedArray:
    """Convert values to Arrow, sharing the buffers of those that pandas already holds in it.

    If `may_rank`, numbers that order as the values do may stand for them, NaN for a null too.
    Unless it `needs_values`, so may the codes of any categories: pandas lists none twice.
    """
    dtype = series.dtype
    if may_rank and is_laid_out_as_arrow(dtype):
        return buffers.chunked(_shared(np.asarray(series.to_numpy(), dtype.newbyteorder("="))))
    array: Any = series.array
    if is_held_by_arrow(dtype):
        return array.__arrow_array__()
    if isinstance(dtype, pd.CategoricalDtype):
        codes, ordered = array.codes, bool(dtype.ordered)
        indices = _null_at(-1, codes)
        if may_rank and (ordered or not needs_values):
            return buffers.chunked(indices)
        used = dtype.categories
        if len(used) > len(codes) and not (ordered or is_held_by_arrow(used.dtype)):
            used, indices = used.take(codes), pa.array(np.arange(len(codes)), mask=codes < 0)
        return _encoded(indices, to_arrow(used, may_rank=may_rank), ordered=ordered)
    if isinstance(dtype, pd.SparseDtype):
        return to_arrow(dense(series), may_rank=may_rank)
    if may_rank and isinstance(dtype, pd.IntervalDtype):
        lefts, rights = (pd.factorize(it, sort=True)[0] for it in (array.left, array.right))
        return buffers.chunked(pa.array(lefts * len(array) + rights, mask=lefts < 0))
    # pyarrow would end each of NumPy's fixed-width bytes at its first NUL.
    is_objects = dtype == np.dtype(object) or dtype.kind == "S"
    try:
        if is_objects:
            objects = series.to_numpy(object)
            return buffers.chunked(pandas_objects.to_arrow(objects, may_rank=may_rank))
        return buffers.chunked(pa.array(unlabelled(series), from_pandas=True))
    except UnicodeEncodeError as error:
        raise ValueError(
            f"the value {error.object[:40]!r} holds a lone surrogate, which UTF-8 cannot spell; "
            "convert the column with .str.encode('utf-8', 'surrogatepass')"
        ) from None
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(
            f"Arrow has no type for its {dtype} values ({error}); convert them, "
            f"{pandas_objects.CONVERSIONS}"
        ) from None


def unlabelled(values: Any) -> Any:
    """Asked for an attribute that it lacks, a Series hashes all its labels to look among them."""
    is_labelled = isinstance(values, pd.Series) and not isinstance(values.index, pd.RangeIndex)
    return as_series(values.array, values.dtype) if is_labelled else values


def as_series(array: Any, dtype: Any) -> pd.Series[Any]:
    """With no labels or `attrs`, which pandas' own methods would take or copy, and may fail on."""
    return pd.Series(array, dtype=dtype, copy=False)


def level_values(index: Any, number: int) -> pd.Index[Any]:
    """A level of a MultiIndex. pandas would round its integers to floats if one is missing."""
    level, codes, name = index.levels[number], np.asarray(index.codes[number]), index.names[number]
    if is_laid_out_as_arrow(level.dtype) and level.dtype.kind in "iu" and (codes < 0).any():
        return pd.Index(_nullable(level.to_numpy(), codes), name=name)
    return index.get_level_values(name)


def _nullable(values: np.typing.NDArray[Any], places: np.typing.NDArray[Any]) -> Any:
    """The values at these places, exactly, and a null for -1."""
    return pd.array(values).take(places, allow_fill=True)


def coded_level(index: pd.Index[Any], number: int) -> pa.ChunkedArray | None:
    """A level of a MultiIndex as the dictionary that it is, or None if its values serve better."""
    if not isinstance(index, pd.MultiIndex):
        return None
    level, codes = index.levels[number], np.asarray(index.codes[number])
    if not 0 < len(level) <= len(codes):
        return None
    try:
        return _encoded(_null_at(-1, codes), to_arrow(level), ordered=False)
    except (TypeError, ValueError):  # The value at fault may be that of a row that was dropped.
        return None


def coded_objects(series: pd.Series[Any]) -> pa.ChunkedArray | None:
    """Python objects as a dictionary of those that the rows share, or None if there are many."""
    dtype = series.dtype
    are_objects = dtype == np.dtype(object) or getattr(dtype, "storage", None) == "python"
    if not (are_objects and (shared := pandas_objects.if_few(np.asarray(series.array)))):
        return None
    places, objects = shared
    return _encoded(places, to_arrow(pd.Series(objects, dtype=object)), ordered=False)


def _encoded(codes: pa.Array, values: pa.ChunkedArray, *, ordered: bool) -> pa.ChunkedArray:
    listed = buffers.contiguous(values)
    encoded = pa.DictionaryArray.from_arrays(codes, listed, ordered=ordered, safe=False)
    return buffers.chunked(encoded)


def _shared(values: np.typing.NDArray[Any]) -> pa.Array:
    """Numbers, or times as their ticks. pyarrow's search for nulls takes several times as long."""
    if values.dtype.kind not in "mM":
        return buffers.from_numpy(values)
    return _null_at(_NOT_A_TIME, values.view(np.int64))


def _null_at(least: int, integers: np.typing.NDArray[Any]) -> pa.Array:
    if integers.min(initial=0) > least:
        return buffers.from_numpy(integers)
    return pa.array(integers, mask=integers == least)


def dense(sparse: Any) -> pd.Series[Any]:
    """Left to pandas, integers and booleans would be converted to suit their fill value."""
    stored, fill = sparse.array.sp_values, sparse.dtype.fill_value
    is_whole = stored.dtype.kind in "iub"
    if is_whole and pd.isna(fill):
        places = np.full(len(sparse), -1)
        places[sparse.array.sp_index.indices] = np.arange(len(stored))
        return pd.Series(_nullable(stored, places))
    holds_fill = is_whole and np.array(fill).astype(stored.dtype).item() == fill
    values = np.asarray(sparse.array, stored.dtype if holds_fill else None)
    return as_series(values, values.dtype)


def is_held_by_arrow(dtype: Any) -> bool:
    return getattr(dtype, "storage", None) == "pyarrow"


def is_laid_out_as_arrow(dtype: Any) -> TypeGuard[np.dtype[Any]]:
    return isinstance(dtype, np.dtype) and dtype.char in _SHARED


def lend(values: Values) -> pa.ChunkedArray:
    """Values that Arrow holds, or the bare bits of NumPy's, to be moved and then restored."""
    if is_laid_out_as_arrow(dtype := values.dtype):
        return buffers.chunked(buffers.from_numpy(values.to_numpy().view(f"u{dtype.itemsize}")))
    return to_arrow(values)


def restore(column: pa.ChunkedArray, dtype: Any) -> Any:
    if is_laid_out_as_arrow(dtype):
        return np.require(buffers.values_of(buffers.contiguous(column), dtype), requirements="W")
    return dtype.__from_arrow__(column)


def holds_strings(values: Values) -> bool:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return holds_strings(dtype.categories)
    if isinstance(dtype, pd.ArrowDtype):
        return keys.holds_strings(dtype.pyarrow_dtype)
    if isinstance(dtype, pd.SparseDtype):
        return holds_strings(dense(values))
    if dtype != np.dtype(object):
        return isinstance(dtype, pd.StringDtype) or dtype.kind == "S"
    inferred = infer_dtype(values.to_numpy(), skipna=True)
    if inferred.startswith("mixed"):
        # Counting it as a key gets it an error, where passing over it would change the order.
        return any(isinstance(value, (str, bytes)) for value in values)
    return inferred in ("string", "bytes", "empty") or bool(values.isna().all())
