"""Put a stream of tables in order: in memory while they fit, and otherwise through the disk."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from strcol._cli import gathering, groups, memory, progress, spilling, steps
from strcol._cli.holding import Held
from strcol._cli.job import Job, SortKey
from strcol._files.model import ROW

_TABLE_BYTES = 128 << 20  # Each becomes a row group or a batch.
_TEXT_BYTES = 8 << 20  # Text has no such units, and small tables reuse each other's memory.


def ordered(job: Job, tables: Iterable[pa.Table], folder: Path | None) -> Iterator[pa.Table]:
    """Read all of `tables`, and return the result. Runs are spilled into `folder`."""
    room = memory.run_bytes(job)
    if job.per and job.unique:
        tables = _sort(dataclasses.replace(job, per=(), limit=None), tables, folder, room)
        job = dataclasses.replace(job, unique=False)
    if job.per and room:
        # There may be too many groups to remember. So bring each together, and then undo that.
        by_group = dataclasses.replace(job, keys=job.per + job.keys)
        tables = _sort(by_group, _numbered(tables), folder, room)
        job = dataclasses.replace(job, keys=(*job.keys, SortKey(ROW)), per=(), limit=None)
    return _sort(job, tables, folder, room)


def _sort(
    job: Job, tables: Iterable[pa.Table], folder: Path | None, room: int | None
) -> Iterator[pa.Table]:
    held, runs = Held(job), None
    size = _TEXT_BYTES if job.output.format == "csv" else _TABLE_BYTES
    size = min(size, room // 4) if room else size
    for table in tables:
        held.add(table)
        if room:  # The readers' buffers and copies of dictionaries leave holes among the rows.
            pa.default_memory_pool().release_unused()
        if folder and room and held.weight > room:
            runs = runs or spilling.Runs(job, folder, room)
            runs.add(held.release())
    if runs:
        if held.tables:
            runs.add(held.release())
        return groups.selected(job, runs.merged(size), adjacent=True)
    if not held.tables:
        return iter(())
    with progress.stage("sorting"):
        table = steps.thinned(job, held.release())
        positions = spilling.order(job, table)
    wanted = [name for name in table.schema.names if name in job.carried or job.per or job.unique]
    return gathering.pieces(table.select(wanted), positions, size)


def _numbered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    first = 0
    for table in tables:
        yield groups.numbered(table, first)
        first += len(table)
