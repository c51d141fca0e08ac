"""What an extension column's values are, where its stored bytes would mislead."""

import numpy as np
import pyarrow as pa

from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import storage_of

_ANY_128_BITS = pa.decimal256(39)
_OFFSET_BITS, _MICROSECONDS = 24, 10**6


def unreadable_name(kind: pa.DataType) -> str | None:
    """The name of a type whose values cannot be spelled from its bytes here; else None."""
    return name if (name := _duckdb_name(kind)) in ("bignum", "bit", "time_tz") else None


def is_code(kind: pa.DataType) -> bool:
    """Whether its bytes spell no text, so that no collation applies to them."""
    return isinstance(kind, pa.UuidType) or unreadable_name(kind) is not None


def values_of(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Its storage; or, for bytes with the least significant first, numbers in its order."""
    name, stored = _duckdb_name(column.type), storage_of(column)
    if name in ("hugeint", "uhugeint"):
        return buffers.chunked(_as_decimals(buffers.contiguous(stored), signed=name == "hugeint"))
    return buffers.chunked(_in_utc(buffers.contiguous(stored))) if name == "time_tz" else stored


def _duckdb_name(kind: pa.DataType) -> str | None:
    """DuckDB exports the types that Arrow lacks as opaque bytes."""
    is_theirs = isinstance(kind, pa.OpaqueType) and kind.vendor_name == "DuckDB"
    return kind.type_name if is_theirs else None


def _as_decimals(stored: pa.Array, *, signed: bool) -> pa.Array:
    words = np.zeros((len(stored), 4), np.int64)
    words[:, :2] = buffers.values_of(stored, "V16").view(np.int64).reshape(-1, 2)
    if signed:
        words[:, 2:] = words[:, 1:2] >> 63
    return buffers.with_nulls_of(stored, _ANY_128_BITS, words.ravel())


def _in_utc(stored: pa.Array) -> pa.Array:
    """The high bits count local microseconds, and the low ones the seconds west of +15:59:59."""
    bits = buffers.values_of(stored, np.uint64)
    shifted = bits + (bits % 2**_OFFSET_BITS * _MICROSECONDS << _OFFSET_BITS)
    return buffers.with_nulls_of(stored, pa.uint64(), shifted)
