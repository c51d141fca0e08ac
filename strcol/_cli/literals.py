"""Read a condition's values in its column's type.

Left to itself, Arrow's cast would wrap some values around, and crash on others. The results are
cached, since each table asks again and a list may hold thousands of values.
"""

import contextlib
import dataclasses
import decimal
import functools
import uuid

import pyarrow as pa

from strcol._cli import times
from strcol._cli.job import RANGES, Condition
from strcol._files import schemas, text
from strcol._files.model import JobError, note

_UUID_BYTES = 16


@functools.lru_cache
def typed(values: tuple[str, ...], kind: pa.DataType) -> pa.Array:
    """Raises ArrowInvalid if the type has no such value."""
    if pa.types.is_decimal(kind) and not all(_fits(value, kind) for value in values):
        raise pa.ArrowInvalid(f"a value does not fit {kind}")
    result = text.array_of(values).cast(kind)
    pairs = zip(values, result, strict=True)
    if pa.types.is_integer(kind) and any(it[0] != "-" and n.as_py() < 0 for it, n in pairs):
        raise pa.ArrowInvalid(f"a hexadecimal value does not fit {kind}")
    return result


def as_stored(test: Condition, field: pa.Field) -> Condition:
    """Some types are written in one way, and stored in another."""
    extension, stored = schemas.extension_name(field), next(schemas.leaves(field.type))
    if extension and test.values and pa.types.is_integer(stored):
        note(f"column {field.name!r} holds {extension}, and --where compares its stored integers")
    if stored != pa.binary(_UUID_BYTES) or test.manner:
        return test

    def spelled(value: str) -> str:
        with contextlib.suppress(ValueError):
            return uuid.UUID(value).bytes.decode(errors="surrogateescape")
        if extension == "arrow.uuid":  # Older pyarrow reads a UUID as bare bytes.
            raise JobError(f"column {field.name!r} holds UUIDs; give a whole one, not {value!r}")
        return value

    return dataclasses.replace(test, values=tuple(map(spelled, test.values)))


@functools.lru_cache
def in_ticks(test: Condition, kind: pa.DataType) -> Condition:
    """The same condition on the integers that a column of times stores. It may lie beyond them."""

    def spelled(value: str) -> str:
        try:
            return str(times.ticks(value, kind, is_bound=test.operator in RANGES))
        except ValueError as error:
            raise cannot_compare(test, kind, f"{value!r} {error}") from None

    return dataclasses.replace(test, values=tuple(map(spelled, test.values)))


def cannot_compare(test: Condition, kind: pa.DataType, cause: object) -> JobError:
    return JobError(f"--where cannot compare column {test.column!r} ({kind}): {cause}")


def _fits(value: str, kind: pa.Decimal128Type) -> bool:
    try:
        _, digits, exponent = decimal.Decimal(value).as_tuple()
    except decimal.InvalidOperation:
        return False
    if isinstance(exponent, str) or kind.scale < 0:  # Arrow cannot parse to a negative scale.
        return False
    return 0 <= exponent + kind.scale <= kind.precision - len(digits)
