"""pandas' values, as Arrow's."""

from __future__ import annotations

import contextlib
import decimal
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any, TypeAlias, TypeGuard

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from strcol._interop.arrow import buffers, keys, times
from strcol._interop.arrow.objects import to_arrow as objects_to_arrow

Values: TypeAlias = "pd.Series[Any] | pd.Index[Any]"

# What pandas infers for objects that share one order. Its "date" also covers datetimes.
_WITH_INTEGERS = ("integer", "mixed-integer-float")
_ONE_KIND = ("string", "bytes", "boolean", "floating", "datetime", *_WITH_INTEGERS)
# Arrow would refuse some of these objects, and drop the nanoseconds or time zones of others.
_RANKED = (decimal.Decimal, date, time, timedelta, pd.Period, np.datetime64, np.timedelta64)
# NumPy's letters for the numbers and times that Arrow lays out in the same way.
_SHARED = "bBhHiIlLqQefdmM"
_CONVERSIONS = (
    "as with .astype('str') for text, .astype('float64') for numbers or pd.to_datetime for times"
)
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
        categories = buffers.contiguous(to_arrow(used, may_rank=may_rank))
        encoded = pa.DictionaryArray.from_arrays(indices, categories, ordered=ordered, safe=False)
        return buffers.chunked(encoded)
    if isinstance(dtype, pd.SparseDtype):
        return to_arrow(_dense(series), may_rank=may_rank)
    values: Any = series
    convert: Any = partial(pa.array, from_pandas=True)
    # pyarrow would end each of NumPy's fixed-width bytes at its first NUL.
    if dtype == np.dtype(object) or dtype.kind == "S":
        values = series.to_numpy(object)
        if (text := _as_text(values)) is not None:
            return buffers.chunked(text)
        inferred = _check_one_kind(values)
        if inferred not in ("string", "bytes"):  # Looking among those would only cost time.
            if may_rank and _needs_ranks(values, present := pd.notna(values), inferred):
                return buffers.chunked(_ranks(values, present))
            convert = objects_to_arrow
    try:
        return buffers.chunked(convert(values))
    except UnicodeEncodeError as error:
        raise ValueError(
            f"the value {error.object[:40]!r} holds a lone surrogate, which UTF-8 cannot spell; "
            "convert the column with .str.encode('utf-8', 'surrogatepass')"
        ) from None
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(
            f"Arrow has no type for its {dtype} values ({error}); convert them, {_CONVERSIONS}"
        ) from None


def _shared(values: np.typing.NDArray[Any]) -> pa.Array:
    """Numbers, or times as their ticks. pyarrow's search for nulls takes several times as long."""
    if values.dtype.kind not in "mM":
        return buffers.from_numpy(values)
    return _null_at(_NOT_A_TIME, values.view(np.int64))


def _null_at(least: int, integers: np.typing.NDArray[Any]) -> pa.Array:
    if integers.min(initial=0) > least:
        return buffers.from_numpy(integers)
    return pa.array(integers, mask=integers == least)


def _as_text(objects: np.typing.NDArray[np.object_]) -> pa.Array | pa.ChunkedArray | None:
    """pyarrow makes text only of `str`, so the commonest objects need no other check."""
    with contextlib.suppress(UnicodeEncodeError, pa.ArrowException):
        if len(objects) and isinstance(objects[0], str):
            converted = pa.array(objects, from_pandas=True)
            return converted if buffers.is_text(converted.type) else None
    return None


def _check_one_kind(objects: np.typing.NDArray[np.object_]) -> str:
    """Return pandas' name for the kind. pyarrow would coerce some mixtures in silence."""
    if (inferred := infer_dtype(objects, skipna=True)) in _ONE_KIND:
        return inferred
    kinds = set(map(type, objects[pd.notna(objects)]))
    if len(kinds) > 1 and kinds != {timedelta, pd.Timedelta}:
        names = ", ".join(sorted(kind.__name__ for kind in kinds))
        raise TypeError(
            f"its values ({names}) have no one order; convert them to one type, {_CONVERSIONS}"
        )
    return inferred


def _needs_ranks(
    objects: np.typing.NDArray[np.object_], present: np.typing.NDArray[np.bool_], inferred: str
) -> bool:
    is_ranked = present.any() and isinstance(objects[present.argmax()], _RANKED)
    return bool(is_ranked) or inferred in _WITH_INTEGERS


def _ranks(
    objects: np.typing.NDArray[np.object_], present: np.typing.NDArray[np.bool_]
) -> pa.Array:
    """Rank objects by Python's own comparison."""
    # NumPy's numbers compare as floats, where Python's compare exactly.
    values = [_plain(value) for value in objects[present].tolist()]
    if all(isinstance(value, datetime) and times.has_zone(value) for value in values):
        # Within a zone Python compares wall clocks, which show one hour twice as they go back.
        values = list(map(times.nanoseconds, values))
    rank_of = {value: rank for rank, value in enumerate(sorted(set(values)))}
    ranks = np.zeros(len(objects), np.int64)
    ranks[present] = [rank_of[value] for value in values]
    return pa.array(ranks, mask=~present)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.number) and value.dtype.kind != "m" else value


def _dense(sparse: Values) -> pd.Series[Any]:
    values = np.asarray(sparse)
    return pd.Series(values, dtype=values.dtype, copy=False)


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
        return holds_strings(_dense(values))
    if dtype != np.dtype(object):
        return isinstance(dtype, pd.StringDtype) or dtype.kind == "S"
    inferred = infer_dtype(values.to_numpy(), skipna=True)
    if inferred.startswith("mixed"):
        # Counting it as a key gets it an error, where passing over it would change the order.
        return any(isinstance(value, (str, bytes)) for value in values)
    return inferred in ("string", "bytes", "empty") or bool(values.isna().all())
