"""Find the file and row of a cell that does not fit `:num` or `:date`.

Rows carry no record of where they came from, so the search reads the inputs again, and only
once the job has failed.
"""

import contextlib
import dataclasses
import time
from collections.abc import Iterator

import pyarrow as pa

from strcol._cli import memory, steps
from strcol._cli.job import BadCellError, Job
from strcol._files import reading
from strcol._files.model import JobError, Source

_SEARCHED_SECONDS = 30  # One process might take hours over a cluster's input.


@contextlib.contextmanager
def placing(job: Job) -> Iterator[None]:
    try:
        yield
    except BadCellError as error:
        message = str(error)
        with contextlib.suppress(JobError):  # The search may meet a fault that the job did not.
            message = next(_placed(job), message)
        raise JobError(message) from error


def _placed(job: Job) -> Iterator[str]:
    size = memory.table_bytes(job)
    job = reading.narrowed(job, {it.column for it in (*job.keys, *job.per, *job.where)})
    job, deadline = dataclasses.replace(job, as_typed=False), time.monotonic() + _SEARCHED_SECONDS
    for source in reading.needed(job.inputs):
        passed = 0
        for table in reading.Stream(job, size, lambda _: None, pieces=[source]):
            if _fault_in(job, table):
                row = _first_faulty(job, table)
                yield f"{_place(source, passed + row)}: {_fault_in(job, table[row : row + 1])}"
            if time.monotonic() > deadline:
                return
            passed += len(table)


def _fault_in(job: Job, table: pa.Table) -> BadCellError | None:
    try:
        steps.with_keys(job, steps.matching(job, table))
    except BadCellError as error:
        return error
    return None


def _first_faulty(job: Job, table: pa.Table) -> int:
    """Each step parses half as many rows as the one before."""
    if not (half := len(table) // 2):
        return 0
    if _fault_in(job, table[:half]):
        return _first_faulty(job, table[:half])
    return half + _first_faulty(job, table[half:])


def _place(source: Source, row: int) -> str:
    may_be_header = source.format == "csv" and not (row or source.dialect.has_header)
    doubt = " (if that is a header, leave out --no-header)" if may_be_header else ""
    return f"{source.label}, data row {row + 1:,}{doubt}"
