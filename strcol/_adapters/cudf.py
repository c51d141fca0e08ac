"""cuDF Series and DataFrames."""

from collections.abc import Hashable, Sequence
from typing import Any

import cudf
import pylibcudf as plc

from strcol._adapters.base import Frame
from strcol._core.order import Need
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

    def level_names(self) -> Sequence[Hashable]:
        return list(self._data.index.names)

    def values(self, number: int) -> Column:
        return self._columns[number] if number >= 0 else frames.level_of(self._data, ~number)

    def comparable(self, number: int, collation: str, need: Need) -> Column:
        return keys.comparable(self.values(number), collation)

    def take(self, positions: Vector, engine: Engine[Any]) -> Any:
        parts = [*frames.levels_of(self._data), *self._columns]
        return frames.rebuild(self._data, engine.take(parts, positions))

    def take_keys(self, numbers: Sequence[int], positions: Vector, engine: Engine[Any]) -> Any:
        taken = engine.take(list(map(self.values, numbers)), positions)
        labels = list(map(self.label, numbers))
        return frames.build(labels, taken, is_series=self.labels is None and len(numbers) == 1)

    def wrap_per_row(self, integers: Vector) -> Any:
        series = self.wrap_positions(integers)
        series.index, series.name = self._data.index.copy(deep=False), self.name
        return series

    def wrap_positions(self, positions: Vector) -> Any:
        column = compute.to_column(positions)
        wide = column if column.type() == _INT64 else plc.unary.cast(column, _INT64)
        return cudf.Series.from_pylibcudf(wide)
