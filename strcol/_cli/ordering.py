"""Put a stream of tables in order: in memory while they fit, and otherwise through the disk."""

import dataclasses
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from strcol._cli import gathering, groups, memory, progress, spilling, steps
from strcol._cli.job import Job, SortKey
from strcol._files.model import ROW

_TABLE_BYTES = 128 << 20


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
    thins = job.limit is not None or (job.unique and room is not None)
    runs = None
    held: list[pa.Table] = []
    weight = kept = 0
    for table in tables:
        held.append(table)
        weight += memory.weight(job, table)
        # Thinning each time that the rows double keeps the work linear.
        if thins and weight > 2 * kept:
            held = [steps.thinned(job, pa.concat_tables(held))]
            weight = kept = memory.weight(job, held[0])
        if folder and room and weight > room:
            runs = runs or spilling.Runs(job, folder, room)
            runs.add(gathering.joined(held))
            weight = kept = 0
    if runs and room:
        if held:
            runs.add(gathering.joined(held))
        return groups.selected(job, runs.merged(min(_TABLE_BYTES, room // 4)), adjacent=True)
    if not held:
        return iter(())
    with progress.stage("sorting"):
        table = steps.thinned(job, gathering.joined(held))
        positions = spilling.order(job, table)
    wanted = [name for name in table.schema.names if name in job.carried or job.per or job.unique]
    size = min(_TABLE_BYTES, room // 4) if room else _TABLE_BYTES
    return gathering.pieces(table.select(wanted), positions, size)


def _numbered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    first = 0
    for table in tables:
        yield groups.numbered(table, first)
        first += len(table)
