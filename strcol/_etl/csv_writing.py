"""Write CSV. pyarrow's writer quotes every string, which would turn 56 into "56"."""

from __future__ import annotations

import codecs
import contextlib
import gzip
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._etl import schemas, text
from strcol._etl.csv_rows import BYTE_ORDER_MARK
from strcol._etl.job import Dialect, Job, JobError, Loss

_BATCH_ROWS = 1 << 16
_GZIP_LEVEL = 6  # gzip's own default; Python's is 9, which is far slower for little gain


def write(job: Job, schema: pa.Schema, tables: Iterable[pa.Table], file: BinaryIO) -> None:
    dialect = job.output.dialect
    encoder = codecs.getincrementalencoder(dialect.encoding)()
    with contextlib.ExitStack() as stack:
        out: BinaryIO | gzip.GzipFile = file
        if job.output.compression == "gzip":
            out = stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0))
        for lines in _lines(job, schema, tables):
            out.write(lines if dialect.encoding == "utf-8" else encoder.encode(str(lines, "utf-8")))


def check_schema(schema: pa.Schema) -> None:
    for field in schema:
        _as_text(field.name, pa.chunked_array([pa.nulls(1, field.type)]))


def losses(job: Job) -> Iterator[Loss]:
    """The columns whose cells are numbers that mean nothing without their type."""
    for field in map(job.schema.field, job.columns):
        stored, extension = next(schemas.leaves(field.type)), schemas.extension_name(field)
        if pa.types.is_duration(stored):
            yield Loss(f"column {field.name!r} holds durations, written as counts of {stored.unit}")
        elif extension and pa.types.is_integer(stored):
            yield Loss(f"column {field.name!r} holds {extension}, written as its stored integers")


def _lines(job: Job, schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[memoryview]:
    dialect = job.output.dialect
    if job.as_typed:
        typed = dict(zip(job.inputs[0].schema.names, job.inputs[0].header, strict=True))
        header = [typed[name] for name in schema.names]
    else:
        header = _spell(text.array_of(schema.names), dialect).to_pylist()
    mark = BYTE_ORDER_MARK if dialect.byte_order_mark else ""
    yield memoryview((mark + dialect.delimiter.join(header) + dialect.line_end).encode())

    separators = [dialect.delimiter, dialect.line_end, ""]
    delimiter, line_end, nothing = text.array_of(separators, pa.large_string())
    for table in tables:
        for start in range(0, len(table), _BATCH_ROWS):
            rows = table.slice(start, _BATCH_ROWS)
            cells = [_as_text(name, rows.column(name)) for name in schema.names]
            if not job.as_typed:
                cells = [_spell(column, dialect) for column in cells]
            cells[-1] = pc.binary_join_element_wise(
                cells[-1], line_end, nothing, null_handling="replace"
            )
            lines = pc.binary_join_element_wise(*cells, delimiter, null_handling="replace")
            yield text.bytes_of(lines).data


def _as_text(name: str, column: pa.ChunkedArray) -> pa.Array:
    try:
        return text.plain(column).cast(pa.large_string()).combine_chunks()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise JobError(
            f"column {name!r} ({column.type}) cannot be written as CSV text; "
            "write Parquet or Arrow with -o, or leave the column out with --columns"
        ) from None


def _spell(values: pa.Array, dialect: Dialect) -> pa.Array:
    """Quote only the values that need it: empty ones, and those with a special character."""
    special = dialect.delimiter + '"\r\n'
    needed = pc.equal(values, text.scalar_of("", values.type))
    data = text.bytes_of(values)
    if any(np.any(data == byte) for byte in special.encode()):
        needed = pc.or_(needed, pc.match_substring_regex(values, f"[{re.escape(special)}]"))
    return pc.if_else(needed, text.quote(values), values) if needed.true_count else values
