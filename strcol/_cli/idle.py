"""Point out options that will not do what they were most likely given for."""

import re
from collections.abc import Iterator

import pyarrow as pa

from strcol._cli.job import Job
from strcol._files.model import Dialect, note
from strcol._interop.arrow import keys


def note_options(job: Job, dialect: Dialect, *, writes: bool) -> None:
    commas = _on_commas(job) if writes else ()
    for advice in (*_on_dialect(job, dialect), *_on_directions(job), *_on_markers(job), *commas):
        note(advice)


def _on_dialect(job: Job, dialect: Dialect) -> Iterator[str]:
    if any(source.format == "csv" for source in job.inputs):
        return
    for option, is_given, outcome in (
        ("--encoding", dialect.encoding != "utf-8", "text is written as UTF-8"),
        ("--skip-rows", dialect.skip_rows, "no row is skipped"),
        ("--drop-empty-rows", dialect.drop_empty_rows, "rows of nulls are kept"),
    ):
        if is_given:
            yield f"{option} is for CSV inputs, and there is none; {outcome}"


def _on_directions(job: Job) -> Iterator[str]:
    if any(key.descending for key in (*job.per, *(() if job.sorts else job.keys))):
        yield (
            ":desc orders rows only in the --by of sort; the last row of each id is "
            "sort --by time:desc --limit 1 --per id"
        )


def _on_markers(job: Job) -> Iterator[str]:
    """Only text is searched for a marker, and a cell that is one then equals no value."""
    for test in job.where:
        is_text = keys.holds_strings(job.schema.field(test.column).type)
        if is_text and test.operator in ("=", "in"):
            for value in filter(job.spelling.null_values.__contains__, test.values):
                yield f"--null-value makes {value!r} null, and a null meets only 'is null'"
    marker = next(filter(re.compile(r"\d").search, job.spelling.null_values), None)
    for reading in (*job.keys, *job.per, *job.where) if marker else ():
        if not keys.holds_strings(kind := job.schema.field(reading.column).type):
            yield f"--null-value {marker} is for text, and column {reading.column!r} holds {kind}"


def _on_commas(job: Job) -> Iterator[str]:
    if not (job.spelling.decimal_comma and job.output.format == "csv"):
        return
    kinds = (job.schema.field(name).type for name in job.carried)
    if any(pa.types.is_floating(it) or pa.types.is_decimal(it) for it in kinds):
        yield "--decimal-comma is for reading text; stored numbers are written with a point"
