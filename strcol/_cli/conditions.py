"""Turn a `--where` condition into a mask. As in SQL, a null meets only `is null`."""

import contextlib
import decimal

import pyarrow as pa
import pyarrow.compute as pc

from strcol._cli import dates, numbers
from strcol._cli.job import RANGES, Condition, Spelling
from strcol._files import text
from strcol._files.model import JobError
from strcol._interop.arrow import buffers, dictionaries, keys
from strcol._interop.arrow.collation import collate
from strcol._interop.arrow.take import take

_COMPARISONS = {
    "=": "equal",
    "!=": "not_equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
}
_SECONDS_IN_NANOSECONDS = range(-(2**63) // 10**9, 2**63 // 10**9 + 1)


def mask_of(condition: Condition, column: pa.ChunkedArray, spelling: Spelling) -> pa.ChunkedArray:
    operator = condition.operator
    if operator in ("is null", "is not null"):
        nulls = pc.is_null(text.plain(column), nan_is_null=True)
        return nulls if operator == "is null" else pc.invert(nulls)
    if pa.types.is_null(column.type):
        return column.cast(pa.bool_())

    column, values = _operands(condition, column, spelling)
    if operator == "^=":
        return pc.starts_with(column, values[0].as_py())
    if operator in _COMPARISONS:
        return pc.call_function(_COMPARISONS[operator], [column, values[0]])
    if pa.types.is_floating(column.type):  # `is_in` tells 0.0 from -0.0, which `=` does not.
        column, values = (keys.comparable(buffers.chunked(it), "bytes") for it in (column, values))
    listed = pc.is_in(column, values, skip_nulls=True)
    return listed if operator == "in" else pc.and_not(column.is_valid(), listed)


def _operands(
    condition: Condition, column: pa.ChunkedArray, spelling: Spelling
) -> tuple[pa.ChunkedArray, pa.Array]:
    """The column and the condition's values, in one type whose order is the one asked for."""
    name = condition.column
    ordered = pa.types.is_dictionary(column.type) and column.type.ordered
    is_parsed = condition.numeric or condition.date_format
    if ordered and condition.operator in RANGES and not is_parsed and len(column):
        return _declared_ranks(condition, column)

    column = text.plain(column)
    column = column.cast(pa.large_string()) if is_parsed else column
    kind = column.type
    if condition.numeric:
        spelled = numbers.normalized(column, name, spelling)
        return numbers.in_one_type(spelled, _numbers(condition, spelling))
    if format := condition.date_format:
        return dates.keys(column, name, format), dates.bounds(condition.values, format)
    if buffers.has_offsets(kind):
        values = buffers.chunked(text.array_of(condition.values, kind))
        return collate(column, condition.collation), collate(values, condition.collation).chunk(0)
    if pa.types.is_floating(kind):  # NaN becomes null, and 16 bits widen to what Arrow compares.
        column = keys.comparable(column, "bytes")
    if pa.types.is_decimal(kind) and kind.bit_width < 128:  # `is_in` has no kernel for these.
        column = column.cast(kind := pa.decimal128(kind.precision, kind.scale))
    try:
        return column, _typed(text.array_of(condition.values), kind).cast(column.type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        if not (pa.types.is_integer(kind) or pa.types.is_decimal(kind)):
            raise JobError(f"--where cannot compare column {name!r} ({kind}): {error}") from None
    # A bound such as 2.5 or 1e30 does not fit the column's type, but still compares with it.
    spelled = numbers.normalized(column.cast(pa.string()), name, Spelling())
    return numbers.in_one_type(spelled, _numbers(condition, spelling))


def _typed(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """Read values as `kind`. Left to itself, Arrow would wrap some around, and crash on others."""
    if pa.types.is_decimal(kind) and not all(_fits(it, kind) for it in values.to_pylist()):
        raise pa.ArrowInvalid(f"a value does not fit {kind}")
    if pa.types.is_signed_integer(kind):
        pairs = zip(values.to_pylist(), values.cast(kind).to_pylist(), strict=True)
        if any(number < 0 and spelled.startswith("0") for spelled, number in pairs):
            raise pa.ArrowInvalid(f"a hexadecimal value does not fit {kind}")
    if pa.types.is_time(kind):
        # Arrow parses a time of day only as part of a timestamp.
        stamps = text.array_of([f"1970-01-01T{time}" for time in values.to_pylist()])
        return stamps.cast(pa.timestamp(kind.unit)).cast(kind)
    if not pa.types.is_timestamp(kind):
        return values.cast(kind)
    if kind.unit == "ns":
        seconds = _moments(pc.replace_substring_regex(values, r"\.\d+", ""), "s", kind.tz)
        if not all(it.value in _SECONDS_IN_NANOSECONDS for it in seconds):
            raise pa.ArrowInvalid("it holds only the years 1678 to 2261; give a time in those")
    return _moments(values, kind.unit, kind.tz)


def _moments(values: pa.Array, unit: str, zone: str | None) -> pa.Array:
    """A time with no offset of its own is in the column's zone."""
    if zone:
        with contextlib.suppress(pa.ArrowInvalid):
            return pc.assume_timezone(values.cast(pa.timestamp(unit)), zone)
    return values.cast(pa.timestamp(unit, zone))


def _fits(value: str, kind: pa.Decimal128Type) -> bool:
    try:
        _, digits, exponent = decimal.Decimal(value).as_tuple()
    except decimal.InvalidOperation:
        return False
    if isinstance(exponent, str) or kind.scale < 0:  # Arrow cannot parse to a negative scale.
        return False
    return 0 <= exponent + kind.scale <= kind.precision - len(digits)


def _numbers(condition: Condition, spelling: Spelling) -> pa.Array:
    """The user may write a number as the file does, or with a plain decimal point."""
    values = buffers.chunked(text.array_of(condition.values))
    style = Spelling() if numbers.looks_numeric(values) and spelling.thousands != "." else spelling
    try:
        return numbers.normalized(values, condition.column, style).chunk(0)
    except JobError:
        raise JobError(
            f"--where compares column {condition.column!r} as numbers, "
            f"but was given {', '.join(map(repr, condition.values))}"
        ) from None


def _declared_ranks(
    condition: Condition, column: pa.ChunkedArray
) -> tuple[pa.ChunkedArray, pa.Array]:
    codes, categories = dictionaries.unify(column, take)
    rank = pc.index_in(text.array_of(condition.values), categories.cast(pa.string()))
    if rank.null_count:
        raise JobError(
            f"--where: {condition.values[0]!r} is not among the ordered categories of column "
            f"{condition.column!r}, which are {categories[:20].to_pylist()}"
        )
    return buffers.chunked(codes), rank
