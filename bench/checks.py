"""Compare Arrow and pandas results with answers that do not rest on strcol."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def equals(expected: Any) -> Callable[[Any], bool]:
    """A check for the same values. Peers choose their own offset widths and chunks."""
    return lambda result: _same_values(result, expected)


def _same_values(result: Any, expected: Any) -> bool:
    if isinstance(expected, bool):
        return result is expected
    if isinstance(expected, tuple):
        return len(result) == len(expected) and all(map(_same_values, result, expected))
    if hasattr(expected, "iloc"):
        return expected.equals(result)
    if isinstance(expected, pa.Table):
        return result.column_names == expected.column_names and _same_values(
            tuple(result.columns), tuple(expected.columns)
        )
    # Equal dictionary columns may list their values in different orders.
    kind = expected.type.value_type if pa.types.is_dictionary(expected.type) else expected.type
    return pa.chunked_array(result.cast(kind)).equals(pa.chunked_array(expected.cast(kind)))


def is_ascending(column: pa.Array) -> bool:
    return pc.all(pc.less_equal(column[:-1], column[1:]), min_count=0).as_py()


def proven_sorted(column: pa.Array, order: pa.Array) -> pa.Array:
    """`column` in a proposed order, once that is shown to sort it.

    The proof takes linear time, where pyarrow's own sort of 20M rows would take most of a minute.
    """
    seen = np.zeros(len(column), bool)
    seen[order.to_numpy()] = True
    result = column.take(order)
    if len(order) != len(column) or not seen.all() or not is_ascending(result):
        raise ValueError("the proposed order does not sort the column")
    return result
