"""Typed values as the text of CSV cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._files import schemas, text
from strcol._files.model import JobError
from strcol._interop.arrow import buffers, extensions, keys
from strcol._interop.arrow.times import NANOSECONDS

_DAY = 86_400 * NANOSECONDS["s"]
# The years -32767 to 32767. Past them, Arrow's years wrap round.
_FIRST_DAY, _LAST_DAY = -12_687_428, 11_248_737
_WAY_OUT = "write Parquet or Arrow with -o, or leave the column out with --columns"


def as_text(name: str, column: pa.ChunkedArray) -> pa.Array:
    kind = column.type
    if theirs := extensions.unreadable_name(kind):
        raise JobError(f"column {name!r} holds DuckDB's {theirs} as bytes, not text; {_WAY_OUT}")
    try:
        column = keys.plain(column)
        if schemas.extension_name(pa.field(name, kind)) == "arrow.uuid":
            column = _uuids(buffers.contiguous(column.cast(pa.binary(16))))
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            _check_years(name, column)
        if pa.types.is_time(column.type):
            _check_hours(name, column)
        if getattr(column.type, "tz", None):
            column = _moments(buffers.contiguous(column))
        return column.cast(pa.large_string()).combine_chunks()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise JobError(
            f"column {name!r} ({kind}) cannot be written as CSV text; {_WAY_OUT}"
        ) from None


def _check_years(name: str, column: pa.ChunkedArray) -> None:
    kind = column.type
    tick = _DAY if pa.types.is_date32(kind) else NANOSECONDS[getattr(kind, "unit", "ms")]
    ends = (end.value for end in pc.min_max(column).values() if end.is_valid)
    shift = 1 if getattr(kind, "tz", None) else 0
    if not all(_FIRST_DAY + shift <= it * tick // _DAY <= _LAST_DAY - shift for it in ends):
        raise JobError(
            f"column {name!r} has a time beyond the year 32767 or -32767, such as a database's "
            f"infinity, which cannot be written as CSV text; {_WAY_OUT}"
        )


def _check_hours(name: str, column: pa.ChunkedArray) -> None:
    """Arrow would write its complaint in the cell."""
    if (pc.max(column).value or 0) * NANOSECONDS[column.type.unit] >= _DAY:
        raise JobError(f"column {name!r} has the time 24:00, which Arrow cannot spell; {_WAY_OUT}")


def _moments(stamps: pa.Array) -> pa.ChunkedArray:
    """As Arrow spells a time in a zone, but many times faster than its `strftime` does.

    A time goes in UTC if its offset has seconds, as zones had until 1972, or if it would overflow.
    """
    kind = stamps.type
    utc, local = (buffers.values_of(it, np.int64) for it in (stamps, pc.local_timestamp(stamps)))
    minutes, rest = np.divmod(local - utc, 60 * NANOSECONDS["s"] // NANOSECONDS[kind.unit])
    is_local = (rest == 0) & ((local < utc) == (minutes < 0)) & (kind.tz != "UTC")
    is_local &= buffers.valid_flags(stamps)
    clocks = buffers.with_nulls_of(stamps, pa.timestamp(kind.unit), np.where(is_local, local, utc))
    offsets = pc.dictionary_encode(text.null_where(*map(buffers.from_numpy, (~is_local, minutes))))
    names = text.array_of([_offset(it) for it in offsets.dictionary.to_pylist()])
    zulu, nothing = text.array_of(["Z", ""])
    ends = pc.coalesce(names.take(offsets.indices), zulu)
    return buffers.chunked(pc.binary_join_element_wise(clocks.cast(pa.string()), ends, nothing))


def _offset(minutes: int) -> str:
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}{abs(minutes) % 60:02}"


def _uuids(stored: pa.Array) -> pa.ChunkedArray:
    digits = np.frombuffer(buffers.values_of(stored, "V16").tobytes().hex().encode(), np.uint8)
    spelled = np.insert(digits.reshape(-1, 32), [8, 12, 16, 20], ord("-"), axis=1)
    return buffers.chunked(buffers.with_nulls_of(stored, pa.binary(36), spelled.tobytes()))
