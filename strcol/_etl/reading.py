"""Read a job's inputs as Arrow tables of `job.schema`, whole or a bounded piece at a time."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from strcol._etl import casting, csv_reading, ipc, parquet, text
from strcol._etl.job import Job, JobError, Source
from strcol._etl.sizes import size_of
from strcol._interop.arrow import buffers

TABLE_BYTES = 32 << 20


class Stream:
    """Every input's rows, in order, in tables of about `table_bytes`. None is empty."""

    def __init__(self, job: Job, table_bytes: int) -> None:
        self._has_enough = False
        self._tables = (
            table
            for source in itertools.takewhile(lambda _: not self._has_enough, job.inputs)
            for table in stream_source(job, source, table_bytes, lambda: self._has_enough)
        )

    def __iter__(self) -> Iterator[pa.Table]:
        return self._tables

    def stop(self) -> None:
        """Read on only as far as it takes to check the rows that were yielded."""
        self._has_enough = True
        collections.deque(self._tables, maxlen=0)


def stream(job: Job, table_bytes: int = TABLE_BYTES) -> Stream:
    return Stream(job, table_bytes)


def stream_source(
    job: Job,
    source: Source,
    table_bytes: int = TABLE_BYTES,
    has_enough: Callable[[], bool] = lambda: False,
) -> Iterator[pa.Table]:
    def pieces() -> Iterator[pa.Table]:
        if source.format == "parquet":
            yield from parquet.stream(source, _stored_columns(job, source), table_bytes, has_enough)
            return
        for piece in (
            csv_reading.stream(source, table_bytes, as_typed=job.as_typed)
            if source.format == "csv"
            else ipc.stream(source, table_bytes)
        ):
            yield piece
            if has_enough():
                return

    with blaming(source.label):
        for table in _gather(_conformed(job, source, pieces()), table_bytes):
            yield from _decodable(job, table, table_bytes)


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
    names = set(job.schema.names)
    for source in job.inputs:
        with blaming(source.label):
            names &= parquet.small_dictionaries(source)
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
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        # The system's errors have a number, and our own give their way out after a semicolon.
        is_clear = getattr(error, "errno", None) or "; " in str(error)
        cause = "" if is_clear else "; the file is damaged, or uses something unsupported"
        raise JobError(f"cannot read {label}: {str(error).rstrip()}{cause}") from error


def _stored_columns(job: Job, source: Source) -> list[str]:
    # A file's rows must be counted even if the job needs only columns from its folders' names.
    stored = set(source.schema.names)
    return [name for name in job.schema.names if name in stored] or source.schema.names[:1]


def _conformed(job: Job, source: Source, pieces: Iterable[pa.Table]) -> Iterator[pa.Table]:
    start = 0
    for piece in pieces:
        yield _conform(job, source, piece, start)
        start += len(piece)


def _conform(job: Job, source: Source, table: pa.Table, start: int = 0) -> pa.Table:
    """Give the job's schema to the rows of `source` from `start` on."""
    for level in source.labels:
        labels = level.values[start : start + len(table)]
        values = labels.start + labels.step * np.arange(len(labels), dtype=np.int64)
        table = table.append_column(level.column, buffers.from_numpy(values))
    for name, value in source.partition:
        cell = pa.nulls(1, pa.string())[0] if value is None else text.scalar_of(value)
        table = table.append_column(name, pa.repeat(cell, len(table)))
    columns = [casting.cast(table[field.name], field, source.label) for field in job.schema]
    # Conditions and keys must see the order that the inputs declare between them.
    ordered = {n: v for n, v in job.categories.items() if job.schema.field(n).type.ordered}
    return casting.recoded(pa.Table.from_arrays(columns, schema=job.schema), ordered)


def _gather(pieces: Iterable[pa.Table], table_bytes: int) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    size = 0
    for piece in filter(len, pieces):
        piece_bytes = size_of(piece)
        if held and size + piece_bytes > table_bytes:
            yield pa.concat_tables(held)
            held, size = [], 0
        held.append(piece)
        size += piece_bytes
    if held:
        yield pa.concat_tables(held)


def _decodable(job: Job, table: pa.Table, table_bytes: int) -> Iterator[pa.Table]:
    """Slice a table whose categories the job will spell out, so that they fit even then."""
    decoded = {test.column for test in job.where}
    decoded.update(key.column for key in job.keys if job.derives(key))
    decoded.update(job.columns if job.output.format == "csv" else ())
    row_bytes = sum(
        max(map(text.longest, table[field.name].chunks))
        for field in table.schema
        if field.name in decoded and pa.types.is_dictionary(field.type)
    )
    step = max(1, table_bytes // row_bytes) if row_bytes else len(table)
    for start in range(0, len(table), step):
        yield table.slice(start, step)
