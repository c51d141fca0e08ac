"""Python's objects as an Arrow array, where pyarrow alone would change some in silence."""

import datetime
import itertools
from typing import Any

import numpy as np
import pyarrow as pa

from strcol._interop.arrow import buffers


def to_arrow(objects: Any) -> pa.Array | pa.ChunkedArray:
    """Raises Arrow's errors, or OverflowError, for objects that have no one type."""
    try:
        array = pa.array(objects, from_pandas=True)
    except OverflowError:
        return pa.array(objects, pa.uint64(), from_pandas=True)
    if pa.types.is_integer(array.type) and np.float16 in map(type, objects):  # It cut these short.
        return to_arrow([float(it) if isinstance(it, np.float16) else it for it in objects])
    if not pa.types.is_temporal(array.type):
        return array
    present = list(itertools.compress(objects, buffers.flags_of(array.is_valid())))
    # pyarrow gives all the objects the kind of the first.
    if len(kinds := sorted(set(map(_kind_of, present)))) > 1:
        raise pa.ArrowTypeError(f"{' and '.join(kinds)} have no one order")
    if pa.types.is_time(array.type) and any(getattr(it, "tzinfo", None) for it in present):
        raise pa.ArrowTypeError("a time of day loses its zone")
    # It also takes pandas' times for Python's, which end at microseconds.
    if pa.types.is_timestamp(array.type) and any(getattr(it, "nanosecond", 0) for it in present):
        return pa.array(objects, pa.timestamp("ns", array.type.tz), from_pandas=True)
    if pa.types.is_duration(array.type) and any(getattr(it, "nanoseconds", 0) for it in present):
        return pa.array(objects, pa.duration("ns"), from_pandas=True)
    return array


def _kind_of(value: Any) -> str:
    if isinstance(value, datetime.datetime):
        return "datetimes with a zone" if value.tzinfo else "datetimes with no zone"
    return "timedeltas" if isinstance(value, datetime.timedelta) else f"{type(value).__name__}s"
