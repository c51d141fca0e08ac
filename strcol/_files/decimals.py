"""Keep decimals to the 38 digits that Polars, DuckDB and Spark read, if their values allow.

Polars declares all 38, so Arrow would make 39 of two files that differ only in scale.
"""

from collections.abc import Sequence

import pyarrow as pa

from strcol._files import casting, lookahead, schemas
from strcol._files.model import JobError, Source, note

_DIGITS = 38


def narrowed(inputs: Sequence[Source], schema: pa.Schema) -> pa.Schema:
    return pa.schema([_narrowed(inputs, field) for field in schema], schema.metadata)


def _narrowed(inputs: Sequence[Source], field: pa.Field) -> pa.Field:
    if not _is_wide(field):
        return field
    holders = [source for source in inputs if field.name in source.schema.names]
    if any(_is_wide(source.schema.field(field.name)) for source in holders):
        return field
    narrow = schemas.with_types(
        field, lambda it: pa.decimal128(_DIGITS, it.scale) if pa.types.is_decimal256(it) else it
    )
    pieces = (table[0] for source in holders for table in lookahead.read(source, [field.name]))
    if all(_fits(piece, field, narrow) for piece in pieces):
        return narrow
    note(f"column {field.name!r} needs {field.type}, which not every program can read")
    return field


def _is_wide(field: pa.Field) -> bool:
    return any(map(pa.types.is_decimal256, schemas.leaves(field.type)))


def _fits(piece: pa.ChunkedArray, wide: pa.Field, narrow: pa.Field) -> bool:
    """The direct cast, which the reader makes, does not notice every overflow."""
    try:
        casting.cast(piece, narrow, "")
        casting.cast(casting.cast(piece, wide, ""), narrow, "")
    except JobError:
        return False
    return True
