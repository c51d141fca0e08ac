"""Python's and NumPy's values as Arrow's, where pyarrow alone would change some in silence."""

import datetime
import itertools
from typing import Any

import numpy as np
import pyarrow as pa

from strcol._interop.arrow import times

_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)


def to_arrow(values: Any) -> pa.Array | pa.ChunkedArray:
    """Raises Arrow's errors, or OverflowError, for values that have no one type."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        if values.dtype.kind in "SU" and values.ndim == 1:  # pyarrow ends each at its first NUL.
            return to_arrow(values.tolist())
        is_times = values.dtype.kind in "mM"
        return pa.array(times.in_arrow_unit(values) if is_times else values, from_pandas=True)
    kinds = set(map(type, values)) - {type(None)}
    if kinds != {datetime.date} and any(issubclass(kind, _TIMES) for kind in kinds):
        is_null = np.array(list(map(_is_null, values)))
        present = list(itertools.compress(values, ~is_null))
        if any(isinstance(it, _TIMES) for it in present):
            return times.from_objects(present, is_null)
        values = [None if skipped else it for it, skipped in zip(values, is_null, strict=True)]
    if np.float16 in kinds:  # Beside integers, pyarrow cuts these short.
        values = [float(it) if isinstance(it, np.float16) else it for it in values]
    try:
        return pa.array(values, from_pandas=True)
    except OverflowError:
        return pa.array(values, pa.uint64(), from_pandas=True)


def _is_null(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)
