"""Read a job's inputs as Arrow tables of `job.schema`, whole or a bounded piece at a time."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from strcol._arrow import buffers
from strcol._etl import csv_reading, parquet, text
from strcol._etl.job import Job, JobError, Source

TABLE_BYTES = 32 << 20


def stream(job: Job, table_bytes: int = TABLE_BYTES) -> Iterator[pa.Table]:
    """Yield every input's rows, in order, in tables of about `table_bytes`. None is empty."""
    for source in job.inputs:
        yield from stream_source(job, source, table_bytes)


def stream_source(job: Job, source: Source, table_bytes: int = TABLE_BYTES) -> Iterator[pa.Table]:
    with blaming(source.label):
        if source.format == "csv":
            pieces = csv_reading.stream(source, table_bytes, as_typed=job.as_typed)
        elif source.format == "parquet":
            pieces = parquet.stream(source, _stored_columns(job, source), table_bytes)
        else:
            pieces = _stream_arrow(source.path, table_bytes)
        yield from _gather((_conform(job, source, piece) for piece in pieces), table_bytes)


def load(job: Job) -> Iterator[pa.Table]:
    """Yield the same rows as `stream`, faster, in tables as large as a whole file."""
    for source in job.inputs:
        if source.format == "parquet":
            with blaming(source.label):
                columns = _stored_columns(job, source)
                coded = [field.name for field in job.schema if pa.types.is_dictionary(field.type)]
                table = _conform(job, source, parquet.load(source, columns, coded))
            yield table
        else:
            yield from stream_source(job, source)


def keeping_dictionaries(job: Job) -> Job:
    """Have `load` leave few-valued strings as Parquet stores them, if they go back to Parquet.

    Codes are several times cheaper to decode, move and encode. A dictionary is written whole, so
    a job that drops rows is left alone: their values would stay in the file.
    """
    drops_rows = job.where or job.unique or job.limit is not None
    if (
        drops_rows
        or any(file.format != "parquet" for file in job.inputs)
        or job.output.format != "parquet"
    ):
        return job
    names = set.intersection(*map(parquet.small_dictionaries, job.inputs))
    fields = [
        field.with_type(
            pa.dictionary(pa.int32(), pa.string() if buffers.is_text(field.type) else pa.binary())
        )
        if field.name in names
        else field
        for field in job.schema
    ]
    return dataclasses.replace(job, schema=pa.schema(fields, job.schema.metadata))


def concatenate(tables: Iterable[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables([pa.Table.from_batches([], schema), *tables])


@contextlib.contextmanager
def blaming(label: str) -> Iterator[None]:
    """Name the file in the errors of Arrow's readers, which seldom do."""
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise JobError(f"cannot read {label}: {error}") from error


def open_arrow(file: pa.NativeFile) -> tuple[pa.Schema, Iterator[pa.RecordBatch]]:
    """Open Arrow IPC in either of its forms, file or stream."""
    if file.read_at(6, 0) == b"ARROW1":
        reader = pa.ipc.open_file(file)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    file.seek(0)
    reader = pa.ipc.open_stream(file)
    return reader.schema, _to_end_of_file(reader, file)


def _to_end_of_file(reader: pa.RecordBatchReader, file: pa.NativeFile) -> Iterator[pa.RecordBatch]:
    yield from reader
    if file.tell() < file.size():
        raise pa.ArrowInvalid(
            "more data follows the end of its Arrow stream; give each stream as its own input"
        )


def _stream_arrow(path: Path, table_bytes: int) -> Iterator[pa.Table]:
    # Mapped, so that a file written as one huge batch is still read a slice at a time.
    with pa.memory_map(str(path)) as file:
        for batch in open_arrow(file)[1]:
            # IPC buffers are used as they lie, so damaged offsets would send reads astray.
            batch.validate(full=True)
            rows = max(1, len(batch) * table_bytes // max(1, batch.get_total_buffer_size()))
            for start in range(0, len(batch), rows):
                yield pa.Table.from_batches([batch.slice(start, rows)])


def _stored_columns(job: Job, source: Source) -> list[str]:
    # A file's rows must be counted even if the job needs only columns from its folders' names.
    stored = set(source.schema.names)
    return [name for name in job.schema.names if name in stored] or source.schema.names[:1]


def _conform(job: Job, source: Source, table: pa.Table) -> pa.Table:
    for name, value in source.partition:
        cell = pa.nulls(1, pa.string())[0] if value is None else text.scalar_of(value)
        table = table.append_column(name, pa.repeat(cell, len(table)))
    columns = [table.column(field.name) for field in job.schema]
    columns = [
        column if column.type == field.type else column.cast(field.type)
        for column, field in zip(columns, job.schema, strict=True)
    ]
    return pa.Table.from_arrays(columns, schema=job.schema)


def _gather(pieces: Iterable[pa.Table], table_bytes: int) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    size = 0
    for piece in filter(len, pieces):
        piece_bytes = buffers.size_of(piece)
        if held and size + piece_bytes > table_bytes:
            yield pa.concat_tables(held)
            held, size = [], 0
        held.append(piece)
        size += piece_bytes
    if held:
        yield pa.concat_tables(held)
