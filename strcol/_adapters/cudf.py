"""cuDF Series and DataFrames."""

from typing import Any

import cudf
import pylibcudf as plc

from strcol._adapters.base import Frame
from strcol._engines.base import Engine
from strcol._interop.columns import Column
from strcol._interop.cudf import compute, frames, keys
from strcol._interop.vectors import Vector

_INT64 = plc.DataType(plc.TypeId.INT64)


class CudfFrame(Frame):
    on_gpu = True

    def __init__(self, data: Any) -> None:
        self._data, self._columns, self.rows = data, frames.columns_of(data), len(data)
        if data.ndim == 1:
            self.name = data.name
        else:
            self.labels = frames.labels_of(data)

    def holds_strings(self, number: int) -> bool:
        column = self._columns[number]
        categories = column.categories
        return (column if categories is None else categories).is_string

    def comparable(self, number: int, collation: str) -> Column:
        return keys.comparable(self._columns[number], collation)

    def take(self, positions: Vector, engine: Engine[Any]) -> Any:
        parts = [*frames.levels_of(self._data), *self._columns]
        return frames.rebuild(self._data, engine.take(parts, positions))

    def wrap_positions(self, positions: Vector) -> Any:
        column = compute.to_column(positions)
        wide = column if column.type() == _INT64 else plc.unary.cast(column, _INT64)
        return cudf.Series.from_pylibcudf(wide)
