"""Check a request against its files, and turn it into a job."""

import codecs
import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

import strcol
from strcol._cli import bad_cells, destination, idle, literals, memory, pruning, steps, syntax
from strcol._cli.job import RANGES, Job, SortKey, Spelling
from strcol._cli.modifiers import check_bytes, fit
from strcol._cli.request import Request
from strcol._files import (
    categories,
    csv,
    decimals,
    empty_columns,
    losses,
    parquet,
    partitions,
    sources,
    unifying,
    writing,
)
from strcol._files.metadata import geo, pandas_index
from strcol._files.model import LINE, Dialect, JobError, Source, note


@contextlib.contextmanager
def plan(request: Request, *, sorts: bool = True, writes: bool = True) -> Iterator[Job]:
    """Yield the job. Inputs that came through a pipe last as long as the block."""
    _check_options(request, sorts=sorts)
    dialect = _dialect(request)
    tmp_dir = Path(request.tmp_dir).absolute() if request.tmp_dir else None
    if tmp_dir and not tmp_dir.is_dir():
        raise JobError(f"--tmp-dir {tmp_dir} is not a folder; create it first")
    stamps = destination.stamps(request)
    with contextlib.ExitStack() as cleanup:
        found = list(sources.find(request.inputs, dialect, tmp_dir, cleanup))
        csv.header.check_empty(found)
        sources.note_repeats(found)
        partitions.note_lost(found)
        _check_commas(request, found)
        job = _job(request, found, dialect, sorts=sorts, writes=writes)
        if writes:
            memory.check_room_to_sort(job)
        compared = {test.column for test in job.where if test.operator in RANGES}
        compared |= {key.column for key in job.keys if sorts and not key.manner}
        output = dataclasses.replace(job.output, stamps=stamps)
        job = dataclasses.replace(job, tmp_dir=tmp_dir, output=output)
        regroups = job.memory_limit is not None or job.scheduler is not None
        job = categories.settled(job, compared, writes=writes, regroups=regroups)
        check_bytes(job)
        idle.note_options(job, dialect, writes=writes)
        _rehearse(job, writes=writes)
        losses.settle(job, writes=writes)
        memory.note_if_too_wide(job)
        with bad_cells.placing(job := pruning.pruned(job)):
            yield job
    destination.note_if_among_inputs(request, found, job.output)
    destination.note_if_lines_are_gone(request, found, job.output)


def _check_options(request: Request, *, sorts: bool) -> None:
    if sorts and not request.by:
        raise JobError("name a key to sort by, as in --by name (see --help)")
    if not sorts and request.by and not request.unique:
        raise JobError("select uses --by only with --unique; to order the rows, use strcol sort")
    stray = [it for it in request.inputs[1:] if it.isidentifier() and not Path(it).exists()]
    if stray and (request.by or request.columns):
        raise JobError(
            f"{stray[0]}: no such file or folder; if it is a column, repeat the option, as in "
            "--by a --by b"
        )
    if request.per and request.limit is None:
        raise JobError("--per needs --limit, the number of rows to keep from each group")
    if request.check and (request.output or request.limit is not None):
        raise JobError("--check reads every row and writes none; leave out -o and --limit")
    if request.scheduler is not None and request.memory_limit is not None:
        raise JobError(
            "--memory-limit is for a sort in this process, and the workers of --scheduler have "
            "their own limits; give only one"
        )


def _check_commas(request: Request, found: list[Source]) -> None:
    """With no header to show it, one column of numbers with commas looks like several."""
    is_unsaid = _spelling(request).has_commas and request.no_header and not request.delimiter
    if is_unsaid and (source := next(filter(csv.header.may_be_one_number, found), None)):
        raise JobError(
            f"the commas in {source.label} could be in numbers or between cells; give "
            "--delimiter ',' if they separate, or --delimiter ';' for one column"
        )


def _job(
    request: Request, found: list[Source], dialect: Dialect, *, sorts: bool, writes: bool
) -> Job:
    held = [source for source in found if not source.is_blank] or found
    inputs = parquet.reading.in_one_unit(tuple(held))
    inputs = pandas_index.as_columns(inputs, fill_missing=request.fill_missing)
    first, spelling = inputs[0], _spelling(request)
    names = unifying.column_names(inputs, fill_missing=request.fill_missing)
    try:
        keys, per = ([syntax.parse_key(k, names) for k in it] for it in (request.by, request.per))
        where = [syntax.parse_condition(test, names, spelling) for test in request.where]
        columns = syntax.parse_columns(request.columns, names)
    except syntax.MissingColumnError as error:
        if first.is_blank and (wider := csv.header.widened(first, error.name)):
            return _job(request, [wider], dialect, sorts=sorts, writes=writes)
        advice = (
            partitions.advice_on_missing(first, error.name)
            or pandas_index.advice_on_missing(inputs, error.name)
            or (first.format == "csv" and csv.header.advice_on_missing(first, error.name))
        )
        raise JobError(f"{first.label}: {error}" + (f"; {advice}" if advice else "")) from None
    output = destination.choose(request, found, first, dialect.delimiter)
    if not writes:
        columns = tuple(dict.fromkeys(key.column for key in keys))
    elif not columns:
        left_out = pandas_index.nameless(inputs) if output.format == "csv" else ()
        columns = tuple(name for name in names if name not in left_out)
    if request.unique and not keys:
        keys = list(map(SortKey, columns if request.columns else _whole_row(inputs, columns)))
    as_typed = writes and all(csv.writing.can_copy_cells(it, output, columns) for it in inputs)
    needed = {*(() if as_typed else columns), *(each.column for each in (*keys, *per, *where))}
    if request.fill_missing:
        unifying.check_fillable(inputs, {*needed, *columns})
        deciding = (*(keys if request.by else ()), *per, *(it for it in where if it.values))
        unifying.note_if_renamed(inputs, [it.column for it in deciding])
    typed = set(columns if writes and output.format != "csv" else ())
    inputs = empty_columns.set_aside(inputs, unifying.at_odds(inputs, needed, typed))
    schema = decimals.narrowed(inputs, unifying.common(inputs, needed, typed))
    schema = pandas_index.merged(inputs, schema, names, columns)
    schema = geo.merged(inputs, schema, columns if writes else ())
    limit = request.memory_limit
    job = Job(
        inputs=inputs,
        output=output,
        schema=schema.append(pa.field(LINE, pa.large_string())) if as_typed else schema,
        columns=columns,
        picks_columns=bool(request.columns),
        as_typed=as_typed,
        sorts=sorts,
        keys=tuple(fit(key, schema) for key in keys),
        where=tuple(literals.as_stored(fit(it, schema), schema.field(it.column)) for it in where),
        unique=request.unique,
        limit=request.limit,
        per=tuple(fit(key, schema) for key in per),
        spelling=spelling,
        engine=request.engine,
        device=request.device,
        memory_limit=None if limit is None else memory.parse_limit(limit),
        scheduler=request.scheduler,
    )
    stored = itertools.takewhile(lambda key: sorts and not job.derives(key), job.deciding.values())
    sorted_by = tuple((key.column, key.descending, key.nulls_last) for key in stored)
    return dataclasses.replace(job, sorted_by=sorted_by)


def _whole_row(inputs: Sequence[Source], columns: Sequence[str]) -> Sequence[str]:
    """What `--unique` compares if no column is named."""
    for name in pandas_index.stored_positions(inputs, columns):
        note(f"--unique compares pandas' row labels ({name}) too; to ignore them, give --by")
    labels = pandas_index.nameless(inputs)
    return [name for name in columns if name not in labels] or columns


def _rehearse(job: Job, *, writes: bool) -> None:
    """Run the job on no rows, so that a bad type or engine is refused before a long read."""
    table = steps.with_keys(job, steps.matching(job, pa.Table.from_batches([], job.schema)))
    try:
        for key in job.keys + job.per:
            strcol.explain(
                pa.table([table[job.name_of(key)]], [key.column]), key.column, **job.route
            )
    except TypeError as error:
        way_out = "" if job.sorts else ", or name the columns to compare with --by"
        raise JobError(f"{error}{way_out}") from None
    if not job.keys:
        strcol.take(table, np.empty(0, np.int64), **job.route)
    if writes and job.output.format == "csv":
        csv.writing.check_schema(writing.output_schema(job))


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
        encoding=codecs.lookup(request.encoding).name.removesuffix("-sig"),
        has_header=not request.no_header,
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
