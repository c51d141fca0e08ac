"""Read a condition's values in its column's type.

Left to itself, Arrow's cast would wrap some values around, and crash on others.
"""

import contextlib
import decimal
import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from strcol._files import text

_SECONDS_IN_NANOSECONDS = range(-(2**63) // 10**9, 2**63 // 10**9 + 1)


def typed(values: Sequence[str], kind: pa.DataType) -> pa.Array:
    """Raises ArrowInvalid if the type has no such value."""
    if pa.types.is_time(kind):
        # Arrow parses a time of day only as part of a timestamp.
        return _moments([f"1970-01-01T{time}" for time in values], kind.unit, None).cast(kind)
    if pa.types.is_timestamp(kind) and kind.unit == "ns":
        return _nanoseconds(values, kind.tz)
    if pa.types.is_timestamp(kind):
        return _moments(values, kind.unit, kind.tz)
    if pa.types.is_decimal(kind) and not all(_fits(value, kind) for value in values):
        raise pa.ArrowInvalid(f"a value does not fit {kind}")
    result = text.array_of(values).cast(kind)
    pairs = zip(values, result, strict=True)
    if pa.types.is_integer(kind) and any(it[0] != "-" and n.as_py() < 0 for it, n in pairs):
        raise pa.ArrowInvalid(f"a hexadecimal value does not fit {kind}")
    return result


def _moments(values: Sequence[str], unit: str, zone: str | None) -> pa.Array:
    """A time with no offset of its own is in the column's zone."""
    if zone:
        with contextlib.suppress(pa.ArrowInvalid):
            return pc.assume_timezone(text.array_of(values).cast(pa.timestamp(unit)), zone)
    return text.array_of(values).cast(pa.timestamp(unit, zone))


def _nanoseconds(values: Sequence[str], zone: str | None) -> pa.Array:
    """Whole seconds have range to spare, so they show a value that has wrapped around."""
    whole = _moments([re.sub(r"\.\d+", "", value) for value in values], "s", zone)
    seconds = [moment.value for moment in whole]
    if all(count in _SECONDS_IN_NANOSECONDS for count in seconds):
        moments = _moments(values, "ns", zone)
        if [moment.value // 10**9 for moment in moments] == seconds:
            return moments
    raise pa.ArrowInvalid("it holds only the years 1678 to 2261; give a time in those")


def _fits(value: str, kind: pa.Decimal128Type) -> bool:
    try:
        _, digits, exponent = decimal.Decimal(value).as_tuple()
    except decimal.InvalidOperation:
        return False
    if isinstance(exponent, str) or kind.scale < 0:  # Arrow cannot parse to a negative scale.
        return False
    return 0 <= exponent + kind.scale <= kind.precision - len(digits)
