"""Polars Series and DataFrames, as they are. Only the keys ever leave Polars."""

from collections.abc import Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from strcol._adapters.base import Frame
from strcol._core.order import Need
from strcol._engines.base import Engine
from strcol._interop import vectors
from strcol._interop.arrow import buffers
from strcol._interop.columns import Column
from strcol._interop.polars import check_exportable
from strcol._interop.vectors import Vector


class PolarsFrame(Frame):
    def __init__(self, data: pl.Series | pl.DataFrame) -> None:
        self._data, self.rows = data, len(data)
        if isinstance(data, pl.Series):
            self.name = data.name or None
        else:
            self.labels = data.columns

    def holds_strings(self, number: int) -> bool:
        kinds = pl.String, pl.Binary, pl.Categorical, pl.Enum
        return isinstance(self._series(number).dtype, kinds)

    def values(self, number: int) -> pa.ChunkedArray:
        check_exportable(series := self._series(number))
        return pa.chunked_array(series)

    def comparable(self, number: int, collation: str, need: Need) -> Column:
        """Codes serve where they can, since Polars exports all the categories with each chunk."""
        series = self._series(number)
        needs_values = need.reads_values(collation)
        if isinstance(series.dtype, pl.Enum if needs_values else (pl.Enum, pl.Categorical)):
            return pa.chunked_array(series.to_physical())
        return super().comparable(number, collation, need)

    def take(self, positions: Vector, engine: Engine[Any]) -> Any:
        rows = pl.Series(vectors.to_arrow(positions))
        if rows.dtype == pl.Boolean:
            return self._data.filter(rows)
        # Its readers leave chunks, from which Polars gathers up to ten times as slowly.
        repays_joining = buffers.repays_joining(self.rows, len(rows))
        return (self._data.rechunk() if repays_joining else self._data)[rows]

    def take_keys(self, numbers: Sequence[int], positions: Vector, engine: Engine[Any]) -> Any:
        if self.labels is None:
            return self.take(positions, engine)
        keys = pl.DataFrame({it.name: it for it in map(self._series, numbers)})
        return PolarsFrame(keys).take(positions, engine)

    def wrap_positions(self, positions: Vector) -> pl.Series:
        return pl.Series(str(self.name or ""), vectors.to_arrow(positions))

    def head(self, rows: int) -> Frame:
        return PolarsFrame(self._data.head(rows))

    def _series(self, number: int) -> pl.Series:
        return self._data if isinstance(self._data, pl.Series) else self._data.to_series(number)
