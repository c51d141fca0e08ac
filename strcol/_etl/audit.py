"""Count rows from the inputs' footers to the result's, so that none can go astray in silence."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from strcol._etl import csv_header, csv_reading, csv_rows, ipc_headers
from strcol._etl.job import Job, JobError, Note


class Tally:
    """Counts the rows of the tables that pass through it."""

    def __init__(self, rows: int = 0) -> None:
        self.rows = rows

    def count(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for table in tables:
            self.rows += len(table)
            yield table


def accounted(job: Job, tables: Iterable[pa.Table], due: Tally) -> Iterator[pa.Table]:
    """Pass on a result, and fail at its end unless it had the rows `due`, up to the limit."""
    result = Tally()
    yield from result.count(tables)
    rows = due.rows if job.limit is None else min(due.rows, job.limit)
    if result.rows != rows:
        raise JobError(
            f"the result has {result.rows:,} rows where {rows:,} are due, so it is not kept; "
            "this is a fault in strcol, and the inputs are unchanged"
        )


def reopen(job: Job, path: Path, rows: int) -> None:
    """Fail unless the finished draft at `path` opens, with the job's columns and `rows` rows."""
    try:
        found = _shape(job, path)
    except (pa.ArrowException, OSError, JobError) as error:
        raise JobError(f"the result cannot be read back, so it is not kept: {error}") from error
    if found not in ((len(job.columns), rows), (len(job.columns), None)):
        raise JobError(
            f"the result does not read back as the {rows:,} rows of {len(job.columns):,} "
            "columns that were written, so it is not kept; check the disk, or write elsewhere"
        )


def _shape(job: Job, path: Path) -> tuple[int, int | None]:
    """The numbers of columns and of rows, from the footer or the headers alone."""
    if job.output.format == "parquet":
        with pq.ParquetFile(path) as file:
            return len(file.schema_arrow), file.metadata.num_rows
    if job.output.format == "arrow":
        with pa.memory_map(str(path)) as file:
            columns = len(ipc_headers.open_reader(file).schema)
            return columns, sum(batch.rows for batch in ipc_headers.batches(file))
    return _csv_shape(job, path)


def _csv_shape(job: Job, path: Path) -> tuple[int, int | None]:
    """CSV has no footer. Its rows are worth parsing again only if they replace an input."""
    quotes = job.output.dialect.quotes or not job.as_typed
    dialect = dataclasses.replace(
        job.output.dialect, quotes=quotes, skip_rows=0, drop_empty_rows=False
    )
    source = csv_header.describe(path, "it", job.output.compression, dialect)
    if not job.output.replaces_input:
        return len(source.schema), None
    with warnings.catch_warnings(action="ignore", category=Note):
        tables = csv_reading.stream(source, csv_rows.BLOCK_CHARACTERS, as_typed=False)
        return len(source.schema), sum(map(len, tables))
