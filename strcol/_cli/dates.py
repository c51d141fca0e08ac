"""Dates and times that are spelled as text, in a format of `strptime`'s."""

import contextlib
import datetime
import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._cli import date_scanning
from strcol._cli.job import BadCellError
from strcol._files import text
from strcol._files.model import JobError
from strcol._interop.arrow import buffers
from strcol._interop.arrow.times import nanoseconds

ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_WHOLE_HOURS = re.compile(r"(?<=[+-]\d\d)$")
# Python takes a day's offset for a time of day, and cuts a long fraction short.
_MISREAD_AS_ISO = re.compile(r"^\d{4}-?\d\d-?\d\d[+-]|[.,]\d{7}")
_MAY_MISREAD = re.compile("%[mdHIMS](%[Yy])?%[mdHIMS]|%j")
_DIGITS = re.compile(r"0*(\d+)")
_CLOCK = re.compile(r"[ ,T]+%[HI]:%M(:%S([.,]%f)?)?( ?%p)?$")
_FRACTION = re.compile("([.,])%f")
# What `date`, Polars and DuckDB accept, and Python does not. It reads any padding as it is.
_SHORTHANDS = {"F": "%Y-%m-%d", "T": "%H:%M:%S", "D": "%m/%d/%y", "R": "%H:%M", "e": "%d"}
_SHORTHANDS |= {":z": "%z"} | dict.fromkeys((".f", ".3f", ".6f", ".9f"), ".%f")
_SHORTHANDS |= {f"-{field}": f"%{field}" for field in "dmHIMSj"}
# What a field reads, and a pattern for the cells of which that may be the fault.
_LIMITS = {"%Z": ("only UTC and GMT", "(?i)^(?!.*(UTC|GMT))")}
_LIMITS |= {"%f": ("nanoseconds after a point or a comma, and otherwise microseconds", r"\d{7}")}
_NAMES = "|".join(word for words in date_scanning.WORDS.values() for word in words)
_OTHER_NAME = rf"(?i)\b(?!({_NAMES})(?![^\W\d]))[^\W\d]{{3}}"
_LIMITS |= dict.fromkeys(("%a", "%A", "%b", "%B"), ("English names", _OTHER_NAME))
# No field has the value that `strptime` gives one that it lacks, but the year of `_parse`.
_PROBE = datetime.datetime(2000, 11, 25, 17, 48, 39, 123456, tzinfo=datetime.UTC)
_NANOSECOND_BITS = 30


class Moment(NamedTuple):
    coarse: datetime.datetime
    nanoseconds: int  # under a microsecond, which is the least that Python holds

    def stamp(self) -> tuple[int, int]:
        """As from `scan`."""
        return divmod(nanoseconds(self.coarse) + self.nanoseconds, 10**9)


def keys(column: pa.ChunkedArray, name: str, format: str) -> pa.ChunkedArray:
    """Numbers that order as the times do. Blank text is null."""

    def read(part: pa.Array) -> pa.Array:
        values = _encoded(part)
        return _as_keys(*_stamps(values.dictionary, name, format)).take(values.indices)

    return text.in_slices(read, column)


def trimmed(cells: pa.Array) -> pa.Array:
    return text.null_among([""], pc.utf8_trim_whitespace(cells))


def first_fitting(column: pa.ChunkedArray, name: str, formats: Iterable[str]) -> str | None:
    """The first of these formats that reads every cell."""
    values = _encoded(buffers.contiguous(column)).dictionary
    for format in formats:
        with contextlib.suppress(BadCellError):
            _stamps(values, name, format)
            return format
    return None


def bound(value: str, format: str) -> Moment:
    """The user may write a date as the file does, or, if that has a year, as ISO 8601 does."""
    with contextlib.suppress(ValueError):
        return _moment(value, format)
    with contextlib.suppress(ValueError):
        coarse, rest = _less_nanoseconds(value, ".%f")
        if has_year(format) and not _MISREAD_AS_ISO.search(coarse):
            return Moment(datetime.datetime.fromisoformat(coarse), rest)
    way_out = "; write it so, or as in 2024-01-31" * has_year(format)
    raise JobError(f"--where was given {value!r}, which is no date in the format {format}{way_out}")


@functools.lru_cache
def bounds(values: tuple[str, ...], format: str) -> pa.Array:
    return _as_keys(*np.transpose([bound(it, format).stamp() for it in values]))


def checked_format(typed: str) -> str:
    """The format in Python's own terms."""
    format = re.sub(r"%([-:.]?\d?[^%]|%)", lambda it: _SHORTHANDS.get(it[1], it[0]), typed)
    _check(format)
    return format


def _check(format: str) -> None:
    """`strptime` drops a field that it cannot place, and values that differ in it would tie."""
    fields, read = _fields(format), None
    with contextlib.suppress(ValueError, re.error):
        read = _read_back(format)
    if repeated := re.search(r"(%[a-zA-Z]).*\1", format.replace("%%", "")):
        raise JobError(f":date={format} has {repeated[1]} twice; the month is %m, the minute %M")
    if not read and fields & {*"GV"}:
        raise JobError(f":date={format} reads an ISO week only whole, as in :date=%G-W%V-%u")
    if not (fields and read):
        raise JobError(
            f":date={format} is not a format of strptime's; write it as in :date=%d.%m.%Y"
        )
    if ("I" in fields) != ("p" in fields):
        raise JobError(f":date={format} needs both %I and %p, or for a 24-hour clock %H alone")
    if "M" in fields and fields & {*"Yyd"} and not fields & {*"HI"}:
        raise JobError(f":date={format} has minutes but no hour; the month is %m")
    if read.strftime(format) != _PROBE.strftime(format):
        raise JobError(
            f":date={format} has a week or a weekday but names no day; compare such text as it "
            "is, or with :natural"
        )


def has_year(format: str) -> bool:
    return bool(_fields(format) & {*"YyGcx"})


def has_clock(format: str) -> bool:
    return bool(_fields(format) & {*"HIcX"})


def is_time_of_day(format: str) -> bool:
    return _fields(format) <= {*"HIpMSfX"}


def spells_all_of(kind: pa.DataType, format: str) -> bool:
    """Whether the format shows every field that a column of this type holds."""
    read = _read_back(format)
    has_day = has_year(format) and read.date() == _PROBE.date()
    has_time = read.time() == _PROBE.time()
    return (has_day or pa.types.is_time(kind)) and (has_time or pa.types.is_date(kind))


def _encoded(cells: pa.Array) -> pa.DictionaryArray:
    return pc.dictionary_encode(trimmed(cells))


def _as_keys(seconds: np.ndarray, parts: np.ndarray) -> pa.Array:
    """To the nanosecond, one word spans only the years 1698 to 2242. A decimal has two."""
    words = [seconds << _NANOSECOND_BITS | parts, seconds >> 64 - _NANOSECOND_BITS]
    cells = pa.py_buffer(np.column_stack(words))
    return pa.Array.from_buffers(pa.decimal128(21), len(seconds), [None, cells])


def _stamps(values: pa.Array, name: str, format: str) -> np.ndarray:
    stamps, is_read = date_scanning.scan(values, format)
    if not is_read.all() and _CLOCK.search(format):  # Access leaves out a time that is midnight.
        days, is_day = date_scanning.scan(values, _CLOCK.sub("", format))
        stamps, is_read = np.where(is_day, days, stamps), is_read | is_day
    others = values.filter(buffers.from_numpy(~is_read)).to_pylist()
    stamps.T[~is_read] = np.reshape([_cell(it, name, format) for it in others], (-1, 2))
    return stamps


def _read_back(format: str) -> datetime.datetime:
    return _parse(_PROBE.strftime(format), format).replace(tzinfo=datetime.UTC)


@functools.lru_cache(1 << 15)  # Each slice may hold the same days.
def _cell(value: str, name: str, format: str) -> tuple[int, int]:
    try:
        return _moment(value, format).stamp()
    except ValueError:
        limits = "".join(
            f" ({field} reads {limit})"
            for field, (limit, fault) in _LIMITS.items()
            if field in format and re.search(fault, value)
        )
        if _MAY_MISREAD.search(format):
            limits += " (fields that touch need all their digits)"
        if slip := re.search(":[A-Za-z-]{3,}$", format):
            limits += f" ({slip[0]} is no modifier, so it counts as part of that)"
        raise BadCellError(
            f"column {name!r} holds {value[:60]!r}, which is no date in the format "
            f"{format}{limits}; mend the one or the other, or pass it to --null-value"
        ) from None


def _moment(value: str, format: str) -> Moment:
    coarse, rest = _less_nanoseconds(value, format)
    return Moment(_parse(coarse, format), rest)


def _less_nanoseconds(value: str, format: str) -> tuple[str, int]:
    """The value with at most six digits in its fraction, and what the next three count."""
    if not ((pattern := _nanoseconds_in(format)) and (finer := pattern.match(value))):
        return value, 0
    return value[: finer.start(1)] + value[finer.end() :], int(finer[1].ljust(3, "0"))


@functools.cache  # It is asked for each cell.
def _nanoseconds_in(format: str) -> re.Pattern[str] | None:
    """A value's fraction follows as many points and commas as the format's does."""
    if not (fraction := _FRACTION.search(format)):
        return None
    marks = len(re.findall("[.,]", format[: fraction.end()]))
    return re.compile(rf"(?:[^.,]*[.,]){{{marks}}}\d{{6}}(\d{{1,3}})0*(?!\d)")


def _parse(value: str, format: str) -> datetime.datetime:
    """A day with no year is taken in a leap year: Python's 1900 has no 29 February."""
    if _lacks_offset(format) and not re.search("(?i)UTC|GMT", value):
        raise ValueError(value)  # Python accepts the machine's own zone too, and then ignores it.
    if format.endswith("%z"):  # Databases write an offset of whole hours as +02.
        value = _WHOLE_HOURS.sub(":00", value)
    # Python and most databases leave out a fraction that is zero.
    if (part := _FRACTION.search(format)) and value.count(part[1]) < format.count(part[1]):
        format = format.replace(part[0], "")
    if _lacks_year(format):
        value, format = f"{value}|2000", f"{format}|%Y"
    moment = datetime.datetime.strptime(value, format)
    if _MAY_MISREAD.search(format) and not _has_digits_of(moment, value, format):
        raise ValueError(value)
    return moment.replace(tzinfo=datetime.UTC) if _lacks_offset(format) else moment


def _has_digits_of(moment: datetime.datetime, value: str, format: str) -> bool:
    """`strptime` reads 13000, which may be 01:30:00, as 13:00:0, and a day 366 as the next 1."""
    start = re.split("%[fz]", format)[0].replace("%Y", f"{moment.year:04}")
    typed = _DIGITS.findall(value if " " in format else value.replace(" ", "0"))
    return all(map(str.startswith, typed, _DIGITS.findall(moment.strftime(start))))


@functools.cache  # It is asked for each cell.
def _lacks_year(format: str) -> bool:
    return bool(_fields(format) & {*"dj"}) and not has_year(format)


@functools.cache
def _lacks_offset(format: str) -> bool:
    """Whether it has a zone's name alone."""
    return _fields(format) & {*"Zz"} == {"Z"}


def _fields(format: str) -> set[str]:
    return set(re.findall("%(.)", format))
