"""pandas Series and DataFrames."""

from __future__ import annotations

import decimal
from datetime import date, time, timedelta
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from strcol._adapters.base import Frame
from strcol._core import tuning
from strcol._engines.base import Engine
from strcol._interop import vectors
from strcol._interop.arrow import buffers, keys
from strcol._interop.vectors import Vector

Values: TypeAlias = "pd.Series[Any] | pd.Index[Any]"

# What pandas infers for objects that share one order. Its "date" also covers datetimes.
_WITH_INTEGERS = ("integer", "mixed-integer-float")
_ONE_KIND = ("string", "bytes", "boolean", "floating", "datetime", *_WITH_INTEGERS)
# Arrow would refuse some of these objects, and drop the nanoseconds or time zones of others.
_RANKED = (decimal.Decimal, date, time, timedelta, pd.Period, np.datetime64, np.timedelta64)


class PandasFrame(Frame):
    def __init__(self, data: Any) -> None:
        self._data, self.rows = data, len(data)
        if data.ndim == 1:
            self.name = data.name
        else:
            self.labels = data.columns.tolist()

    def holds_strings(self, number: int) -> bool:
        return _holds_strings(self._series(number))

    def comparable(self, number: int, collation: str) -> pa.ChunkedArray:
        return keys.comparable(to_arrow(self._series(number)), collation)

    def take(self, positions: Vector, engine: Engine[Any]) -> Any:
        data = self._data
        rows = vectors.host_positions(positions)
        dtypes = [data.dtype] if data.ndim == 1 else data.dtypes.tolist()
        # pandas would hand these to pyarrow's take, which fails on views and past 2 GiB.
        in_arrow = [number for number, dtype in enumerate(dtypes) if _is_held_by_arrow(dtype)]
        # On a few rows of its own string type, it is quicker than taking the frame apart.
        is_small = max(len(data), len(rows)) < tuning.PANDAS_TAKE_ROWS
        is_plain = not any(isinstance(it, pd.ArrowDtype) for it in (*dtypes, data.index.dtype))
        if is_plain and (is_small or not in_arrow):
            taken = data.take(rows)
            if data.ndim == 2 and taken.columns is data.columns:
                # pandas 2 shares the labels, so renaming them would reach `data`.
                taken.columns = data.columns.view()
            return taken

        arrays = _take_in_arrow([self._series(number) for number in in_arrow], rows, engine)
        if isinstance(data.index.dtype, pd.ArrowDtype):
            index = pd.Index(_take_in_arrow([data.index], rows, engine)[0], name=data.index.name)
        else:
            index = data.index.take(rows)
        if data.ndim == 1:
            values = arrays[0] if arrays else data.array.take(rows)
            return data._constructor(values, index, data.dtype, copy=False).__finalize__(data)

        others = np.setdiff1d(np.arange(len(dtypes)), in_arrow)
        parts = [
            data.iloc[:, others].reset_index(drop=True).take(rows).reset_index(drop=True),
            pd.DataFrame(dict(enumerate(arrays)), copy=False),
        ]
        parts = [part.set_flags(allows_duplicate_labels=True) for part in parts]
        result: Any = pd.concat(parts, axis=1, ignore_index=True)
        result = result.take(np.argsort([*others, *in_arrow]), axis=1)
        result.index, result.columns = index, data.columns.view()
        return result.__finalize__(data)

    def head(self, rows: int) -> Frame:
        return PandasFrame(self._data.iloc[:rows])

    def wrap_positions(self, positions: Vector) -> pd.Series[Any]:
        return pd.Series(np.require(vectors.to_numpy(positions), requirements="W"), copy=False)

    def _series(self, number: int) -> pd.Series[Any]:
        data = self._data
        if self.labels is None:
            return data
        # By name takes half as long as by position.
        by_name = data[label] if isinstance(label := self.labels[number], str) else None
        return by_name if isinstance(by_name, pd.Series) else data.iloc[:, number]


def _take_in_arrow(columns: list[Any], rows: Vector, engine: Engine[Any]) -> list[Any]:
    """Take rows from Series or Indexes that pandas holds in Arrow, as arrays of their dtypes."""
    taken = engine.take([to_arrow(column) for column in columns], rows) if columns else []
    return [old.dtype.__from_arrow__(new) for old, new in zip(columns, taken, strict=True)]


def to_arrow(series: Values) -> pa.ChunkedArray:
    """Convert values to Arrow, sharing the buffers of those that pandas already holds in it."""
    dtype = series.dtype
    array: Any = series.array
    if _is_held_by_arrow(dtype):
        return array.__arrow_array__()
    if isinstance(dtype, pd.CategoricalDtype):
        codes = array.codes
        indices = pa.array(codes, mask=codes < 0)
        if dtype.ordered:
            return buffers.chunked(indices)
        used = dtype.categories
        if len(used) > len(codes) and not _is_held_by_arrow(used.dtype):  # Convert only these.
            used, indices = used.take(codes), pa.array(np.arange(len(codes)), mask=codes < 0)
        categories = buffers.contiguous(to_arrow(used))
        return buffers.chunked(pa.DictionaryArray.from_arrays(indices, categories, safe=False))
    if isinstance(dtype, pd.SparseDtype):
        return to_arrow(_dense(series))
    values: Any = series
    # pyarrow would end each of NumPy's fixed-width bytes at its first NUL.
    if dtype == np.dtype(object) or dtype.kind == "S":
        values = series.to_numpy(object)
        inferred = _check_one_kind(values)
        is_plain = inferred in ("string", "bytes")  # Looking for nulls would only cost time.
        if not is_plain and _needs_ranks(values, present := pd.notna(values), inferred):
            return buffers.chunked(_ranks(values, present))
    try:
        return buffers.chunked(pa.array(values, from_pandas=True))
    except UnicodeEncodeError as error:
        raise ValueError(
            f"the value {error.object[:40]!r} holds a lone surrogate, which UTF-8 cannot spell; "
            "convert the column with .str.encode('utf-8', 'surrogatepass')"
        ) from None
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(
            f"Arrow has no type for its values ({error}); convert them, as with .astype('str')"
        ) from None


def _check_one_kind(objects: np.typing.NDArray[np.object_]) -> str:
    """Return pandas' name for the kind. pyarrow would coerce some mixtures in silence."""
    if (inferred := infer_dtype(objects, skipna=True)) in _ONE_KIND:
        return inferred
    kinds = sorted({type(value).__name__ for value in objects[pd.notna(objects)]})
    if len(kinds) > 1:
        raise TypeError(
            f"its values ({', '.join(kinds)}) have no one order; convert them to one type, "
            "as with .astype('str')"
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
    rank_of = {value: rank for rank, value in enumerate(sorted(set(values)))}
    ranks = np.zeros(len(objects), np.int64)
    ranks[present] = [rank_of[value] for value in values]
    return pa.array(ranks, mask=~present)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.number) and value.dtype.kind != "m" else value


def _dense(sparse: Values) -> pd.Series[Any]:
    values = np.asarray(sparse)
    return pd.Series(values, dtype=values.dtype, copy=False)


def _is_held_by_arrow(dtype: Any) -> bool:
    return getattr(dtype, "storage", None) == "pyarrow"


def _holds_strings(values: Values) -> bool:
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _holds_strings(dtype.categories)
    if isinstance(dtype, pd.ArrowDtype):
        return keys.holds_strings(dtype.pyarrow_dtype)
    if isinstance(dtype, pd.SparseDtype):
        return _holds_strings(_dense(values))
    if dtype != np.dtype(object):
        return isinstance(dtype, pd.StringDtype) or dtype.kind == "S"
    inferred = infer_dtype(values.to_numpy(), skipna=True)
    if inferred.startswith("mixed"):
        # Counting it as a key gets it an error, where passing over it would change the order.
        return any(isinstance(value, (str, bytes)) for value in values)
    return inferred in ("string", "bytes", "empty") or bool(values.isna().all())
