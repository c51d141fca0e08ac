"""The one rule for files: whatever an input holds is in the output, or a note names it.

The modules that know a format report each `Loss`. Only `settle` decides what follows from one.
"""

import itertools
from collections.abc import Iterator

from strcol._files import csv, parquet, partitions, surroundings, unifying
from strcol._files.metadata import geo, lake_tables, pandas_index
from strcol._files.model import FileJob, JobError, Loss, note


def settle(job: FileJob, *, writes: bool) -> None:
    """Note what the output will lack, or refuse if it would replace the only copy of that."""
    losses = [*_in_reading(job), *(_in_writing(job) if writes else ())]
    if job.output.replaces_input:
        grave = [loss.what for loss in losses if loss.is_grave]
        if job.output.format == "csv" and any(source.format != "csv" for source in job.inputs):
            grave.append("CSV keeps no types")
        if grave:
            raise JobError(
                f"{job.output.path} is left as it is, since it holds input and the result would "
                f"lose something: {grave[0]}; write elsewhere with -o"
            )
    for what in dict.fromkeys(loss.what for loss in losses):
        note(what)


def _in_reading(job: FileJob) -> Iterator[Loss]:
    used = {None, *job.schema.names, *job.columns}
    found = itertools.chain(
        *(source.losses for source in job.inputs),
        lake_tables.losses(job.inputs),
        partitions.losses(job),
        pandas_index.orders_in_folders(job.inputs),
    )
    yield from (loss for loss in found if loss.column in used)
    yield from unifying.changed_types(job.inputs, job.schema)


def _in_writing(job: FileJob) -> Iterator[Loss]:
    yield from job.losses
    yield from parquet.writing.losses(job)
    # CSV is asked for as bare cells, so it earns no note for having no metadata.
    if job.output.format == "csv":
        yield from csv.writing.losses(job)
        yield from pandas_index.left_out_of_text(job.inputs, job.columns)
    else:
        yield from unifying.dropped_tags(job.inputs, job.schema)
        yield from pandas_index.losses(job.inputs, job.schema, job.columns)
        yield from geo.losses(job.inputs, job.schema)
        yield from partitions.written_as_text(job)
    yield from surroundings.losses(job)
    replaces_stream = job.output.replaces_input and any(s.is_stream for s in job.inputs)
    if replaces_stream and job.output.is_arrow_file:
        yield Loss("the rows of Arrow streams are written in Arrow's file form")
    repeated = job.inputs[0].repeated
    renamed = [name for name in job.columns if name in repeated and name not in job.restored_names]
    if renamed and not job.as_typed:
        yield Loss(f"columns that share a name are written as {', '.join(map(repr, renamed))}")
