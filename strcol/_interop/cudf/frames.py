"""Take cuDF Series and DataFrames apart, and rebuild them. Their private API is used only here.

The public `to_pylibcudf` hands out spilled columns without their data, and `from_pylibcudf` forgets
time zones, categories and field names. So this works as cuDF's own gather does, and the package
admits only releases that it has been tested with.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import cudf

from strcol._interop.cudf.column import DeviceColumn, RangeLabels


def labels_of(data: Any) -> list[Hashable]:
    """The column names, without building a pandas Index."""
    return list(data._column_names)


def columns_of(data: Any) -> list[DeviceColumn]:
    return [DeviceColumn(column) for column in data._columns]


def levels_of(data: Any) -> list[DeviceColumn]:
    index = data.index
    return [RangeLabels(index)] if isinstance(index, cudf.RangeIndex) else columns_of(index)


def level_of(data: Any, position: int) -> DeviceColumn:
    """The values of one level, even of a RangeIndex."""
    return columns_of(data.index)[position]


def build(labels: Sequence[Hashable], parts: Sequence[DeviceColumn], *, is_series: bool) -> Any:
    """A new container, under the default index."""
    sources = {label: column.source for label, column in zip(labels, parts, strict=True)}
    return (cudf.Series if is_series else cudf.DataFrame)._from_data(sources)


def rebuild(data: Any, parts: Sequence[DeviceColumn]) -> Any:
    """A container like `data`, from its index levels and then its columns."""
    sources = [column.source for column in parts]
    if isinstance(parts[0], RangeLabels):
        result = data._from_columns_like_self(sources[1:], data._column_names)
        result.index = sources[0]
        return result
    result = data._from_columns_like_self(sources, data._column_names, data.index.names)
    if isinstance(result.index, cudf.DatetimeIndex):
        result.index._freq = None  # cuDF copies it, though the rows may have moved.
    return result
