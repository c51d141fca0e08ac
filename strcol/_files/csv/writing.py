"""Write CSV. pyarrow's writer quotes every string, which would turn 56 into "56"."""

import codecs
import contextlib
import gzip
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._files import schemas, text
from strcol._files.model import LINE, Dialect, FileJob, JobError, Loss

_BATCH_ROWS = 1 << 16
_GZIP_LEVEL = 6  # gzip's own default; Arrow's is 9, which is far slower for little gain


def write(job: FileJob, schema: pa.Schema, tables: Iterable[pa.Table], file: BinaryIO) -> None:
    encoding = job.output.dialect.encoding
    encoder = codecs.getincrementalencoder(encoding)()
    with _compressing(file, job.output.compression) as out:
        for lines in _lines(job, schema, tables):
            out.write(lines if encoding == "utf-8" else encoder.encode(str(lines, "utf-8")))


def _compressing(file: BinaryIO, codec: str | None) -> Any:
    if codec == "gzip":
        return gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
    return pa.CompressedOutputStream(file, codec) if codec else contextlib.nullcontext(file)


def check_schema(schema: pa.Schema) -> None:
    for field in schema:
        _as_text(field.name, pa.chunked_array([pa.nulls(1, field.type)]))


def losses(job: FileJob) -> Iterator[Loss]:
    """The columns whose cells are numbers that mean nothing without their type."""
    for field in map(job.schema.field, job.carried):
        stored, extension = next(schemas.leaves(field.type)), schemas.extension_name(field)
        if pa.types.is_duration(stored):
            yield Loss(f"column {field.name!r} holds durations, written as counts of {stored.unit}")
        elif extension and pa.types.is_integer(stored):
            yield Loss(f"column {field.name!r} holds {extension}, written as its stored integers")


def _lines(job: FileJob, schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[memoryview]:
    dialect = job.output.dialect
    if job.as_typed:
        pairs = (zip(each.schema.names, each.header, strict=False) for each in job.inputs[::-1])
        typed = dict(itertools.chain(*pairs))
        header = [typed.get(name, name) for name in job.columns]
    else:
        header = _spell(text.array_of(schema.names), dialect).to_pylist()
    top = dialect.delimiter.join(header) + dialect.line_end if dialect.has_header else ""
    yield memoryview((dialect.byte_order_mark + top).encode())

    for table in tables:
        if job.as_typed:
            yield from (text.bytes_of(chunk).data for chunk in table[LINE].chunks)
            continue
        for start in range(0, len(table), _BATCH_ROWS):
            rows = table.slice(start, _BATCH_ROWS)
            cells = [_spell(_as_text(name, rows[name]), dialect) for name in schema.names]
            yield text.bytes_of(text.lines_of(cells, dialect.delimiter, dialect.line_end)).data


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
