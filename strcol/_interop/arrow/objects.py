"""Python's and NumPy's values as Arrow's, where pyarrow alone would change some in silence."""

import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from strcol._interop.arrow import times

_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
_MAY_BE_NAN = (*_TIMES, float, np.floating)  # or NaT


def to_arrow(values: Any) -> pa.Array | pa.ChunkedArray:
    """Raises Arrow's errors, or OverflowError, for values that have no one type."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        if values.dtype.kind in "SU" and values.ndim == 1:  # pyarrow ends each at its first NUL.
            return to_arrow(values.tolist())
        if values.dtype.kind in "mM":  # Given a mask, pyarrow no longer looks for NaT.
            values = times.in_arrow_unit(np.ma.filled(values, values.dtype.type("NaT")))
        return pa.array(values, from_pandas=True)
    kinds = set(map(type, values)) - {type(None)}
    if not _suits_pyarrow(values, kinds):
        values = list(map(_as_python, values))
        if any(isinstance(it, _TIMES) for it in values):
            return times.from_objects(values)
    if Decimal in kinds and any(isinstance(it, Decimal) and it.is_infinite() for it in values):
        raise ValueError("Arrow's decimals have no infinity; use a finite Decimal in its place")
    if {Decimal, int} <= kinds:  # pyarrow would find the precision from the decimals alone.
        values = [Decimal(it) if type(it) is int else it for it in values]
    if np.float16 in kinds:  # Beside integers, pyarrow cuts these short.
        values = [float(it) if isinstance(it, np.float16) else it for it in values]
    try:
        return pa.array(values, from_pandas=True)
    except OverflowError:
        return pa.array(values, pa.uint64(), from_pandas=True)


def _suits_pyarrow(values: Any, kinds: set[type]) -> bool:
    """Whether it converts these exactly as they are, which is several times as fast."""
    if kinds in ({datetime.datetime}, {datetime.time}):
        return all(it is None or it.tzinfo is None for it in values)
    if kinds in ({datetime.date}, {datetime.timedelta}):
        return True
    if kinds and all(issubclass(kind, pa.Scalar) for kind in kinds):
        types = {it.type for it in values if it is not None}
        return len(types) == 1 and pa.DictionaryScalar not in kinds
    return not any(issubclass(kind, (*_TIMES, pa.Scalar, np.ma.MaskedArray)) for kind in kinds)


def _as_python(value: Any) -> Any:
    """Each library's null becomes None."""
    if isinstance(value, _MAY_BE_NAN):
        return value if value == value else None
    if isinstance(value, pa.DictionaryScalar):
        return _as_python(value.value)
    if isinstance(value, pa.Time64Scalar) and value.type.unit == "ns" and (value.value or 0) % 1000:
        raise pa.ArrowInvalid("a time of day with nanoseconds must be among scalars of its type")
    if isinstance(value, pa.Scalar):
        return value.as_py()
    return None if type(value).__name__ in ("NAType", "MaskedConstant") else value
