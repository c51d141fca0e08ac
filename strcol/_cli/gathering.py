"""Copy rows into their order, a bounded piece at a time."""

import contextlib
import functools
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from strcol._cli.job import Job
from strcol._files import parquet
from strcol._files.cells import size_of, stored_bytes
from strcol._files.model import LINE
from strcol._interop.arrow import buffers, dictionaries, views
from strcol._interop.arrow.take import take, take_columns

# A merge, or a shuffle between workers, holds a copy of the dictionaries for each of its sources.
_ROOM_IN_DICTIONARIES = 32
_SMALL_DICTIONARY_BYTES = 1 << 14


def joined(tables: list[pa.Table]) -> pa.Table:
    """Join chunks once, not for each piece taken. Empties `tables`, to free a column at a time."""
    schema, columns = tables[0].schema, pa.concat_tables(tables).columns
    tables.clear()
    for number, name in enumerate(schema.names):
        if not (name == LINE and _suits_views(columns[number])):
            columns[number] = _joined(columns[number])
    return pa.Table.from_arrays(columns, schema=schema)


def pieces(
    table: pa.Table,
    positions: pa.Array,
    size: int,
    finish: Callable[[pa.Table], pa.Table] = lambda piece: piece,
) -> Iterator[pa.Table]:
    """The rows at `positions`, in tables of about `size` bytes, each passed through `finish`."""
    take_rows = _taker(table)

    def gather(rows: pa.Array) -> pa.Table:
        return finish(pa.Table.from_arrays(take_rows(rows), schema=table.schema))

    most = 2 * size + size_of(gather(positions[:0]), table)  # what even no rows would carry
    step = min(parquet.writing.ROW_GROUP_ROWS, 1 + len(table) * size // (1 + size_of(table, table)))
    waiting = [positions[start : start + step] for start in range(0, len(positions), step)][::-1]
    while waiting:
        if size_of(piece := gather(rows := waiting.pop()), table) <= most or len(rows) == 1:
            yield piece
        else:  # Wide rows may sort together.
            waiting += [rows[len(rows) // 2 :], rows[: len(rows) // 2]]
        del piece


def trimming(
    job: Job, table: pa.Table, room: int, note: Callable[[str], None]
) -> Callable[[pa.Table], pa.Table]:
    """For pieces of `table`: drop unused categories, if there is no `room` for each to list all."""
    coded = [it for it in table.schema if pa.types.is_dictionary(it.type) and not it.type.ordered]
    most = max(_SMALL_DICTIONARY_BYTES, room // _ROOM_IN_DICTIONARIES // max(1, len(coded)))
    heavy = [
        field
        for field in coded
        if any(stored_bytes(chunk.dictionary) > most for chunk in table[field.name].chunks)
    ]
    for name in (field.name for field in heavy):
        if job.output.format != "csv" and name in job.columns and name not in job.categories:
            note(
                f"column {name!r} has too many categories for the memory allowed, so it keeps only "
                "those in use, listed in another order; write .arrow, or allow more memory"
            )

    def trim(piece: pa.Table) -> pa.Table:
        for field in heavy:
            number, kind = piece.schema.get_field_index(field.name), field.type
            parts = ((chunk.indices, chunk.dictionary) for chunk in piece.column(number).chunks)
            chunks = [dictionaries.of_used_values(kind, *each, take) for each in parts]
            piece = piece.set_column(number, field, pa.chunked_array(chunks, kind))
        return piece

    return trim


def _taker(table: pa.Table) -> Callable[[pa.Array], list[pa.ChunkedArray]]:
    if not (LINE in table.schema.names and _suits_views(table[LINE])):
        return functools.partial(take_columns, table.columns)
    place, lines = table.schema.get_field_index(LINE), views.of(table[LINE])
    others = table.remove_column(place).columns

    def take_rows(rows: pa.Array) -> list[pa.ChunkedArray]:
        taken = take_columns(others, rows)
        taken.insert(place, buffers.chunked(views.take(lines, rows, table[LINE].type)))
        return taken

    return take_rows


def _suits_views(lines: pa.ChunkedArray) -> bool:
    """The lines of a CSV file are most of a job's memory. Views reach them with no joined copy."""
    return lines.num_chunks > 1 and not buffers.has_short_chunks(lines) and views.fit(lines)


def _joined(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column that is too large for its offsets or its codes stays as it is."""
    if column.num_chunks > 1:
        with contextlib.suppress(OverflowError, pa.ArrowInvalid):
            if pa.types.is_dictionary(column.type):
                return buffers.chunked(dictionaries.join(column, take))
            if buffers.is_flat(column.type):
                return buffers.chunked(buffers.join(column))
            return take(column, np.arange(len(column)))
    return column
