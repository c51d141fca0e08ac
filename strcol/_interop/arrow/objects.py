"""Python's and NumPy's values as Arrow's, where pyarrow alone would change some in silence."""

import datetime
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
        is_times = values.dtype.kind in "mM"
        return pa.array(times.in_arrow_unit(values) if is_times else values, from_pandas=True)
    kinds = set(map(type, values)) - {type(None)}
    if any(issubclass(kind, _TIMES) for kind in kinds) and not _are_plain_times(values, kinds):
        values = list(map(_as_python, values))
        if any(isinstance(it, _TIMES) for it in values):
            return times.from_objects(values)
    if np.float16 in kinds:  # Beside integers, pyarrow cuts these short.
        values = [float(it) if isinstance(it, np.float16) else it for it in values]
    try:
        return pa.array(values, from_pandas=True)
    except OverflowError:
        return pa.array(values, pa.uint64(), from_pandas=True)


def _are_plain_times(values: Any, kinds: set[type]) -> bool:
    """pyarrow converts those exactly, and several times as fast."""
    if kinds in ({datetime.datetime}, {datetime.time}):
        return all(it is None or it.tzinfo is None for it in values)
    return kinds in ({datetime.date}, {datetime.timedelta})


def _as_python(value: Any) -> Any:
    """Each library's null becomes None."""
    if isinstance(value, _MAY_BE_NAN):
        return value if value == value else None
    if isinstance(value, pa.Scalar):
        return value.as_py()
    return None if type(value).__name__ in ("NAType", "MaskedConstant") else value
