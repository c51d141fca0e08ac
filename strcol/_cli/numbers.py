"""Exact order for numbers that are spelled as text, however many digits they have."""

import contextlib
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import strcol
from strcol._cli.job import BadCellError, Spelling
from strcol._files import text
from strcol._interop.arrow import buffers, layouts

_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d{1,9})?|inf(inity)?)$"
NANS = ("nan", "-nan")  # C and DuckDB write 0/0 as the second.
ONE_GROUP = r"[1-9]\d{0,2}\.\d{3}"  # Beside decimal commas, 1.000 may be 1000.
_SPACES = " \u00a0\u202f"  # They look alike, and spreadsheets group digits with the last two.
_GROUP_MARKS = f".,'\u2019{_SPACES}"  # U+2019 is the Swiss apostrophe.

# A float64 tells apart any two decimals of up to 15 digits, and a uint64 holds any 19 digits.
_FLOAT_DIGITS, _INTEGER_DIGITS = 15, 19

# The five leading bytes of a key: zero lies in the middle, and infinities at either end.
_MIDDLE = 1 << 39
_FINITE = 1 << 38
_INFINITE = _MIDDLE - 1


def looks_numeric(column: pa.ChunkedArray) -> bool:
    return pc.all(pc.match_substring_regex(column, _NUMBER)).as_py() is True


def looks_numeric_in_some_style(column: pa.ChunkedArray) -> bool:
    """Whether `:num` might read it, given the right flags."""
    plain, grouped = _NUMBER.replace(r"\.", "[.,]"), _grouped(_GROUP_MARKS, ".,")
    return pc.all(pc.match_substring_regex(column, f"{plain}|{grouped}")).as_py() is True


def trimmed(cells: pa.Array) -> pa.Array:
    """In lower case. Blank text and NaN become null."""
    return text.null_among(["", *NANS], pc.ascii_lower(pc.utf8_trim_whitespace(cells)))


def exact_keys(column: pa.ChunkedArray, name: str, spelling: Spelling) -> pa.ChunkedArray:
    """Binary keys that order as the numbers do, and can be compared between tables."""
    return text.in_slices(lambda part: _encode(_normalize(part, name, spelling)), column)


def narrowest_keys(column: pa.ChunkedArray, name: str, spelling: Spelling) -> pa.ChunkedArray:
    """Keys that order as the numbers do: machine numbers, if those are exact for this column."""
    return _narrowest(normalized(column, name, spelling))


def normalized(column: pa.ChunkedArray, name: str, spelling: Spelling) -> pa.ChunkedArray:
    return text.in_slices(lambda part: _normalize(part, name, spelling), column)


def in_one_type(numbers: pa.ChunkedArray, bounds: pa.Array) -> tuple[pa.ChunkedArray, pa.Array]:
    """Keys for two sets of `normalized` numbers, which can be compared with each other."""
    keys = _narrowest(pa.chunked_array([*numbers.chunks, bounds.cast(numbers.type)]), bounds)
    return keys[: len(numbers)], buffers.contiguous(keys[len(numbers) :])


def _narrowest(numbers: pa.ChunkedArray, bounds: pa.Array | None = None) -> pa.ChunkedArray:
    """Given `bounds`, which are among the numbers, keys need compare rightly with those alone."""
    longest = buffers.longest(numbers)
    if longest <= _INTEGER_DIGITS and _are_digits(numbers):
        return numbers.cast(pa.uint64())
    floats = numbers.cast(pa.float64())
    is_short = longest <= _FLOAT_DIGITS and not pc.any(pc.match_substring(numbers, "e")).as_py()
    if is_short:
        return floats
    # Rounding never swaps two numbers, so floats are exact unless it makes two of them tie.
    rounded, exact = floats, numbers
    if bounds is not None:
        is_near = pc.is_in(pc.abs(floats), pc.abs(bounds.cast(pa.float64())))  # -0 is 0.
        rounded = floats.filter(is_near)
        exact = text.in_slices(_encode, strcol.distinct(numbers.filter(is_near), engine="arrow"))
    is_exact = _count_distinct(rounded) == _count_distinct(exact)
    return floats if is_exact else text.in_slices(_encode, numbers)


def _count_distinct(column: pa.ChunkedArray) -> int:
    return len(strcol.distinct(column, engine="arrow"))


def _are_digits(column: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pc.all(pc.ascii_is_decimal(column)).as_py())


def _are_plain(column: pa.Array) -> bool:
    """Of digits, points and minus signs, Arrow's cast takes what `_NUMBER` does, in less time."""
    is_plain = buffers.own_bytes(column).data - np.uint8(ord("-")) <= ord("9") - ord("-")
    with contextlib.suppress(pa.ArrowInvalid):  # It is slow to refuse many blanks.
        if is_plain.all() and pc.min(pc.binary_length(column)).as_py():
            column.cast(pa.float64())
            return True
    return False


def _normalize(column: pa.Array, name: str, spelling: Spelling) -> pa.Array:
    """Spell each number as `_NUMBER` does, in lower case."""
    if _are_digits(column) or (not spelling.decimal_comma and _are_plain(column)):
        return column
    numbers, point = trimmed(column), "," if spelling.decimal_comma else "."
    if mark := spelling.thousands:
        for other in _SPACES.replace(mark, "") if mark in _SPACES else "":
            numbers = pc.replace_substring(numbers, other, mark)
        is_grouped = pc.match_substring_regex(numbers, _grouped(mark, point))
        numbers = pc.if_else(is_grouped, pc.replace_substring(numbers, mark, ""), numbers)
    valid = pc.match_substring_regex(numbers, _NUMBER.replace(r"\.", f"[{point}]"))
    if pc.all(valid).as_py() is False:
        value = column.filter(pc.invert(valid))[0].as_py()
        cure = _cure(value, spelling)
        raise BadCellError(f"column {name!r} holds {value[:60]!r}, which is not a number; {cure}")
    return pc.replace_substring(numbers, ",", ".") if spelling.decimal_comma else numbers


def _grouped(marks: str, points: str) -> str:
    """A pattern for digits in groups. Nobody writes 125 as 0,125."""
    mark = f"[{''.join(re.escape(it) if it.isascii() else it for it in marks)}]"
    return rf"^[+-]?([1-9]|\d{{2,3}})({mark}\d{{2,3}})*{mark}\d{{3}}([{points}]\d*)?$"


def _cure(value: str, spelling: Spelling) -> str:
    if not re.search(r"\d", value) or value.startswith("#"):
        return "pass it to --null-value if it marks a missing value, or leave out :num"
    if not re.fullmatch(rf"[+-]?[\d{_GROUP_MARKS}\s]*\d([eE][+-]?\d+)?", value.strip()):
        return (
            ":num reads plain forms such as -12.5 or 1e6; mend the cell, or try :natural if no "
            "cell has a sign, a fraction or digits in groups"
        )
    grouping = "give --thousands with the mark that groups its digits"
    if (mark := spelling.thousands) and mark in value:
        grouping = f"mend it: --thousands {mark!r} reads whole groups, as in 12{mark}345"
    if spelling.decimal_comma:
        return f"leave out --decimal-comma if its point is decimal, or {grouping}"
    return f"give --decimal-comma if it has a decimal comma, or {grouping}"


def _encode(numbers: pa.Array) -> pa.Array:
    """Write 0.DIGITS x 10^E as five bytes that rise with the sign and with E, then the digits.

    A negative number mirrors E and its digits, and ends in a byte above every digit, so that
    -0.12 follows -0.123:

        0 -> [middle]      120 -> [high + 3] 12      -120 -> [low - 3] 87:
    """
    zero, nothing, end, no_exponent = text.array_of(["0", "", ":", "e0"], pa.large_string())
    filled = pc.coalesce(layouts.rebased(numbers, text=True).cast(pa.large_string()), zero)
    infinite = pc.starts_with(pc.ascii_ltrim(filled, "+-"), "i")
    unsigned = pc.if_else(infinite, zero, pc.ascii_ltrim(filled, "+-"))
    pieces = pc.split_pattern(pc.binary_join_element_wise(unsigned, no_exponent, nothing), "e")
    mantissa, exponent = (pc.list_slice(pieces, at, at + 1).flatten() for at in (0, 1))

    all_digits = pc.replace_substring(mantissa, ".", "")
    significant = pc.ascii_ltrim(all_digits, "0")
    digits = pc.ascii_rtrim(significant, "0")
    point = _integers(pc.find_substring(mantissa, "."))
    decimals = np.where(point < 0, 0, _lengths(all_digits) - point)
    scale = _integers(pc.ascii_ltrim(exponent, "+")) + _lengths(significant) - decimals

    size = np.where(_lengths(digits) > 0, _FINITE + scale, 0)
    size[buffers.flags_of(infinite)] = _INFINITE
    negative = buffers.flags_of(pc.starts_with(filled, "-")) & (size > 0)

    rank = (_MIDDLE + np.where(negative, -size, size)).astype(">u8").view(np.uint8)
    head = buffers.with_nulls_of(numbers, pa.binary(5), rank.reshape(-1, 8)[:, 3:].copy())

    strings = buffers.to_strings(digits)
    mirrored = strings._replace(data=ord("0") + ord("9") - strings.data)
    ended = pc.binary_join_element_wise(
        buffers.from_strings(mirrored, text=True).cast(digits.type), end, nothing
    )
    tail = pc.if_else(buffers.from_numpy(negative), ended, digits)
    return pc.binary_join_element_wise(*(p.cast(pa.large_binary()) for p in (head, tail, nothing)))


def _lengths(array: pa.Array) -> np.typing.NDArray[np.int64]:
    return _integers(pc.binary_length(array))


def _integers(array: pa.Array) -> np.typing.NDArray[np.int64]:
    return buffers.values_of(array.cast(pa.int64()), np.int64)
