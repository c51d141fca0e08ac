"""The Python objects in a pandas column, as Arrow's values or as ranks."""

import contextlib
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from strcol._core import sampling, tuning
from strcol._interop.arrow import buffers, objects, times

Objects: TypeAlias = NDArray[np.object_]

CONVERSIONS = (
    "as with .astype('str') for text, .astype('float64') for numbers or pd.to_datetime for times"
)
# What pandas infers for objects that share one order. Its "date" also covers datetimes.
_NEVER_RANKED = ("boolean", "floating")
_WITH_INTEGERS = ("integer", "mixed-integer-float")
_ONE_KIND = ("datetime", *_NEVER_RANKED, *_WITH_INTEGERS)
_COMPARABLE = ({datetime, pd.Timestamp}, {timedelta, pd.Timedelta}, {Decimal, int, float})
# Arrow would refuse some of these objects, and drop the nanoseconds or time zones of others.
_RANKED = (Decimal, date, time, timedelta, pd.Period, pd.Interval, np.datetime64, np.timedelta64)
_NULLS = {type(None), type(pd.NA), type(pd.NaT)}
_MAY_BE_NULL, _LEADING_ROWS = {*_NULLS, float}, 64


def if_few(values: Objects) -> tuple[pa.Array, Objects] | None:
    """Each row's place among the objects, and those objects, if the rows share a few.

    `read_csv`, `map` and `merge` give many rows the very same object. Telling objects apart by
    their addresses is several times quicker than converting them. Equal ones may be listed apart.
    """
    if len(values) < tuning.DICTIONARY_MIN_ROWS:
        return None
    sample = _addresses(values[sampling.cpu_sample(len(values))])
    counts = np.sort(np.unique_counts(sample).counts)[:-1]  # The commonest may be a null.
    if not sampling.shows_few_values(counts, len(values)):
        return None
    coded = buffers.from_numpy(_addresses(values)).dictionary_encode()
    holders = np.empty(len(coded.dictionary), np.int64)
    holders[buffers.values_of(coded.indices, np.int32)] = np.arange(len(values))
    return coded.indices, values[holders]


def _addresses(values: Objects) -> NDArray[np.intp]:
    return np.frombuffer(np.ascontiguousarray(values), np.intp)


def to_arrow(values: Objects, *, may_rank: bool) -> pa.Array | pa.ChunkedArray:
    if (plain := _if_plain(values)) is not None:
        return plain
    if (inferred := infer_dtype(values, skipna=True)) in ("mixed", "mixed-integer"):
        values = values.copy()
        values[pd.isna(values)] = None  # pandas skips NaT only among times.
        inferred = infer_dtype(values, skipna=True)
    if inferred in ("string", "bytes"):
        return pa.array(values, from_pandas=True)
    if inferred in (_NEVER_RANKED if may_rank else _ONE_KIND):
        return objects.to_arrow(values)
    is_present = pd.notna(values)
    kinds = set(map(type, values[is_present]))
    if inferred not in _ONE_KIND:
        _check_one_order(kinds)
    if may_rank and (inferred in _WITH_INTEGERS or any(issubclass(it, _RANKED) for it in kinds)):
        return _ranks(values, is_present, kinds)
    return objects.to_arrow(values)


def _if_plain(values: Objects) -> pa.Array | pa.ChunkedArray | None:
    """The commonest objects, which pyarrow converts exactly or not at all."""
    first = next((it for it in values[:_LEADING_ROWS] if type(it) not in _MAY_BE_NULL), None)
    with contextlib.suppress(UnicodeEncodeError, OverflowError, pa.ArrowException):
        if isinstance(first, str):  # It makes text only of `str`, so that needs no other check.
            converted = pa.array(values, from_pandas=True)
            return converted if buffers.is_text(converted.type) else None
        if type(first) in (int, date):
            kinds = set(map(type, values)) - _NULLS
            if kinds == {type(first), float}:  # The floats may all be NaN.
                kinds = set(map(type, values[pd.notna(values)]))
            return pa.array(values, from_pandas=True) if kinds == {type(first)} else None
    return None


def _check_one_order(kinds: set[type]) -> None:
    """pyarrow would coerce some mixtures in silence."""
    if len(kinds) > 1 and not any(kinds <= family for family in _COMPARABLE):
        names = ", ".join(sorted(kind.__name__ for kind in kinds))
        raise TypeError(
            f"its values ({names}) have no one order; convert them to one type, {CONVERSIONS}"
        )


def _ranks(column: Objects, is_present: NDArray[np.bool_], kinds: set[type]) -> pa.Array:
    """Rank objects by Python's own comparison."""
    ranks = np.zeros(len(column), np.int64)
    if kinds == {datetime}:
        with contextlib.suppress(TypeError):
            ranks[is_present] = times.microseconds(column[is_present])
            return pa.array(ranks, mask=~is_present)
    values = column[is_present].tolist()
    if any(issubclass(kind, np.number) for kind in kinds):
        values = list(map(_as_python, values))
    if all(isinstance(value, datetime) and times.has_zone(value) for value in values):
        # Within a zone Python compares wall clocks, which show one hour twice as they go back.
        values = list(map(times.nanoseconds, values))
    # Unlike a set, a dictionary keeps what order they have, which the sort makes use of.
    rank_of = {value: rank for rank, value in enumerate(sorted(dict.fromkeys(values)))}
    ranks[is_present] = np.fromiter(map(rank_of.__getitem__, values), np.int64, len(values))
    return pa.array(ranks, mask=~is_present)


def _as_python(value: Any) -> Any:
    """NumPy's numbers compare as floats, where Python's compare exactly."""
    return value.item() if isinstance(value, np.number) and value.dtype.kind != "m" else value
