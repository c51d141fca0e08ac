"""Reduce a sortable cuDF column to plain bytes or plain numbers, as `arrow.keys` does."""

from typing import Any

import numpy as np
import pylibcudf as plc

from strcol._core.order import Key, Order
from strcol._interop import libraries
from strcol._interop.arrow import keys as host_keys
from strcol._interop.cudf import compute, layout
from strcol._interop.cudf.column import DeviceColumn

_INT32 = plc.DataType(plc.TypeId.INT32)


def comparable(column: DeviceColumn, collation: str) -> Any:
    """Check a key, and collate it. The rest waits for `plain`, in case the host does the work."""
    values = _unordered_categories(column) or column
    kind = values.physical.type()
    if plc.traits.is_nested(kind):
        raise host_keys.no_order(values.dtype)
    if column.is_string and collation == "casefold" and libraries.torch_sees_gpu():
        folded = layout.ascii_lowered(column.physical)
        if folded is not None:
            return column.like(folded)
    # Other collations and 128-bit numbers have one definition, on the host, for every engine.
    if (values.is_string and collation != "bytes") or kind.id() == plc.TypeId.DECIMAL128:
        return host_keys.comparable(column.to_arrow(), collation)
    return column


def plain(column: DeviceColumn) -> DeviceColumn:
    """Strings, integers, times or floats that order as `column` should, with no NaN."""
    if categories := _unordered_categories(column):  # With none, every code is null.
        with column.resident(), categories.resident():
            return column.like(_ranks(column.physical, categories.physical), np.dtype(np.int32))
    if plc.traits.is_floating_point(column.physical.type()):
        with column.resident():
            with_nulls = plc.transform.column_nans_to_nulls(column.physical)
            return column.like(plc.replace.normalize_nans_and_zeros(with_nulls))
    return column


def _unordered_categories(column: DeviceColumn) -> DeviceColumn | None:
    return None if getattr(column.dtype, "ordered", True) else column.categories


def _ranks(codes: plc.Column, categories: plc.Column) -> plc.Column:
    """The place of each row's category among the sorted categories; null where its code is."""
    order = compute.argsort([Key(categories, Order())])
    ranks = compute.argsort([Key(order, Order())])
    past_end = plc.Scalar.from_py(ranks.size(), _INT32)
    rows = plc.replace.replace_nulls(plc.unary.cast(codes, _INT32), past_end)
    nullify = plc.copying.OutOfBoundsPolicy.NULLIFY
    return plc.copying.gather(plc.Table([ranks]), rows, nullify).columns()[0]
