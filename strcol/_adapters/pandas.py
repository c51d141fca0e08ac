"""pandas Series and DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from strcol._adapters.base import Frame, comparable
from strcol._core import tuning
from strcol._core.order import Need
from strcol._core.strings import INT32_MAX
from strcol._engines.base import Engine
from strcol._interop import vectors
from strcol._interop.arrow import buffers, keys
from strcol._interop.pandas import (
    as_series,
    coded_level,
    coded_objects,
    holds_strings,
    is_held_by_arrow,
    is_laid_out_as_arrow,
    lend,
    level_values,
    restore,
    to_arrow,
)
from strcol._interop.vectors import Vector


class PandasFrame(Frame):
    def __init__(self, data: Any) -> None:
        self._data, self.rows = data, len(data)
        if data.ndim == 1:
            self.name = data.name
        else:
            self.labels = _listed(data.columns)

    def holds_strings(self, number: int) -> bool:
        return holds_strings(self._series(number))

    def level_names(self) -> Sequence[Hashable]:
        return self._data.index.names

    def values(self, number: int) -> pa.ChunkedArray:
        return to_arrow(self._series(number), may_rank=False)

    def converter(self, number: int, rows_each: float) -> Callable[[Vector], Any] | None:
        if rows_each <= tuning.CONVERTED_ROWS_PER_SOUGHT:
            return None
        held = self._data.index if number < 0 else self._series(number)
        is_objects = held.dtype == np.dtype(object)  # That is also the dtype of a MultiIndex.
        # Floats and times are only searched for nulls, which is far quicker than converting.
        is_searched = held.dtype.kind in "fmM" and not _may_fail_in_pandas(held.dtype)
        if not (is_objects or (is_searched and rows_each > tuning.NARROWED_ROWS_PER_SOUGHT)):
            return None
        if number < 0:
            return lambda rows: to_arrow(self._level(held.take(rows), number), may_rank=False)
        return lambda rows: to_arrow(as_series(held.array.take(rows), held.dtype), may_rank=False)

    def comparable(self, number: int, collation: str, need: Need) -> pa.ChunkedArray:
        if number >= 0 or (column := coded_level(self._data.index, ~number)) is None:
            series = self._series(number)
            if need is Need.LENGTHS or (column := coded_objects(series)) is None:
                column = to_arrow(series, needs_values=need.reads_values(collation))
        return comparable(column, collation, need)

    def take(self, positions: Vector, engine: Engine[Any]) -> Any:
        data = self._data
        rows = vectors.host_positions(positions)
        dtypes = self._dtypes()
        in_arrow = [number for number, dtype in enumerate(dtypes) if _may_fail_in_pandas(dtype)]
        doubtful = [(number, dtypes[number]) for number in in_arrow]
        if is_held_by_arrow(data.index.dtype):
            doubtful.append((~0, data.index.dtype))
        if all(self._suits_pandas(number, dtype, len(rows)) for number, dtype in doubtful):
            taken = data.take(rows)
            if data.ndim == 2 and taken.columns is data.columns:
                # pandas 2 shares the labels, so renaming them would reach `data`.
                taken.columns = data.columns.view()
            return taken

        plain = [number for number, dtype in enumerate(dtypes) if is_laid_out_as_arrow(dtype)]
        if len(plain) <= tuning.PANDAS_SEPARATE_COLUMNS:
            in_arrow = sorted({*in_arrow, *plain})  # They fill the threads that strings leave idle.
        # Given a mask, the engine need not join chunks. A few rows are better left in one.
        keeps_mask = isinstance(positions, pa.BooleanArray) and len(rows) > tuning.PANDAS_TAKE_ROWS
        lent = [self._series(number) for number in in_arrow]
        arrays = _take_in_arrow(lent, positions if keeps_mask else rows, engine)
        return self._with_others(dict(zip(in_arrow, arrays, strict=True)), rows, engine)

    def _suits_pandas(self, number: int, dtype: Any, rows: int) -> bool:
        """Whether its own take of this many rows from a column is safe, and quick."""
        if rows >= tuning.PANDAS_TAKE_ROWS:
            return False
        if isinstance(dtype, pd.StringDtype):  # Its readers leave chunks, which it would join.
            is_short = self.rows < 2 * tuning.PANDAS_TAKE_ROWS
            return is_short or to_arrow(self._series(number)).num_chunks == 1
        if not isinstance(dtype, pd.ArrowDtype) or self.rows >= tuning.PANDAS_TAKE_ROWS:
            return False
        if not buffers.is_flat(kind := dtype.pyarrow_dtype):
            return False
        if not buffers.has_narrow_offsets(kind):
            return True
        column, rows = to_arrow(self._series(number)), max(rows, self.rows)
        # The size of all the strings bounds the longest, and is quicker to find.
        return rows * column.nbytes < INT32_MAX or rows * buffers.longest(column) < INT32_MAX

    def _with_others(self, columns: dict[int, Any], rows: Vector, engine: Engine[Any]) -> Any:
        """Complete the result, given the `columns` that the engine took."""
        data = self._data
        if is_held_by_arrow(data.index.dtype):
            index = pd.Index(_take_in_arrow([data.index], rows, engine)[0], name=data.index.name)
        else:
            index = data.index.take(rows)
        if data.ndim == 1:
            values = columns[0] if columns else data.array.take(rows)
            return self._like(pd.Series(values, index, data.dtype, data.name, copy=False))

        others = sorted(set(range(data.shape[1])).difference(columns))
        if any(_is_big_endian(array.dtype) for array in columns.values()):
            # pandas 2 cannot join or reorder these, so the frame is built column by column.
            columns |= {number: _take_values(self._series(number), rows) for number in others}
            columns, others = dict(sorted(columns.items())), []
        result: Any = pd.DataFrame(columns, range(len(rows)), copy=False)
        if others:
            rest = _take_values(pd.DataFrame(data, copy=False).iloc[:, others], rows)
            result = pd.concat([rest, result], axis=1, ignore_index=True)
            result = result.take(np.argsort([*others, *columns]), axis=1)
        result.index, result.columns = index, data.columns.view()
        return self._like(result)

    def _like(self, plain: Any) -> Any:
        """Give a finished result its class as pandas does, for a subclass may check its columns."""
        return self._data._constructor_from_mgr(plain._mgr, plain.axes).__finalize__(self._data)

    def take_keys(self, numbers: Sequence[int], positions: Vector, engine: Engine[Any]) -> Any:
        data, parts = self._data, [self._series(it).reset_index(drop=True) for it in numbers]
        chosen: Any = parts[0]
        if self.labels is not None or len(parts) > 1:
            for part in parts:
                part.attrs = {}  # `concat` would compare them, and fail on an array.
            chosen = pd.concat(parts, axis=1, keys=list(map(self.label, numbers)))
            chosen.attrs = data.attrs
        if self.labels is not None and chosen.columns.nlevels == data.columns.nlevels:
            chosen.columns.names = data.columns.names
        return PandasFrame(chosen).take(positions, engine).reset_index(drop=True)

    def head(self, rows: int) -> Frame | None:
        for number, dtype in [*enumerate(self._dtypes()), (~0, self._data.index.dtype)]:
            declares = isinstance(dtype, pd.ArrowDtype) and keys.declares_order(dtype.pyarrow_dtype)
            if declares and keys.chunks_declare_order(self.values(number)):
                return None
        return PandasFrame(self._data.iloc[:rows])

    def wrap_positions(self, positions: Vector) -> pd.Series[Any]:
        return pd.Series(np.require(vectors.to_numpy(positions), requirements="W"), copy=False)

    def wrap_per_row(self, integers: Vector) -> pd.Series[Any]:
        series = self.wrap_positions(integers)
        series.index, series.name = self._data.index.view(), self.name
        return series

    def _dtypes(self) -> list[Any]:
        """`data.dtypes` builds a Series, which takes a sixth as long as sorting a small frame."""
        return [self._data.dtype] if self.labels is None else self._data._mgr.get_dtypes().tolist()

    def _series(self, number: int) -> pd.Series[Any]:
        data = self._data
        if number < 0:
            return self._level(data.index, number)
        if self.labels is None:
            return data
        # By name takes half as long as by position.
        by_name = data[label] if isinstance(label := self.labels[number], str) else None
        return by_name if isinstance(by_name, pd.Series) else data.iloc[:, number]

    def _level(self, index: Any, number: int) -> pd.Series[Any]:
        if isinstance(index, pd.MultiIndex):  # Or older pandas takes the name 1 for a place.
            index = level_values(index, ~number)
        return pd.Series(index, dtype=index.dtype)


def _listed(labels: Any) -> list[Hashable]:
    """pandas' own way with Arrow's strings takes a twentieth of a small frame's sort."""
    in_arrow = isinstance(labels.dtype, pd.StringDtype) and is_held_by_arrow(labels.dtype)
    if in_arrow and not (names := labels.array.__arrow_array__()).null_count:
        return names.to_pylist()
    return labels.tolist()


def _may_fail_in_pandas(dtype: Any) -> bool:
    """It refuses big-endian numbers, and pyarrow's take fails on views and past 2 GiB."""
    return _is_big_endian(dtype) or is_held_by_arrow(dtype) or _is_widened(dtype)


def _is_widened(dtype: Any) -> bool:
    """A frame's take widens sparse values to suit their fill value, where their own does not."""
    return isinstance(dtype, pd.SparseDtype) and np.dtype(type(dtype.fill_value)) != dtype.subtype


def _is_big_endian(dtype: Any) -> bool:
    return is_laid_out_as_arrow(dtype) and not dtype.isnative


def _take_values(data: Any, rows: Vector) -> Any:
    """Take rows of a Series or DataFrame in pandas, and leave its index behind."""
    return data.reset_index(drop=True).take(rows).reset_index(drop=True)


def _take_in_arrow(columns: list[Any], rows: Vector, engine: Engine[Any]) -> list[Any]:
    """Take rows from Series or Indexes, as arrays of their dtypes. Sparse ones take their own."""
    lent = [lend(it) for it in columns if not _is_widened(it.dtype)]
    taken = iter(engine.take(lent, rows) if lent else [])
    rows = rows if len(lent) == len(columns) else vectors.host_positions(rows)
    return [
        it.array.take(rows) if _is_widened(it.dtype) else restore(next(taken), it.dtype)
        for it in columns
    ]
