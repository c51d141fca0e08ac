"""Read a column of dates with NumPy, a character of every row at a time.

Python's `strptime` takes microseconds for each value. Arrow's has no fractions, and takes
31 February for a day in March. This reads the usual spellings, and says which rows it could not.
"""

import calendar
import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._interop.arrow import buffers

Numbers = NDArray[Any]

_TOKEN = re.compile("[.,]%f|%.| +|.", re.DOTALL)
# The fewest and the most digits, and the least and the greatest value. 60 is a leap second.
_NUMBERS = {
    "%Y": (4, 4, 1, 9999),
    "%y": (2, 2, 0, 99),
    "%m": (1, 2, 1, 12),
    "%d": (1, 2, 1, 31),
    "%H": (1, 2, 0, 23),
    "%I": (1, 2, 1, 12),
    "%M": (1, 2, 0, 59),
    "%S": (1, 2, 0, 60),
}
WORDS: dict[str, Sequence[str]] = {
    "%b": calendar.month_abbr[1:],
    "%B": calendar.month_name[1:],
    "%a": calendar.day_abbr[:],
    "%A": calendar.day_name[:],
    "%p": ("AM", "PM"),
    "%Z": ("UTC", "GMT"),
}
_RIVALS = ({"%Y", "%y"}, {"%m", "%b", "%B"}, {"%H", "%I"}, {"%z", "%Z"})
_LOWER_CASE = 0x20


def scan(values: pa.Array, format: str) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """[2, rows]: seconds since 1970 and their nanoseconds. And the rows that were read."""
    cursor, fields = _Cursor(values), dict[str, Any]()
    tokens = _TOKEN.findall(format)
    for number, token in enumerate(tokens, 1):
        if not cursor.is_read.any():
            break
        if token in _NUMBERS:
            fewest, most, *limits = _NUMBERS[token]
            # With no mark before it, a short field may mean that an earlier one lost its zero.
            is_joined = number > 1 and tokens[number - 2] in _NUMBERS
            fields[token] = cursor.number(most if is_joined else fewest, most, *limits)
        elif token in WORDS:
            fields[token] = cursor.word(WORDS[token])
        elif token[1:] == "%f":
            fields["%f"] = cursor.fraction(token[0])
        elif token == "%z":
            fields[token] = cursor.offset(is_last=number == len(tokens))
        else:
            cursor.literal(token)
    stamps, exists = _stamps(fields, len(values))
    is_plain = all(len(rivals & fields.keys()) < 2 for rivals in _RIVALS)
    return stamps, cursor.is_read & (cursor.places == cursor.ends) & exists & is_plain


class _Cursor:
    """A place in each row. Each method moves past what it reads."""

    def __init__(self, values: pa.Array) -> None:
        strings = buffers.to_strings(values)
        self._data = strings.data
        self.places, self.ends = strings.offsets[:-1].astype(np.intp), strings.offsets[1:]
        self.is_read = self.places < self.ends

    def literal(self, token: str) -> None:
        if token.startswith("%"):  # Some rarer field.
            self.is_read[:] = False
        for byte in token.encode(errors="surrogateescape"):
            self.is_read &= self._skip(byte)
        if token.startswith(" "):  # A day of one digit may be padded.
            self._skip(ord(" "))

    def number(self, fewest: int, most: int, least: int, greatest: int) -> Numbers:
        value, count = self._digits(most)
        self.is_read &= (count >= fewest) & (least <= value) & (value <= greatest)
        return value

    def word(self, words: Sequence[str]) -> Numbers:
        """Which of `words` stands here, in either case. Their first three letters differ."""
        letters = np.array([word.lower() for word in words], "S")[:, None].view(np.uint8)
        is_begun = np.ones((len(words), len(self.places)), np.bool_)
        for column in letters.T[:3]:
            is_begun &= column[:, None] == self._peek() | _LOWER_CASE
            self.places += 1
        self.is_read &= is_begun.any(0)
        found = is_begun.argmax(0)
        for column in letters.T[3:]:
            letter = column[found]
            self.is_read &= (letter == 0) | (letter == self._peek() | _LOWER_CASE)
            self.places += letter != 0
        return found

    def fraction(self, mark: str) -> Numbers:
        """In nanoseconds. It may be left out."""
        has_mark = self._skip(ord(mark))
        value, count = self._digits(9)
        self.is_read &= (has_mark == (count > 0)) & (self._peek() - ord("0") > 9)
        return value * (10 ** np.arange(9, -1, -1))[count]

    def offset(self, *, is_last: bool) -> Numbers:
        """In minutes, from Z, +0200, +02:00 or, last in the format, +02."""
        is_utc, is_west = self._skip(ord("Z")), self._peek() == ord("-")
        has_sign = is_west | (self._peek() == ord("+"))
        self.places += has_sign
        hours, hour_digits = self._digits(2)
        is_whole = is_last & (self.places == self.ends)
        self.places += has_sign & (self._peek() == ord(":"))
        minutes, minute_digits = self._digits(2)
        is_full = (hour_digits == 2) & ((minute_digits == 2) | is_whole)
        is_signed = has_sign & is_full & (hours < 24) & (minutes < 60)
        self.is_read &= np.where(is_utc, ~has_sign & (hour_digits + minute_digits == 0), is_signed)
        return np.where(is_west, -1, 1) * (hours * 60 + minutes)

    def _peek(self) -> NDArray[np.uint8]:
        """Zero past the end of a row."""
        return self._data.take(self.places, mode="clip") * (self.places < self.ends)

    def _skip(self, byte: int) -> NDArray[np.bool_]:
        is_there = self._peek() == byte
        self.places += is_there
        return is_there

    def _digits(self, most: int) -> tuple[Numbers, Numbers]:
        value, count = np.zeros(len(self.places), np.int32), np.zeros(len(self.places), np.uint8)
        for _ in range(most):
            digit = self._peek() - ord("0")
            is_digit = digit < 10
            value += (value * 9 + digit) * is_digit
            count += is_digit
            self.places += is_digit
        return value, count


def _stamps(fields: dict[str, Any], rows: int) -> tuple[Numbers, Numbers]:
    """And whether each such time exists. As in `dates`, a day with no year falls in 2000."""
    year = fields.get("%Y", 2000 if "%d" in fields else 1900)
    if "%y" in fields:
        year = np.where(fields["%y"] < 69, 2000, 1900) + fields["%y"]
    month = fields.get("%b", fields.get("%B", fields.get("%m", 1) - 1))
    hour = fields["%I"] % 12 + 12 * fields.get("%p", 0) if "%I" in fields else fields.get("%H", 0)
    months = np.broadcast_to(year * 12 + month, rows)
    day = _first_days().take(months, mode="clip") + fields.get("%d", 1) - 1
    minutes = (day * 24 + hour) * 60 + fields.get("%M", 0) - fields.get("%z", 0)
    stamps = np.stack(np.broadcast_arrays(minutes * 60 + fields.get("%S", 0), fields.get("%f", 0)))
    # Within a leap second, a fraction would put a time among those of the next.
    has_place = (fields.get("%S", 0) < 60) | (fields.get("%f", 0) == 0)
    return stamps, has_place & (day < _first_days().take(months + 1, mode="clip"))


@functools.cache
def _first_days() -> NDArray[np.int64]:
    """Of each month from the year 0 to 10000, in days since 1970."""
    return np.arange("0000-01", "10000-02", dtype="M8[M]").astype("M8[D]").view(np.int64)
