"""Read a condition's value as a date, a time or a duration, in the ticks of its column."""

import contextlib
import datetime
import re
import zoneinfo
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa

from strcol._interop.arrow.times import NANOSECONDS, nanoseconds

_SECOND = NANOSECONDS["s"]
_NANOSECONDS = NANOSECONDS | {"min": 60 * _SECOND, "h": 3600 * _SECOND, "d": 86_400 * _SECOND}

# Python's parser alone would drop nanoseconds, and take a date's offset for a time of day.
_MOMENT = re.compile(
    r"\d{4}-\d\d-\d\d([ T]\d\d(:\d\d(:\d\d(?P<fraction>\.\d+)?)?)?(Z|[+-]\d\d(:?\d\d)?)?)?"
)
_DURATION = re.compile(rf"([+-]?\d+(?:\.\d+)?) ?({'|'.join(_NANOSECONDS)})")


def ticks(value: str, kind: pa.DataType, *, is_bound: bool) -> Decimal:
    """Raises ValueError, with the rest of a sentence about the value, if the type lacks it.

    A bound may lie between two ticks, where any point serves as well as another.
    """
    unit = getattr(kind, "unit", "d" if pa.types.is_date32(kind) else "ms")
    if pa.types.is_duration(kind):
        exact = _duration(value)
    elif pa.types.is_time(kind):
        exact = _moment(f"1970-01-01T{value}", None, "09:30 or 09:30:00.5")
    else:
        zone = getattr(kind, "tz", None)
        exact = _moment(value, zone, "2024-01-31 or 2024-01-31T09:30:00")
    count, rest = divmod(exact, _NANOSECONDS[unit])
    if rest and not is_bound:
        raise ValueError("is finer than the column's unit; round it")
    return count + Decimal("0.5" if rest else 0)


def _duration(value: str) -> Fraction:
    if not (match := _DURATION.fullmatch(value)):
        raise ValueError(
            f"is no duration; write it as in 90s or 1.5h, in {', '.join(_NANOSECONDS)}"
        )
    return Fraction(match[1]) * _NANOSECONDS[match[2]]


def _moment(value: str, zone: str | None, examples: str) -> Fraction:
    match, moment = _MOMENT.fullmatch(value), None
    with contextlib.suppress(ValueError):
        moment = datetime.datetime.fromisoformat(value).replace(microsecond=0)
    if not (match and moment):
        raise ValueError(f"is not valid; write it as in {examples}")
    if moment.tzinfo and not zone:
        raise ValueError("has an offset, but the column has no zone; leave the offset out")
    if not moment.tzinfo:
        moment = moment.replace(tzinfo=_zone(zone or "UTC"))
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(f"is skipped or repeated as clocks change; add an offset, as {moment:%z}")
    return nanoseconds(moment) + Fraction(match["fraction"] or 0) * _SECOND


def _zone(name: str) -> datetime.tzinfo | None:
    """Arrow's own tables have no summer time after 2037."""
    if name == "UTC":
        return datetime.UTC
    if name.startswith(("+", "-")):
        return datetime.time.fromisoformat(f"00:00{name}").tzinfo
    try:
        return zoneinfo.ZoneInfo(name)
    except zoneinfo.ZoneInfoNotFoundError:
        raise ValueError("is in a zone that is not installed; add its offset") from None
