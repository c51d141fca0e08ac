"""cuDF Series and DataFrames.

cuDF's public `to_pylibcudf` hands out spilled columns without their data, and `from_pylibcudf`
forgets time zones, categories and field names. So frames are taken apart and rebuilt as cuDF's
own gather does it, with private methods; the package pins the release for that reason.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import cudf
import pylibcudf as plc

from strcol import _vectors
from strcol._adapters.base import Frame
from strcol._arrow import keys
from strcol._cudf import compute, layout
from strcol._cudf.column import DeviceColumn, RangeLabels
from strcol._engines.base import Engine
from strcol._keys import Column
from strcol._vectors import Vector


class CudfFrame(Frame):
    on_gpu = True

    def __init__(self, data: Any) -> None:
        self._data = data
        self._columns = [DeviceColumn(column) for column in data._columns]
        self.rows = len(data)

    @property
    def labels(self) -> list[Hashable] | None:
        return None if self._data.ndim == 1 else list(self._data._column_names)

    def describe(self, number: int) -> str:
        if self._data.ndim == 1 and self._data.name is not None:
            return f"column {self._data.name!r}"
        return super().describe(number)

    def holds_strings(self, number: int) -> bool:
        column = self._columns[number]
        categories = column.categories
        return (column if categories is None else categories).is_string

    def comparable(self, number: int, collation: str) -> Column:
        column = self._columns[number]
        values = column.unordered_categories or column
        if values.is_nested:
            raise TypeError(
                f"its type, {values.source.dtype}, has no order; "
                "sort by a string, number, boolean or time column"
            )
        # Collations and 128-bit numbers have one definition, on the host, that every engine shares.
        collated = values.is_string and collation != "bytes"
        if collated or values.physical.type().id() == plc.TypeId.DECIMAL128:
            return keys.comparable(column.to_arrow(), collation)
        return column

    def take(self, positions: Vector, engine: Engine) -> Any:
        data, index = self._data, self._data.index
        labels = (
            [RangeLabels(index)]
            if isinstance(index, cudf.RangeIndex)
            else [DeviceColumn(level) for level in index._columns]
        )
        taken = engine.take([*labels, *self._columns], positions)
        result = data._from_columns_like_self(
            [column.source for column in taken], data._column_names, index.names
        )
        if isinstance(result.index, cudf.DatetimeIndex):
            result.index._freq = None  # cuDF copies it, though the rows have moved.
        return result

    def wrap_positions(self, positions: Vector) -> Any:
        if _vectors.is_tensor(positions):
            column = layout.from_values(positions.long())  # type: ignore[union-attr]
        else:
            column = compute.to_int64(positions)
        return cudf.Series.from_pylibcudf(column)
