"""pandas Series and DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from strcol._adapters.base import Frame, comparable
from strcol._adapters.pandas_rows import Taking, dtypes_of, may_fail_in_pandas
from strcol._core import tuning
from strcol._core.order import Need
from strcol._engines.base import Engine
from strcol._interop import vectors
from strcol._interop.arrow import keys
from strcol._interop.pandas import (
    as_series,
    coded_level,
    coded_objects,
    holds_strings,
    is_held_by_arrow,
    level_values,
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
        is_searched = held.dtype.kind in "fmM" and not may_fail_in_pandas(held.dtype)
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
        return Taking(self._data, positions, engine).result()

    def take_keys(self, numbers: Sequence[int], positions: Vector, engine: Engine[Any]) -> Any:
        data, parts = self._data, [self._series(it).reset_index(drop=True) for it in numbers]
        chosen: Any = parts[0]
        if self.labels is not None or len(parts) > 1:
            for part in parts:
                part.attrs = {}  # `concat` would compare them, and fail on an array.
            joined = pd.concat(parts, axis=1, keys=list(map(self.label, numbers)))
            chosen = pd.DataFrame(joined, copy=False)  # A subclass may need its other columns.
            chosen.attrs = data.attrs
        if self.labels is not None and chosen.columns.nlevels == data.columns.nlevels:
            chosen.columns.names = data.columns.names
        return PandasFrame(chosen).take(positions, engine).reset_index(drop=True)

    def head(self, rows: int) -> Frame | None:
        for number, dtype in [*enumerate(dtypes_of(self._data)), (~0, self._data.index.dtype)]:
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
