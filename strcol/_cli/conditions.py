"""Turn a `--where` condition into a mask. As in SQL, a null meets only `is null`."""

import dataclasses
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._cli import dates, literals, numbers
from strcol._cli.job import RANGES, Condition, Spelling
from strcol._files import text
from strcol._files.model import JobError, note
from strcol._interop.arrow import buffers, dictionaries, keys
from strcol._interop.arrow.collation import collate

_COMPARISONS = {
    "=": "equal",
    "!=": "not_equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
}
_FORMS = {
    pa.bool_(): "give true or false",
    **dict.fromkeys([pa.float32(), pa.float64()], "give a number, as in -12.5, or write 'is null'"),
}
_ONE_GROUP = re.compile(f"[+-]?{numbers.ONE_GROUP}")


def mask_of(condition: Condition, column: pa.ChunkedArray, spelling: Spelling) -> pa.ChunkedArray:
    operator = condition.operator
    if operator in ("is null", "is not null"):
        if condition.is_parsed:
            column = (numbers if condition.numeric else dates).trimmed(text.parsable(column))
        nulls = pc.is_null(keys.plain(column), nan_is_null=True)
        return nulls if operator == "is null" else pc.invert(nulls)
    if pa.types.is_null(keys.plain(column[:0]).type):
        return buffers.chunked(pa.nulls(len(column), pa.bool_()))

    column, values = _operands(condition, column, spelling)
    if operator == "^=":
        return pc.starts_with(column, values[0].as_py())
    if operator in _COMPARISONS:
        return pc.call_function(_COMPARISONS[operator], [column, values[0]])
    if pa.types.is_floating(column.type):  # `is_in` tells 0.0 from -0.0, which `=` does not.
        opposites = pc.negate(values)
        values = pa.concat_arrays([values, opposites.filter(pc.equal(opposites, values))])
    listed = pc.is_in(column, values, skip_nulls=True)
    return listed if operator == "in" else pc.and_not(column.is_valid(), listed)


def _operands(
    condition: Condition, column: pa.ChunkedArray, spelling: Spelling
) -> tuple[pa.ChunkedArray, pa.Array]:
    """The column and the condition's values, in one type whose order is the one asked for."""
    name = condition.column
    ordered = pa.types.is_dictionary(column.type) and column.type.ordered
    if ordered and condition.operator in RANGES and not condition.is_parsed and len(column):
        return _declared_ranks(condition, column, spelling)

    column = text.parsable(column) if condition.is_parsed else keys.plain(column)
    kind = column.type
    if condition.numeric:
        spelled = numbers.normalized(column, name, spelling)
        return numbers.in_one_type(spelled, _numbers(condition, spelling))
    if format := condition.date_format:
        return dates.keys(column, name, format), dates.bounds(condition.values, format)
    if kind.num_fields:
        raise literals.cannot_compare(condition, kind, "it meets only 'is null' or 'is not null'")
    if buffers.has_offsets(kind):
        values = buffers.chunked(text.array_of(condition.values, kind))
        return collate(column, condition.collation), collate(values, condition.collation).chunk(0)
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        ticks = keys.comparable(column, "bytes")
        return _operands(literals.in_ticks(condition, kind), ticks, Spelling())
    if pa.types.is_floating(kind):  # NaN becomes null, and 16 bits widen to what Arrow compares.
        column = keys.comparable(column, "bytes")
        if condition.operator in ("=", "in"):
            _note_if_nan(condition)
    if buffers.is_narrow_decimal(kind):  # `is_in` has no kernel for these.
        column = column.cast(kind := pa.decimal128(kind.precision, kind.scale))
    try:
        values = literals.typed(condition.values, kind).cast(column.type)
        _note_if_point_may_group(condition, spelling)
        return column, values
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        if not (pa.types.is_integer(kind) or pa.types.is_decimal(kind)):
            given, form = ", ".join(map(repr, condition.values))[:200], _FORMS.get(column.type)
            cause = f"it was given {given}; {form}" if form else error
            raise literals.cannot_compare(condition, kind, cause) from None
    # A bound such as 2.5 or 1e30 does not fit the column's type, but still compares with it.
    spelled = numbers.normalized(column.cast(pa.string()), name, Spelling())
    return numbers.in_one_type(spelled, _numbers(condition, spelling))


def _numbers(condition: Condition, spelling: Spelling) -> pa.Array:
    """The user may write a number as the file does, or with a plain decimal point."""
    if condition.operator in RANGES and not condition.values[0]:
        raise JobError(f"--where compares column {condition.column!r} with nothing; give a number")
    values = buffers.chunked(text.array_of(condition.values))
    if numbers.looks_numeric(values) and spelling.thousands != ".":
        _note_if_point_may_group(condition, spelling)
        spelling = Spelling()
    _note_if_nan(condition)
    try:
        return numbers.normalized(values, condition.column, spelling).chunk(0)
    except JobError:
        way_out = "; write them as its cells are, as in 1234,5" * spelling.decimal_comma
        raise JobError(
            f"--where compares column {condition.column!r} as numbers, "
            f"but was given {', '.join(map(repr, condition.values))}{way_out}"
        ) from None


def _note_if_nan(condition: Condition) -> None:
    if all(value.lower() in numbers.NANS for value in condition.values):
        note("NaN counts as null, and a null meets only 'is null'")


def _note_if_point_may_group(condition: Condition, spelling: Spelling) -> None:
    if spelling.decimal_comma and any(map(_ONE_GROUP.fullmatch, condition.values)):
        note(f"the point in --where on column {condition.column!r} is read as a decimal one")


def _declared_ranks(
    condition: Condition, column: pa.ChunkedArray, spelling: Spelling
) -> tuple[pa.ChunkedArray, pa.Array]:
    """The ranks that a sort would use. `column` has one chunk."""
    coded = column.chunk(0)
    codes = buffers.from_numpy(np.arange(len(coded.dictionary)))
    every = buffers.chunked(dictionaries.encoded(coded.type, codes, coded.dictionary))
    ranks, listed = buffers.contiguous(keys.comparable(every, "bytes")), keys.plain(every)
    same = dataclasses.replace(condition, operator="=", collation="bytes")
    rank = ranks.filter(buffers.contiguous(mask_of(same, listed, spelling)))
    if not len(rank):
        raise JobError(
            f"--where: {condition.values[0]!r} is not among the ordered categories of column "
            f"{condition.column!r}, which are {', '.join(map(str, listed[:20]))}"
        )
    return buffers.chunked(ranks.take(coded.indices)), rank
