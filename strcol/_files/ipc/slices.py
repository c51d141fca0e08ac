"""Slices of a large Arrow batch that do not drag the rest of it along."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from strcol._files import cells, schemas
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take


def cut(whole: pa.Table, rows: int, size: int) -> Iterable[pa.Table]:
    """Slices of at most `rows` rows, and about `size` bytes. They are still to be validated."""
    if 0 < len(whole) <= rows:
        return [whole]
    even = (whole.slice(start, rows) for start in range(0, len(whole), rows))
    return (_with_own_values(piece) for table in even for piece in _halved(table, size))


def weighable(table: pa.Table) -> pa.Table:
    """Views inside a list or a struct are weighed by their buffers. `table` must be valid."""
    columns = [without_unused_bytes(c) if schemas.children(c.type) else c for c in table.columns]
    return pa.Table.from_arrays(columns, schema=table.schema)


def _halved(table: pa.Table, size: int) -> Iterator[pa.Table]:
    """Wide rows may lie together. Only flat columns are safe to weigh before they are validated."""
    weight = sum(it.nbytes for it in table.columns if buffers.is_flat(it.type))
    if weight <= 2 * size or len(table) == 1:
        yield table
    else:
        yield from _halved(table[: len(table) // 2], size)
        yield from _halved(table[len(table) // 2 :], size)


def _with_own_values(table: pa.Table) -> pa.Table:
    """A slice of lists or structs still holds the whole batch's values, and all would be read."""
    columns = [pa.concat_arrays(c.chunks) if _repays_copying(c.type) else c for c in table.columns]
    return pa.Table.from_arrays(columns, schema=table.schema)


def _repays_copying(kind: pa.DataType) -> bool:
    """Numbers need no validation. Unions and runs are not safe to copy before they have had it."""
    inner = list(_inside(kind))
    is_safe = all(
        buffers.is_flat(it) or buffers.is_view(it) or schemas.children(it) for it in inner
    )
    return is_safe and any(buffers.is_string(it) or schemas.children(it) for it in inner)


def _inside(kind: pa.DataType) -> Iterator[pa.DataType]:
    for child in schemas.children(kind):
        yield child.type
        yield from _inside(child.type)


def without_unused_bytes(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A slice of views holds the bytes of all the rows that it was cut from."""
    if not any(map(buffers.is_view, schemas.leaves(column.type))):
        return column
    arrays = (it for chunk in column.chunks for it in schemas.values_in(pa.concat_arrays([chunk])))
    views = [it for it in arrays if buffers.is_view(it.type)]
    used = sum(cells.sizes(buffers.chunked(it)).sum() for it in views)
    held = sum(part.size for it in views for part in it.buffers()[2:] if part)
    return take(column, np.arange(len(column))) if used < held else column
