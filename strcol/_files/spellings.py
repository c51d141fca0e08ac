"""Whether a partition folder's name says what the column stored under it does.

Each writer spells a value in its own way, so the two are compared by what they mean.
"""

import contextlib
import datetime
import decimal
import re

import pyarrow as pa
import pyarrow.compute as pc

from strcol._files import text
from strcol._interop.arrow import buffers

NULL_WORDS = ("na", "<na>", "nan", "nat", "none", "null")
_SPACE = re.compile("[_+]")
# A year, a month or a day, which a time may follow.
_PERIOD = re.compile(r"(\d{4})(?:[-/.]?(\d\d?)(?:[-/.]?(\d\d?)(?:[ T_-]\d.*)?)?)?")
_CLOCK = r"\d\d:\d\d[\d:.+Z-]*"
_DAY = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}[-/.]\d\d?[-/.]\d\d?"
_TIME = re.compile(f"{_CLOCK}|({_DAY})([ T].*)?")
_LAST_DAY = datetime.date.max.toordinal()


def agree(name: str, column: pa.ChunkedArray) -> bool:
    kind = column.type
    if _has_no_one_spelling(name, kind):
        return True
    if column.null_count:
        return column.null_count == len(column) and name.casefold() in NULL_WORDS
    if pa.types.is_floating(kind):  # The name may have more digits than the type.
        with contextlib.suppress(pa.ArrowException):
            name = text.array_of([name]).cast(kind).cast(pa.string())[0].as_py()
    # Clocks are not compared. With each at midnight, few distinct values are left.
    spelled = column.cast(pa.large_string()).unique()
    values = pc.replace_substring_regex(spelled, f"^((?:{_DAY})[ T])?{_CLOCK}$", r"\100:00")
    return all(_are_alike(name, value.as_py()) for value in values.unique())


def _has_no_one_spelling(name: str, kind: pa.DataType) -> bool:
    is_bytes = buffers.is_string(kind) and not buffers.is_text(kind)
    is_endless = pa.types.is_temporal(kind) and name.endswith("infinity")
    return bool(kind.num_fields) or is_bytes or is_endless or pa.types.is_duration(kind)


def _are_alike(name: str, value: str) -> bool:
    if _SPACE.sub(" ", name).casefold() == _SPACE.sub(" ", value).casefold():
        return True
    with contextlib.suppress(decimal.InvalidOperation):
        return decimal.Decimal(name) == decimal.Decimal(value)
    period = _PERIOD.fullmatch(name)
    if period and (days := _days(value)):
        digits = "".join(part.zfill(2) for part in period.groups() if part)
        return any(day.startswith(digits) for day in days)
    return bool((period or _TIME.fullmatch(name)) and _TIME.fullmatch(value))


def _days(value: str) -> list[str]:
    """As 20240131, if `value` is in ISO 8601. In another zone, a time may be a day off."""
    day, *time = re.split("[ T]", value)
    try:
        number = datetime.date.fromisoformat(day).toordinal()
    except ValueError:
        return []
    near = range(max(1, number - 1), min(number + 1, _LAST_DAY) + 1) if time else [number]
    return [datetime.date.fromordinal(it).isoformat().replace("-", "") for it in near]
