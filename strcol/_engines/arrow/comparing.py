"""Comparing rows on several keys, with Arrow's element-wise kernels."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from strcol._core import sampling
from strcol._core.order import Key, Order

ArrowKeys = Sequence[Key[pa.ChunkedArray]]


def is_sorted(keys: ArrowKeys) -> bool:
    for start, stop in sampling.growing_blocks(len(keys[0].column) - 1):
        later = [key.column.slice(start + 1, stop - start) for key in keys]
        earlier = [key.column.slice(start, stop - start) for key in keys]
        if pc.any(precedes(later, earlier, keys, or_ties=False)).as_py():
            return False
    return True


def precedes(
    left: Sequence[pa.ChunkedArray],
    right: Sequence[pa.ChunkedArray | pa.Scalar],
    keys: ArrowKeys,
    *,
    or_ties: bool,
) -> pa.ChunkedArray:
    """Compare rows with rows, or with one row, key by key. The result has no nulls."""
    result = _precedes_on_key(left[-1], right[-1], keys[-1].order, or_ties=or_ties)
    for ours, theirs, key in reversed(list(zip(left, right, keys, strict=True))[:-1]):
        before = _precedes_on_key(ours, theirs, key.order, or_ties=False)
        not_after = _precedes_on_key(ours, theirs, key.order, or_ties=True)
        result = pc.or_(before, pc.and_(not_after, result))
    return result


def _precedes_on_key(
    left: pa.ChunkedArray, right: pa.ChunkedArray | pa.Scalar, order: Order, *, or_ties: bool
) -> pa.ChunkedArray:
    suffix = "_equal" if or_ties else ""
    by_value = pc.call_function(("greater" if order.descending else "less") + suffix, [left, right])
    if by_value.null_count == 0:
        return by_value
    placed_late = pc.is_null if order.nulls_last else pc.is_valid
    by_nulls = pc.call_function("less" + suffix, [placed_late(left), placed_late(right)])
    return pc.coalesce(by_value, by_nulls)
