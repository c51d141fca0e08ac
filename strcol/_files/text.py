"""Small operations on columns of text."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from strcol._core.threads import parallel_map
from strcol._interop.arrow import buffers
from strcol._interop.arrow.keys import plain

_SLICE_ROWS = 1 << 16
_CHARACTERS = r"^[\x{0}-\x{D7FF}\x{E000}-\x{10FFFF}]*$"


def array_of(values: Sequence[str], kind: pa.DataType | None = None) -> pa.Array:
    """Like `pa.array`, which imports pandas, and that takes longer than most jobs."""
    encoded = [value.encode(errors="surrogateescape") for value in values]
    return buffers.from_bytes(encoded).cast(kind or pa.string())


@functools.lru_cache(16)  # Each of many small files asks for the same few.
def cell_of(value: str | None, kind: pa.DataType) -> pa.Array:
    """An array of one value, which may be null."""
    return pa.nulls(1, kind) if value is None else array_of([value], kind)


def null_where(mask: Any, values: Any) -> Any:
    """Beside a scalar, pyarrow 19's `if_else` garbles a slice of strings."""
    return pc.if_else(mask, pa.nulls(len(values), values.type), values)


def null_among(words: Sequence[str], values: Any) -> Any:
    return null_where(pc.is_in(values, array_of(words, values.type)), values)


def parsable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """`plain`, and as text, which the parsers of numbers and dates need."""
    if buffers.is_text((column := plain(column)).type):
        return column
    cells = column.cast(options=pc.CastOptions(pa.large_string(), allow_invalid_utf8=True))
    if not buffers.has_offsets(column.type):
        return cells
    # Such a cell is no number or date, but `is null` can still answer for it.
    stand_in = pa.repeat(cell_of("(bytes that are not UTF-8)", cells.type)[0], len(cells))
    return pc.if_else(pc.match_substring_regex(cells, _CHARACTERS), cells, stand_in)


def in_slices(convert: Callable[[pa.Array], pa.Array], column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Slices keep the many temporary arrays small, and give every core some work."""
    starts = range(0, len(column) or 1, _SLICE_ROWS)
    slices = [buffers.contiguous(column.slice(start, _SLICE_ROWS)) for start in starts]
    return pa.chunked_array(parallel_map(convert, slices, pa.cpu_count()))


def lines_of(cells: Sequence[pa.Array], delimiter: str, line_end: str) -> pa.Array:
    """Join columns of CSV cells into rows. A null is an empty cell."""
    separator, end, nothing = array_of([delimiter, line_end, ""], pa.large_string())
    *others, last = (column.cast(pa.large_string()) for column in cells)
    last = pc.binary_join_element_wise(last, end, nothing, null_handling="replace")
    return pc.binary_join_element_wise(*others, last, separator, null_handling="replace")


def quote(values: Any) -> Any:
    mark, nothing = array_of(['"', ""], values.type)
    return pc.binary_join_element_wise(mark, pc.replace_substring(values, '"', '""'), mark, nothing)
