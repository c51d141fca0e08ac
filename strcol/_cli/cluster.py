"""Run a sort on a Dask cluster, with the library's distributed sort.

Workers that can reach the files read the input and write the parts. Otherwise the rows pass
through this process, and those that it has sent are lost if their worker dies.
"""

import contextlib
import dataclasses
import itertools
import logging
import math
import operator
import os
import pkgutil
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError
from distributed.utils import silence_logging_cmgr

import strcol
from strcol._cli import gathering, hints, memory, paused_workers, pipeline, progress, steps
from strcol._cli.job import Job
from strcol._core.options import Options
from strcol._dask import graph
from strcol._files import atomic, audit, cells, reading, streams, writing
from strcol._files.model import JobError, Source, note
from strcol._routing import with_override

_CONNECT_SECONDS = 10
# A task needs room for its input, two copies and its output, and as much again is in transit.
_ROOM_IN_PARTITIONS = 10
_MIN_PARTITION_BYTES, _MAX_PARTITION_BYTES = 8 * memory.MB, 64 * memory.MB
# A piece of a file is read whole, so the workers are spared one that is larger than this.
_MAX_PIECE_IN_PARTITIONS, _ROOM_IN_PIECES = 4, 8


class _Facts(NamedTuple):
    """What the command needs to know of a partition."""

    rows: int
    weight: int
    notes: list[str]
    verdicts: hints.Verdicts


def run(job: Job) -> None:
    # The workers do not share this environment.
    job = dataclasses.replace(job, engine=with_override(job.engine))
    with _connected(job) as client:
        room, shared = _task_bytes(client, job), _sent(client, job)
        size = int(np.clip(room / _ROOM_IN_PARTITIONS, _MIN_PARTITION_BYTES, _MAX_PARTITION_BYTES))
        with progress.stage("reading"):
            loaded = list(_load(client, job, shared, size, room))
            facts = client.gather(client.map(operator.itemgetter(1), loaded))
        _give_notes(facts)
        rows, weight = sum(it.rows for it in facts), sum(it.weight for it in facts)
        parts = client.map(operator.itemgetter(0), loaded)
        parts = _sorted(client, job, parts, rows, 1 + weight // size) if rows else []
        del loaded  # The workers may now drop each partition once it is used.
        if job.output.path and job.output.is_folder and (job.limit is None or job.per):
            with atomic.replacing(job.output.path, job.output) as draft:
                _write_parts(client, job, shared, parts, draft, rows)
        else:
            tables = streams.head(_fetched(parts), None if job.per else job.limit)
            pipeline.write(job, tables, rows)


def _give_notes(facts: Sequence[_Facts]) -> None:
    given: hints.Verdicts = {}
    for each in facts:
        hints.give(each.verdicts, given)
        for message in each.notes:
            note(message)


def _load(client: Client, job: Job, shared: Future, size: int, room: float) -> Iterator[Future]:
    top = reading.concatenate(itertools.islice(reading.Stream(job, size // 8), 1), job.schema)
    row_bytes = cells.size_of(top) // (len(top) or 1)
    reached = _reached(client, [source.path for source in job.inputs], os.R_OK)
    most = np.clip(room / _ROOM_IN_PIECES, size, _MAX_PIECE_IN_PARTITIONS * size)
    for sources, weight in reading.shares(job.inputs, size, row_bytes):
        if reached and weight <= most:
            yield client.submit(_read, shared, sources, size, pure=False)
            continue
        for table in reading.Stream(job, size, pieces=sources):
            # A slice would be pickled with the whole of the buffers that it points into.
            table = strcol.take(table, np.arange(len(table)), engine="arrow")
            sent = client.scatter([table], hash=False)[0]
            yield client.submit(_prepare, shared, sent, size, (), pure=False)


def _read(job: Job, sources: tuple[Source, ...], size: int) -> tuple[pa.Table, _Facts]:
    notes: list[str] = []
    tables = reading.Stream(job, reading.TABLE_BYTES, notes.append, pieces=sources)
    return _prepare(job, reading.concatenate(tables, job.schema), size, notes)


def _prepare(job: Job, table: pa.Table, size: int, notes: Sequence[str]) -> tuple[pa.Table, _Facts]:
    """A partition with its keys."""
    verdicts = hints.judge(job, table, {})
    table, notes = steps.with_keys(job, steps.matching(job, table), whole=False), list(notes)
    table = gathering.trimming(job, table, size, notes.append)(table)
    return table, _Facts(len(table), memory.weight(job, table), notes, verdicts)


def _sorted(client: Client, job: Job, parts: list[Any], rows: int, count: int) -> list[Future]:
    tasks, options = graph.Graph(f"strcol-{uuid.uuid4().hex}"), Options(**job.ordering)
    if job.unique:
        parts = graph.distinct(tasks, parts, options, count, "first")
    if job.limit is not None and job.per:
        options = dataclasses.replace(options, per=job.groups)
        parts = graph.top_k_per(tasks, parts, options, count, job.limit)
    elif job.limit is not None and job.limit <= rows // count:
        parts = graph.top_k(tasks, parts, options, 1, job.limit)
    else:
        parts = graph.sort(tasks, parts, options, count)
    return client.get(tasks.finish(parts), [part.key for part in parts], sync=False)


def _fetched(parts: list[Future]) -> Iterator[pa.Table]:
    """Empties `parts`, so that the workers can drop each once it is written."""
    return (parts.pop(0).result() for _ in range(len(parts)))


def _write_parts(
    client: Client, job: Job, shared: Future, parts: list[Future], folder: Path, rows: int
) -> None:
    folder.mkdir()
    written = streams.Tally()
    with progress.stage("writing"):
        if _reached(client, [folder], os.W_OK):
            paths = [folder / writing.part_name(n, job.output.suffix) for n in range(len(parts))]
            counts = client.map(_write_part, parts, paths, job=shared, pure=False)
            parts.clear()
            written.rows = sum(client.gather(counts))
        if not written.rows:  # If there are none, one part still has to show the columns.
            writing.write_parts(job, written.count(_fetched(parts)), folder)
    audit.check_count(written.rows, pipeline.rows_due(job, rows) or written.rows)


def _write_part(table: pa.Table, path: Path, job: Job) -> int:
    return writing.write_file(job, [table], path) if len(table) else 0


def _reached(client: Client, paths: Sequence[Path], access: int) -> bool:
    """Whether every worker finds these very files under their names."""
    answers = client.run(_stamps, paths, access, on_error="ignore")  # A worker may just have died.
    return list(answers.values()) == [_stamps(paths, access)] * len(answers)


def _stamps(paths: Sequence[Path], access: int) -> list[tuple[int, int]]:
    found = (path.stat() for path in paths if os.access(path, access))
    return [(each.st_size, each.st_mtime_ns) for each in found]


def _sent(client: Client, job: Job) -> Future:
    """Ask first: a worker that cannot unpickle a task exits, and Dask waits for another."""
    answers = client.run(pkgutil.resolve_name, f"{__name__}:__name__", on_error="return")
    for worker, answer in answers.items():
        if isinstance(answer, ImportError):
            raise JobError(
                f"the worker at {worker} cannot import strcol ({answer}); install this version on "
                "each worker and on the scheduler"
            )
    shared = client.submit(lambda: job, pure=False)
    if isinstance(shared.exception(), RuntimeError):
        raise JobError("the scheduler cannot unpickle the job; install the same strcol there")
    return shared


def _task_bytes(client: Client, job: Job) -> float:
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    if not workers:
        raise JobError(f"the cluster at {job.scheduler} has no workers; start some first")
    idle = memory.idle_bytes(job.engine, job.device)
    return min(((each["memory_limit"] or math.inf) - idle) / each["nthreads"] for each in workers)


@contextlib.contextmanager
def _connected(job: Job) -> Iterator[Client]:
    with silence_logging_cmgr(logging.CRITICAL):  # Dask logs a traceback with each fault.
        try:
            client = Client(job.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise JobError(
                f"no Dask scheduler answers at {job.scheduler!r} ({error}); give the address that "
                "`dask scheduler` prints, or --memory-limit to sort through this machine's disk"
            ) from error
        try:
            with client, paused_workers.relieved(client):
                yield client
        except (CancelledError, CommClosedError, KilledWorker) as error:
            if isinstance(error, CommClosedError) or "scheduler" in getattr(error, "reason", ""):
                raise JobError(
                    f"the scheduler at {job.scheduler} stopped or restarted; see its log"
                ) from error
            raise JobError(
                "a Dask worker was killed or ran out of memory, and its work could not be done "
                "again; see the workers' logs, and give them more memory or use --memory-limit"
            ) from error
