"""Write CSV. pyarrow's writer quotes every string, which would turn 56 into "56"."""

import codecs
import contextlib
import gzip
import itertools
from collections.abc import Collection, Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._files import cells, schemas, streams, text
from strcol._files.csv.values import as_text
from strcol._files.model import LINE, Dialect, FileJob, Loss, Output, Source
from strcol._interop.arrow import buffers

# Of text that all threads spell at once. Each makes several copies of its share.
_SPELLED_BYTES = 4 << 20
_LEAST_COLUMN_BYTES = 32 << 10  # Each column of a batch costs several calls.
_CELL_BYTES = 16  # for an offset, and a number's digits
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
    if codec == "bz2":  # After a failed write, Arrow's stream reports a fault of its own instead.
        import bz2  # Python can be built without it.

        return bz2.BZ2File(file, "wb")
    return pa.CompressedOutputStream(file, codec) if codec else contextlib.nullcontext(file)


def check_schema(schema: pa.Schema) -> None:
    for field in schema:
        as_text(field.name, pa.chunked_array([pa.nulls(1, field.type)]))


def can_copy_cells(source: Source, output: Output, columns: Collection[str]) -> bool:
    dialect = source.dialect
    if not source.format == output.format == "csv" or dialect.delimiter != output.dialect.delimiter:
        return False
    if dialect.quotes:
        return True
    # A folder's name may need the quotes that such a file does without.
    names = [it for pair in source.partition if pair[0] in columns for it in pair if it is not None]
    bare = text.array_of(names)
    return spell(bare, dialect).equals(bare)


def losses(job: FileJob) -> Iterator[Loss]:
    """Quotes that were not asked for, and numbers that mean nothing without their type."""
    if not (job.as_typed or job.output.dialect.quotes):
        yield Loss("converted cells get quotes where they need them; read them without --no-quotes")
    for field in map(job.schema.field, job.carried):
        stored, extension = next(schemas.leaves(field.type)), schemas.extension_name(field)
        if pa.types.is_duration(stored):
            yield Loss(f"column {field.name!r} holds durations, written as counts of {stored.unit}")
        elif extension and pa.types.is_integer(stored):
            yield Loss(f"column {field.name!r} holds {extension}, written as its stored integers")


def _lines(job: FileJob, schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[memoryview]:
    dialect = job.output.dialect
    header = spell(text.array_of(job.columns), dialect).to_pylist()
    if job.as_typed:
        pairs = (zip(each.schema.names, each.header, strict=False) for each in job.inputs[::-1])
        header = list(map(dict(itertools.chain(*pairs)).get, job.columns, header))
    header = ['""'] if header == [""] else header  # A reader passes over an empty first line.
    top = dialect.delimiter.join(header) + dialect.line_end if dialect.has_header else ""
    yield memoryview((dialect.byte_order_mark + top).encode())

    def as_lines(rows: pa.Table) -> pa.Array:
        columns = [spell(as_text(name, rows[name]), dialect) for name in schema.names]
        return text.lines_of(columns, dialect.delimiter, dialect.line_end)

    for table in tables:
        lines = (
            table[LINE].chunks if job.as_typed else streams.in_threads(as_lines, _batches(table))
        )
        for offsets, data, *_ in map(buffers.to_strings, lines):
            yield data[offsets[0] : offsets[-1]].data


def _batches(table: pa.Table) -> Iterator[pa.Table]:
    row_bytes = np.full(len(table), _CELL_BYTES * table.num_columns)
    for column in table.columns:
        row_bytes += cells.sizes(column)
    size = max(_SPELLED_BYTES // streams.busy_threads(), _LEAST_COLUMN_BYTES * table.num_columns)
    return streams.sliced(table, row_bytes, size)


def spell(values: pa.Array, dialect: Dialect) -> pa.Array:
    """Quote only the values that need it: empty ones, and those with a special character."""
    offsets, data, *_ = buffers.own_bytes(values)
    is_special = data == ord(dialect.delimiter)
    for byte in b'"\r\n':
        is_special |= data == byte
    needed = offsets[1:] == offsets[:-1]
    if is_special.any():
        needed |= np.logical_or.reduceat(np.append(is_special, False), offsets[:-1])
    if values.null_count:
        needed &= buffers.valid_flags(values)
    if not needed.any():
        return values
    mask = buffers.from_numpy(needed)
    return pc.replace_with_mask(values, mask, text.quote(values.filter(mask)))
