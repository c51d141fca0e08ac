"""Leave unread what `--where` rules out: files by their folders, and Parquet's row groups."""

import dataclasses
import itertools

import pyarrow as pa

from strcol._cli import hints, steps
from strcol._cli.job import Condition, Job
from strcol._cli.trials import Trials
from strcol._files import reading, schemas, text
from strcol._files.model import JobError, note
from strcol._interop.arrow import buffers


def pruned(job: Job) -> Job:
    failing = {pair for condition in job.where for pair in _failing(job, condition)}
    if not failing or _writes_categories(job):
        return job
    marked = (
        dataclasses.replace(it, is_ruled_out=True) if failing.intersection(it.partition) else it
        for it in job.inputs
    )
    return dataclasses.replace(job, inputs=tuple(marked))


def stream(job: Job, table_bytes: int | None) -> reading.Stream:
    """The input, less the row groups that the columns of `--where` alone show to give no row."""
    if not job.where or _writes_categories(job):
        return reading.Stream(job, table_bytes)
    trials = Trials(job, table_bytes or reading.TABLE_BYTES)
    pieces = itertools.chain.from_iterable(map(trials.stretches, reading.needed(job.inputs)))
    # The search for the next rows may be long, so a job that may have enough looks at each gap.
    if job.limit is not None and not job.sorts:
        return reading.Stream(job, table_bytes, pieces=pieces)
    # A condition leaves the writer's core idle. With no condition, more readers gained nothing.
    ahead = table_bytes is not None and job.memory_limit is None
    return reading.Stream(job, table_bytes, pieces=reading.needed(pieces), reads_ahead=ahead)


def _writes_categories(job: Job) -> bool:
    """A file gives its categories even if it gives no row."""
    kinds = (job.schema.field(name).type for name in job.carried)
    return job.output.format != "csv" and any(list(schemas.dictionary_types(it)) for it in kinds)


def _failing(job: Job, condition: Condition) -> list[tuple[str, str | None]]:
    name, kind = condition.column, job.schema.field(condition.column).type
    folders = list(dict.fromkeys(it for s in job.inputs for it in s.partition if it[0] == name))
    if not (folders and buffers.is_text(kind)):
        return []
    cells = buffers.chunked(pa.concat_arrays([text.cell_of(it, kind) for _, it in folders]))
    try:
        mask = steps.mask(job, cells, condition)
    except JobError:  # A name that cannot be read is a fault only if it has rows under it.
        return []
    failing = [pair for pair, meets in zip(folders, mask.to_pylist(), strict=True) if not meets]
    if advice := hints.advice_on(job, cells, condition):
        note(advice)
    elif failing == folders and condition.values and not condition.manner:
        _note_spelling(job, name, folders)
    return failing


def _note_spelling(job: Job, name: str, folders: list[tuple[str, str | None]]) -> None:
    """A file that stores the column may still have rows that meet the condition."""
    spelled = next((value for _, value in folders if value), None)
    if spelled and not any(name in source.schema.names for source in job.inputs):
        note(f"no folder meets --where on {name!r}; they spell its values like {spelled!r}")
