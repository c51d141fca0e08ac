"""Check the values that users seek, from any library."""

import sys
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from strcol._adapters import naming, wrap
from strcol._adapters.base import Frame
from strcol._core.options import check_ordered
from strcol._interop import columns
from strcol._interop.arrow import buffers, objects
from strcol._interop.libraries import is_from, is_string_column, is_tensor

_SCALARS = (str, bytes, bytearray, pa.Scalar)


def is_one(values: Any) -> bool:
    """Whether `values` is a single value, whose place is a single integer."""
    is_container = isinstance(values, Iterable) or hasattr(type(values), "__arrow_c_stream__")
    is_container = is_container or hasattr(type(values), "__arrow_c_array__")
    is_scalar = isinstance(values, _SCALARS) or getattr(values, "ndim", 1) == 0
    return is_scalar or not is_container


def as_columns(values: Any, labels: Sequence[Hashable], *, by_level: bool) -> list[pa.ChunkedArray]:
    """A column for each of the keys, which have these labels. `by_level`: one is an index level."""
    if is_from("dask.dataframe", values):
        raise TypeError("values is a Dask collection, but the data is not; call .compute() on it")
    if isinstance(values, Mapping):
        labels = _as_named_in(values, labels)
        if missing := [label for label in labels if label not in values]:
            raise KeyError(f"values has no key {missing[0]!r}; it needs {list(labels)}")
        found = [as_columns(values[it], [it], by_level=False)[0] for it in labels]
        if len(set(map(len, found))) > 1:
            raise ValueError(f"the keys in values differ in length: {list(map(len, found))}")
        indexes = [it.index for it in _with_row_labels(values, labels)]
        if not all(index.equals(indexes[0]) for index in indexes):
            raise ValueError(
                "the Series in values have different indexes; make a DataFrame of them to match "
                "by label, or use .to_numpy() to match by position"
            )
        return found
    check_ordered(values)
    if len(labels) > 1 and isinstance(values, (list, tuple)):
        raise _too_few_columns(labels)
    frame = _frame_of(values)
    labels = _as_named_in(set(frame.labels or ()), labels)
    # A Series that is sought in one column gives its values, whatever its index is called.
    may_give_levels = by_level or len(labels) > 1 or hasattr(type(values), "levels")
    in_levels = any(label is not None and label in frame.level_names() for label in labels)
    is_named = frame.labels is not None or (may_give_levels and in_levels)
    if frame.labels is not None and list(labels) == [None]:
        raise ValueError("values is a table, but the data is one column; pass a column of it")
    if not is_named and len(labels) > 1:
        raise _too_few_columns(labels)
    try:
        numbers = frame.key_numbers(list(labels) if is_named else None)
    except KeyError as error:
        raise KeyError(f"values needs the same keys as the data, but {error.args[0]}") from None
    return [_column(frame, number) for number in numbers]


def _as_named_in(names: Container[Hashable], labels: Sequence[Hashable]) -> list[Hashable]:
    shortened = zip(labels, map(naming.unpadded, labels), strict=True)
    return [short if short in names and full not in names else full for full, short in shortened]


def _column(frame: Frame, number: int) -> pa.ChunkedArray:
    with frame.blaming(number, "of values cannot be sought"):
        return columns.on_host(frame.values(number))


def labelled(places: Any, values: Any, labels: Sequence[Hashable], data: Frame) -> Any:
    """Places in the data's library, with the row labels of `values` if that library has them."""
    for each in _with_row_labels(values, labels):
        if type(theirs := wrap(each)) is type(data):
            return theirs.wrap_per_row(places)
    return data.wrap_positions(places)


def _with_row_labels(values: Any, labels: Sequence[Hashable]) -> list[Any]:
    is_mapping = isinstance(values, Mapping)
    parts = [values[it] for it in _as_named_in(values, labels)] if is_mapping else [values]
    return [part for part in parts if hasattr(type(part), "loc")]


def _too_few_columns(labels: Sequence[Hashable]) -> ValueError:
    return ValueError(
        f"values is one column, but there are {len(labels)} keys; pass a table or a dict "
        f"with the keys {list(labels)}"
    )


def _frame_of(values: Any) -> Frame:
    if is_from("polars", values):
        from strcol._adapters.polars import PolarsFrame

        return PolarsFrame(values)  # Its other columns need no type in Arrow.
    return wrap(values if _is_container(values) else _convert(values))


def _is_container(values: Any) -> bool:
    exports = any(hasattr(type(values), f"__arrow_c_{it}__") for it in ("stream", "array"))
    return exports or is_from("pandas", values) or is_from("cudf", values)


def _convert(values: Any) -> Any:
    if hasattr(values, "to_series"):  # an Index
        return values.to_series()
    if (pd := sys.modules.get("pandas")) and isinstance(values, pd.api.extensions.ExtensionArray):
        return pd.Series(values, copy=False)  # As objects, times would lose their nanoseconds.
    if is_string_column(values):
        return values.to_arrow()
    if isinstance(values, pa.Scalar):
        return pa.repeat(values, 1)
    if is_tensor(values):
        is_narrow = values.is_floating_point() and values.itemsize < 4  # NumPy has no bfloat16.
        values = (values.float() if is_narrow else values).numpy(force=True)
    if isinstance(values, np.ndarray) and values.ndim == 0:
        values = values[()]
    plain = [values] if is_one(values) else values
    plain = plain if hasattr(plain, "__len__") else list(plain)
    has_objects = getattr(plain, "dtype", np.object_) == np.object_
    kinds = set(map(type, plain)) if has_objects else set()
    if {kind.__name__ for kind in kinds} & {"Period", "Interval"}:
        pd = sys.modules["pandas"]
        # Beside a null, an interval's integers would become floats, but a category's do not.
        return pd.Series(pd.Categorical([None if pd.isna(it) else it for it in plain]))
    try:
        if isinstance(plain, list) and kinds == {str}:
            # pyarrow's conversion imports pandas, so plain text goes round it.
            return buffers.from_bytes([it.encode() for it in plain]).view(pa.large_string())
        return objects.to_arrow(plain)
    except OverflowError:
        raise ValueError("values holds integers that no 64-bit type can; use Decimal") from None
    except pa.ArrowException as error:
        raise TypeError(f"values must be a column of one type: {error}") from None
