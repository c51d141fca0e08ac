"""Join cuDF partitions, and keep their categories ordered.

`cudf.concat` keeps the sequence of the categories, but forgets that it is their order. Dask calls
it too, whenever it joins partitions, and goes on declaring the dtype that they had.
"""

from collections.abc import Sequence
from typing import Any

import cudf

from strcol._interop.cudf import frames
from strcol._interop.cudf.column import DeviceColumn


def concat(parts: Sequence[Any]) -> Any:
    # cuDF 26.10 fails to join a categorical Series to an empty one.
    first, *others = [part for part in parts if len(part)] or parts[:1]
    if not others:
        return first
    places, model = find_ordered(first), _columns(first)
    for columns in map(_columns, others):
        if any(columns[place].dtype != model[place].dtype for place in places):
            raise TypeError(
                "the partitions of an ordered categorical declare different categories; "
                "give them one CategoricalDtype with astype, or use .cat.as_unordered()"
            )
    joined = cudf.concat([first, *others])
    return declare_ordered(joined, places) if places else joined


def find_ordered(data: Any) -> list[int]:
    """The places of the ordered columns and index levels, counted from the last."""
    columns = _columns(data)
    places = range(-len(columns), 0)
    return [place for place in places if getattr(columns[place].dtype, "ordered", False)]


def declare_ordered(data: Any, places: Sequence[int]) -> Any:
    """`data`, sharing its buffers, with the categories at these places marked as ordered."""
    columns = _columns(data)
    for place in range(-len(columns), 0):
        # A collection can declare categories for a column that its partitions hold as plain values.
        if place in places and isinstance(columns[place].dtype, cudf.CategoricalDtype):
            columns[place] = columns[place].as_ordered()
    return frames.rebuild(data, columns)


def _columns(data: Any) -> list[DeviceColumn]:
    return [*frames.levels_of(data), *frames.columns_of(data)]
