"""Copy rows into their order, a bounded piece at a time."""

import contextlib
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from strcol._files import parquet
from strcol._files.streams import size_of
from strcol._interop.arrow import buffers, dictionaries
from strcol._interop.arrow.take import take, take_columns

_SMALL_DICTIONARY_BYTES = 1 << 14


def joined(tables: list[pa.Table]) -> pa.Table:
    """Join chunks once, not for each piece taken. Empties `tables`, to free a column at a time."""
    schema, columns = tables[0].schema, pa.concat_tables(tables).columns
    tables.clear()
    for number in range(len(columns)):
        columns[number] = _joined(columns[number])
    return pa.Table.from_arrays(columns, schema=schema)


def pieces(
    table: pa.Table,
    positions: pa.Array,
    size: int,
    finish: Callable[[pa.Table], pa.Table] = lambda piece: piece,
) -> Iterator[pa.Table]:
    """The rows at `positions`, in tables of about `size` bytes, each passed through `finish`."""

    def gather(rows: pa.Array) -> pa.Table:
        return finish(pa.Table.from_arrays(take_columns(table.columns, rows), schema=table.schema))

    most = 2 * size + size_of(gather(positions[:0]))  # Every piece has the shared dictionaries.
    step = min(parquet.writing.ROW_GROUP_ROWS, 1 + len(table) * size // (1 + size_of(table)))
    waiting = [positions[start : start + step] for start in range(0, len(positions), step)][::-1]
    while waiting:
        if size_of(piece := gather(rows := waiting.pop())) <= most or len(rows) == 1:
            yield piece
        else:  # Wide rows may sort together.
            waiting += [rows[len(rows) // 2 :], rows[: len(rows) // 2]]
        del piece


def trimmed(table: pa.Table) -> pa.Table:
    """Drop the unused values of large dictionaries, or every piece would carry all of them."""

    def trim(chunk: pa.DictionaryArray) -> pa.DictionaryArray:
        if size_of(chunk.dictionary) <= _SMALL_DICTIONARY_BYTES:
            return chunk
        return dictionaries.of_used_values(chunk.type, chunk.indices, chunk.dictionary, take)

    for number, field in enumerate(table.schema):
        # An ordered dictionary needs every value, to declare the order.
        if pa.types.is_dictionary(field.type) and not field.type.ordered:
            column = pa.chunked_array(map(trim, table.column(number).chunks), field.type)
            table = table.set_column(number, field, column)
    return table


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
