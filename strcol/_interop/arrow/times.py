"""Times of Python, NumPy and pandas, counted exactly.

pyarrow gives a whole list the kind of its first time, and reads pandas' times as Python's, which
end at microseconds and at the year 9999.
"""

import datetime
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)

_ZONED, _LOCAL = "datetimes with a zone", "datetimes with no zone"
_DURATIONS, _OF_DAY = "timedeltas", "times of day"
_TYPES: dict[str, Callable[[str], pa.DataType]] = {
    _ZONED: partial(pa.timestamp, tz="UTC"),
    _LOCAL: pa.timestamp,
    _DURATIONS: pa.duration,
    _OF_DAY: pa.time64,
}
_LOCAL_EPOCH, _MICROSECOND = EPOCH.replace(tzinfo=None), datetime.timedelta(microseconds=1)


def from_objects(objects: Sequence[Any]) -> pa.Array:
    """Times and None, in the coarsest unit that holds them, since that has the widest range."""
    is_null = np.array([it is None for it in objects])
    values = [it for it in objects if it is not None]
    kind, *others = kinds = sorted(set(map(_kind_of, values)))
    if others or kind not in _TYPES:
        raise pa.ArrowTypeError(f"found {' and '.join(kinds)}, which cannot be compared exactly")
    counts = list(map(nanoseconds, values))
    units = ["us"] if kind == _OF_DAY else reversed(NANOSECONDS)
    unit = next(it for it in units if not any(count % NANOSECONDS[it] for count in counts))
    ticks = np.zeros(len(is_null), np.int64)
    try:
        ticks[~is_null] = [count // NANOSECONDS[unit] for count in counts]
    except OverflowError:
        raise pa.ArrowInvalid(f"some times are too far off to count in {unit}") from None
    return pa.array(ticks, mask=is_null).view(_TYPES[kind](unit))


def in_arrow_unit(times: Any) -> Any:
    """NumPy's times, in a unit that is no multiple and no longer than a second."""
    letter, (unit, _) = times.dtype.kind, np.datetime_data(times.dtype)
    if unit in ("ps", "fs", "as"):
        raise pa.ArrowTypeError(f"times in {unit} are finer than nanoseconds")
    return times.astype(f"{letter}8[{unit if unit in NANOSECONDS else 's'}]", casting="safe")


def has_zone(value: Any) -> bool:
    return getattr(value, "tzinfo", None) is not None and value.utcoffset() is not None


def _kind_of(value: Any) -> str:
    if isinstance(value, (datetime.date, np.datetime64)):
        return _ZONED if has_zone(value) else _LOCAL
    if isinstance(value, datetime.time):
        return f"{_OF_DAY} with a zone" if value.tzinfo else _OF_DAY
    is_duration = isinstance(value, (datetime.timedelta, np.timedelta64))
    return _DURATIONS if is_duration else f"{type(value).__name__}s"


def microseconds(datetimes: Any) -> Any:
    """Since 1970, for an array of Python's own. It raises TypeError if only some have a zone."""
    epoch = np.array(EPOCH if has_zone(datetimes[0]) else _LOCAL_EPOCH, object)
    return pa.array(datetimes - epoch, pa.duration("us")).view(pa.int64()).to_numpy()


def nanoseconds(value: Any) -> int:
    """Since 1970 or since midnight; or those that a duration lasts."""
    if hasattr(value, "asm8"):  # One of pandas' times.
        try:
            return value.value
        except OverflowError:
            value = value.asm8
    if isinstance(value, np.generic):
        value = in_arrow_unit(value)
        return int(value.view(np.int64)) * NANOSECONDS[np.datetime_data(value.dtype)[0]]
    if isinstance(value, datetime.datetime):
        value -= EPOCH if has_zone(value) else _LOCAL_EPOCH
    elif isinstance(value, datetime.date):
        value -= EPOCH.date()
    elif isinstance(value, datetime.time):
        value = datetime.datetime.combine(EPOCH, value) - _LOCAL_EPOCH
    return value // _MICROSECOND * NANOSECONDS["us"]
