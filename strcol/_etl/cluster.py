"""Run a sort on a Dask cluster, whose workers spill to disk what their memory cannot hold.

This process reads the input and writes the output, a block at a time, so the workers need no
access to either, and the result is as atomic as that of a sort in memory.
"""

from __future__ import annotations

import dataclasses
import importlib.util

from strcol._etl import audit, local, progress, reading, writing
from strcol._etl.job import Job, JobError
from strcol._routing import with_override


def run(job: Job) -> None:
    if not all(map(importlib.util.find_spec, ("distributed", "pandas"))):
        raise JobError("--memory-limit and --scheduler need Dask; install strcol's dask extra")
    from strcol._etl import cluster_sort, cluster_workers

    # Workers are sized for their engine, and those of another cluster lack this environment.
    job = dataclasses.replace(job, engine=with_override(job.engine))
    with cluster_workers.connect(job) as workers:
        due = audit.Tally()
        sorter = cluster_sort.Sorter(job, workers, due)
        with progress.stage(job, "reading") as stage:
            tables = stage.count(reading.stream(job, workers.block_bytes))
            rows = sorter.load(due.count(local.matching(job, tables)))
        with progress.stage(job, "sorting", rows, writes=True) as stage:
            writing.write(job, local.head(stage.count(sorter.sorted_tables()), job.limit), due)
