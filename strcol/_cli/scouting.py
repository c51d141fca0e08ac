"""`--limit` on Parquet: find the best rows by their keys, and only then read the other columns."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import strcol
from strcol._cli import hints, memory, progress, steps
from strcol._cli.holding import Held
from strcol._cli.job import Job
from strcol._files import reading, schemas, streams
from strcol._files.model import ROW, Source
from strcol._interop.arrow import buffers

_MAX_LIMIT = 10_000  # Each share holds this many rows.
_TABLE_BYTES = 1 << 20  # Smaller batches are joined. Each is looked at while it is in the cache.
_SHARE_BYTES = 32 << 20  # of the files, for one thread
_MAX_THREADS = 8  # Each holds a table.


def suits(job: Job) -> bool:
    is_short = job.limit is not None and job.limit <= _MAX_LIMIT and not job.per
    is_parquet = all(source.format == "parquet" for source in job.inputs)
    return is_short and is_parquet and not (job.memory_limit or memory.uses_gpu(**job.route))


def best_rows(job: Job) -> tuple[pa.Table, int]:
    """The result, and how many rows met `--where`."""
    numbered = job.schema.append(pa.field(ROW, pa.int64()))
    job = dataclasses.replace(job, inputs=tuple(_numbered(job.inputs)), schema=numbered)
    # Categories are read with the keys, so that those of every input are kept.
    early = {field.name for field in job.schema if list(schemas.dictionary_types(field.type))}
    early |= {each.column for each in (*job.keys, *job.where)}
    best, matched = _scout(reading.narrowed(job, {*early, ROW}))
    if late := set(job.columns) - early:
        numbers = buffers.values_of(buffers.contiguous(best[ROW]), np.int64)
        rising = np.sort(numbers)
        rest = _fetch(reading.narrowed(job, {*late, ROW}), rising).drop_columns(ROW)
        rest = strcol.take(rest, rising.searchsorted(numbers), **job.route)
        schema = pa.schema([*best.schema, *rest.schema])
        best = pa.Table.from_arrays(best.columns + rest.columns, schema=schema)
    return best, matched


def _numbered(inputs: Sequence[Source]) -> Iterator[Source]:
    first = 0
    for source in inputs:
        numbers = range(first, first := first + (source.rows or 0))
        yield dataclasses.replace(source, labels={**source.labels, ROW: numbers})


def _scout(job: Job) -> tuple[pa.Table, int]:
    """Each thread thins its own share of the row groups."""
    given: hints.Verdicts = {}

    def thin(sources: Sequence[Source]) -> tuple[Held, int, hints.Verdicts]:
        held, matched, verdicts = Held(job), 0, dict(given)
        for table in _read(job, sources):
            verdicts |= hints.judge(job, table, verdicts)
            held.add(table := steps.matching(job, table))
            matched += len(table)
        return held, matched, verdicts

    shares = (sources for sources, _ in reading.shares(job.inputs, _SHARE_BYTES, 0))
    best, matched = Held(job), 0
    with progress.stage("reading") as advance:
        for held, rows, verdicts in streams.in_threads(thin, shares, _threads()):
            hints.give(verdicts, given)
            best.add(reading.concatenate(held.tables, job.schema))
            matched += rows
            advance(rows)
    return steps.thinned(job, reading.concatenate(best.tables, job.schema)), matched


def _fetch(job: Job, numbers: NDArray[np.int64]) -> pa.Table:
    """The rows with these rising numbers, from just the row groups that hold them."""

    def pick(group: Source) -> list[pa.Table]:
        found = []
        for table in _read(job, [group]):
            first = table[ROW][0].as_py()
            start, stop = numbers.searchsorted([first, first + len(table)])
            if start < stop:
                found.append(strcol.take(table, numbers[start:stop] - first, **job.route))
        return found

    groups = [(source, number) for source in job.inputs for number in source.groups]
    ends = np.cumsum([source.group_rows[number] for source, number in groups])
    # Not `np.unique`, whose first call imports `numpy.ma`.
    held = (groups[place] for place in dict.fromkeys(ends.searchsorted(numbers, "right")))
    wanted = (source.piece(n, n + 1) for source, n in held)
    picked = streams.in_threads(pick, wanted, _threads())
    return reading.concatenate(itertools.chain.from_iterable(picked), job.schema)


def _read(job: Job, sources: Sequence[Source]) -> Iterator[pa.Table]:
    return iter(reading.Stream(job, _TABLE_BYTES, batch_bytes=reading.TABLE_BYTES, pieces=sources))


def _threads() -> int:
    """One more than there are cores, so that none idles through a file's last row group."""
    return min(pa.cpu_count() + 1, _MAX_THREADS)
