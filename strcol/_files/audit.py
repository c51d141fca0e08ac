"""Count rows from the inputs' footers to the result's, so that none can go astray in silence."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from strcol._files import csv, ipc
from strcol._files.model import FileJob, JobError
from strcol._files.streams import Tally


def accounted(tables: Iterable[pa.Table], due: int) -> Iterator[pa.Table]:
    """Pass on a result, and fail at its end unless it had the rows `due`."""
    result = Tally()
    yield from result.count(tables)
    check_count(result.rows, due)


def check_count(found: int, due: int) -> None:
    if found != due:
        raise JobError(
            f"the result has {found:,} rows where {due:,} are due, so it is not kept; the inputs "
            "are unchanged, and unless a temporary file was damaged this is a fault in strcol"
        )


def reopen(job: FileJob, path: Path, rows: int) -> None:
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


def _shape(job: FileJob, path: Path) -> tuple[int, int | None]:
    """The numbers of columns and of rows, from the footer or the headers alone."""
    if job.output.format == "parquet":
        with pq.ParquetFile(path) as file:
            return len(file.schema_arrow), file.metadata.num_rows
    if job.output.format == "arrow":
        source = ipc.describe(path, "it")
        return len(source.schema), source.rows
    quotes = job.output.dialect.quotes or not job.as_typed
    dialect = dataclasses.replace(job.output.dialect, quotes=quotes, skip_rows=0)
    source = csv.describe(path, "it", job.output.compression, dialect)
    if source.rows == 0:  # With no header either, nothing shows the columns.
        return len(job.columns), 0
    # CSV has no footer. Its rows are worth parsing again only if they replace an input.
    return len(source.schema), csv.reading.count_rows(source) if job.output.replaces_input else None
