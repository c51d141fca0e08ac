"""Check a request against its files, and turn it into a job."""

from __future__ import annotations

import codecs
import contextlib
import dataclasses
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

import strcol
from strcol._etl import (
    categories,
    csv_header,
    csv_writing,
    destination,
    geo,
    losses,
    pandas_index,
    parquet,
    schemas,
    sources,
    steps,
    syntax,
    text,
    writing,
)
from strcol._etl.job import Condition, Dialect, Job, JobError, Note, SortKey, Source, Spelling
from strcol._etl.request import Request
from strcol._interop.arrow import buffers

Reading = TypeVar("Reading", SortKey, Condition)


@contextlib.contextmanager
def plan(request: Request, *, writes: bool = True) -> Iterator[Job]:
    """Yield the job. Inputs that came through a pipe last as long as the block."""
    dialect = _dialect(request)
    tmp_dir = Path(request.tmp_dir).absolute() if request.tmp_dir else None
    if tmp_dir and not tmp_dir.is_dir():
        raise JobError(f"--tmp-dir {tmp_dir} is not a folder; create it first")
    with contextlib.ExitStack() as cleanup:
        inputs = tuple(
            source
            for argument in request.inputs
            for source in sources.find(argument, dialect, tmp_dir, cleanup)
        )
        sources.note_lost_partitions(inputs)
        inputs = pandas_index.as_columns(parquet.in_one_unit(inputs))
        job = _job(request, inputs, dialect, tmp_dir, writes=writes)
        job = categories.settled(job, writes=writes)
        _rehearse(job, writes=writes)
        losses.settle(job, writes=writes)
        yield job


def _job(
    request: Request,
    inputs: tuple[Source, ...],
    dialect: Dialect,
    tmp_dir: Path | None,
    *,
    writes: bool,
) -> Job:
    first = inputs[0]
    names = schemas.column_names(inputs)
    try:
        keys = [syntax.parse_key(key, names) for key in request.by]
        where = [syntax.parse_condition(test, names) for test in request.where]
        columns = syntax.parse_columns(request.columns, names)
    except syntax.MissingColumnError as error:
        advice = first.format == "csv" and csv_header.advice_on_missing(first, error.name)
        raise JobError(f"{first.label}: {error}" + (f"; {advice}" if advice else "")) from None
    names_a_column = keys or where or request.columns
    if first.format == "csv" and not names_a_column and csv_header.looks_like_title(first):
        message = f"{first.label} may have a title above its header; --skip-rows drops one"
        warnings.warn(message, Note, stacklevel=1)
    output = destination.choose(request, inputs, dialect.delimiter)
    if not writes:
        columns = tuple(dict.fromkeys(key.column for key in keys))
    elif not columns:
        left_out = pandas_index.nameless(inputs) if output.format == "csv" else ()
        columns = tuple(name for name in names if name not in left_out)
    needed = {*columns, *(key.column for key in keys), *(test.column for test in where)}
    schema = schemas.common(
        inputs, needed, set(columns if writes and output.format != "csv" else ())
    )
    keys, where = [_fit(key, schema) for key in keys], [_fit(test, schema) for test in where]
    as_typed = all(
        source.format == output.format == "csv"
        and source.dialect.delimiter == output.dialect.delimiter
        and not source.partition
        for source in inputs
    )
    schema = pandas_index.merged(inputs, schema, columns)
    return Job(
        inputs,
        output,
        geo.merged(inputs, schema, columns if writes else ()),
        columns,
        _deciding(keys),
        tuple(where),
        limit=request.limit,
        unique=request.unique,
        as_typed=as_typed and writes,
        spelling=_spelling(request),
        engine=request.engine,
        device=request.device,
        memory_limit=request.memory_limit,
        tmp_dir=tmp_dir,
        scheduler=request.scheduler,
    )


def _deciding(keys: Sequence[SortKey]) -> tuple[SortKey, ...]:
    """A key that reads a column as an earlier one does sees only ties, in either direction."""
    first: dict[tuple[str, bool, str], SortKey] = {}
    for key in keys:
        first.setdefault((key.column, key.numeric, key.collation), key)
    return tuple(first.values())


def _rehearse(job: Job, *, writes: bool) -> None:
    """Run the job on no rows, so that a bad type or engine is refused before a long read."""
    table = steps.with_keys(job, steps.matching(job, pa.Table.from_batches([], job.schema)))
    for name in job.by:
        strcol.explain(table, name, **job.route)
    if not job.keys:
        strcol.take(table, np.empty(0, np.int64), **job.route)
    if writes and job.output.format == "csv" and not job.as_typed:
        csv_writing.check_schema(writing.output_schema(job))


def _dialect(request: Request) -> Dialect:
    delimiter = {"tab": "\t", r"\t": "\t"}.get(request.delimiter or "", request.delimiter)
    if delimiter is not None and not (
        len(delimiter) == 1 and delimiter.isascii() and delimiter not in '"\r\n'
    ):
        raise JobError(f"--delimiter takes one ASCII character, or 'tab', not {delimiter!r}")
    try:
        "".encode(request.encoding)
    except LookupError:
        raise JobError(
            f"--encoding {request.encoding!r} is unknown; try utf-8, utf-16, cp1252 or latin-1"
        ) from None
    return Dialect(
        delimiter or "",
        quotes=not request.no_quotes,
        encoding=codecs.lookup(request.encoding).name,
        skip_rows=request.skip_rows,
        drop_empty_rows=request.drop_empty_rows,
    )


def _spelling(request: Request) -> Spelling:
    point, mark = "," if request.decimal_comma else ".", request.thousands
    if mark is not None and (len(mark) != 1 or mark.isalnum() or mark in f"+-{point}"):
        raise JobError(
            f"--thousands takes one mark, other than the decimal {point!r}, not {mark!r}; "
            "for numbers like 1.234,5 give --decimal-comma too"
        )
    return Spelling(request.decimal_comma, mark, tuple(request.null_value))


def _fit(reading: Reading, schema: pa.Schema) -> Reading:
    """Check that a modifier suits its column. Numbers that are stored as such need no `:num`."""
    kind = text.plain(pa.chunked_array([], schema.field(reading.column).type)).type
    if buffers.has_offsets(kind):
        return reading
    is_prefix = isinstance(reading, Condition) and reading.operator == "^="
    if (reading.collation != "bytes" or is_prefix) and not pa.types.is_null(kind):
        raise JobError(
            f"column {reading.column!r} holds {kind}, but :casefold, :natural and ^= are for text"
        )
    return dataclasses.replace(reading, numeric=False, collation="bytes")
