"""Typed values as the text of CSV cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._files import schemas, text
from strcol._files.model import JobError
from strcol._interop.arrow import buffers
from strcol._interop.arrow.times import NANOSECONDS

_DAY = 86_400 * NANOSECONDS["s"]
# The years -32767 to 32767. Past them, Arrow's years wrap round.
_FIRST_DAY, _LAST_DAY = -12_687_428, 11_248_737
_WAY_OUT = "write Parquet or Arrow with -o, or leave the column out with --columns"


def as_text(name: str, column: pa.ChunkedArray) -> pa.Array:
    kind = column.type
    try:
        column = text.plain(column)
        if schemas.extension_name(pa.field(name, kind)) == "arrow.uuid":
            column = _uuids(buffers.contiguous(column.cast(pa.binary(16))))
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            _check_years(name, column)
        if getattr(column.type, "tz", None):
            column = _moments(column)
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


def _moments(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow drops the seconds of an offset, which zones had until 1972. Those times go in UTC."""
    spelled = column.cast(pa.large_string())
    in_utc = column.cast(pa.timestamp(column.type.unit, "UTC"))
    is_whole = pc.equal(pc.second(pc.local_timestamp(column)), pc.second(in_utc))
    if pc.all(is_whole).as_py():
        return spelled
    return pc.if_else(is_whole, spelled, in_utc.cast(spelled.type))


def _uuids(stored: pa.Array) -> pa.ChunkedArray:
    digits = np.frombuffer(buffers.values_of(stored, "V16").tobytes().hex().encode(), np.uint8)
    spelled = np.insert(digits.reshape(-1, 32), [8, 12, 16, 20], ord("-"), axis=1)
    parts = [buffers.validity_of(stored), pa.py_buffer(spelled.tobytes())]
    return buffers.chunked(pa.Array.from_buffers(pa.binary(36), len(stored), parts))
