"""Read the rows of a CSV file: the values that a job looks at, and each line as it was typed."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from strcol._core.strings import Strings
from strcol._files import streams, text
from strcol._files.csv import header, quoting, rows, writing
from strcol._files.csv.rows import Block
from strcol._files.model import LINE, FileJob, JobError, Source
from strcol._interop.arrow import buffers

# The parser asks for many aligned blocks of one size. glibc 2.36 cannot reuse those once they are
# freed, so on a wide file its heap would grow with the input.
_POOL = pa.mimalloc_memory_pool() if "mimalloc" in pa.supported_memory_backends() else None
_IF_JOINED = "if it is several files joined, give each as its own input"


def stream(
    job: FileJob, source: Source, columns: list[str], table_bytes: int, note: Callable[[str], None]
) -> Iterator[pa.Table]:
    threads = streams.busy_threads()
    blocks = rows.blocks(source, min(rows.BLOCK_BYTES, 1 + table_bytes // (4 * threads)))
    return streams.in_threads(functools.partial(_read, job, source, columns, note), blocks)


def count_rows(source: Source) -> int:
    blocks = rows.blocks(source, rows.BLOCK_BYTES)
    return sum(len(_parse(source, block, source.schema.names[:1])) for block in blocks)


def _read(
    job: FileJob, source: Source, columns: list[str], note: Callable[[str], None], block: Block
) -> pa.Table:
    dialect, end = source.dialect, job.output.dialect.line_end
    try:
        buffers.from_bytes([block.data]).cast(pa.large_string())
    except pa.ArrowInvalid:  # Arrow checks three times as fast, and Python says where.
        with rows.decoding(source):
            block.data.decode()
        raise
    if job.as_typed and list(job.columns) != source.schema.names:
        table, lines, typed = _parse_and_pick(job, source, block, columns)
    else:
        table = _parse(source, block, columns)
        lines = typed = _lines(source, block.data, len(table), end)
    if job.as_typed:
        table = table.append_column(LINE, typed)

    def rows_that_are(line: str) -> pa.Array:
        return pc.equal(lines, text.cell_of(line + end, lines.type)[0])

    if any(rows_that_are(line).true_count for line in header.spellings(source)):
        note(f"{source.label} repeats its header, which is kept as a row; {_IF_JOINED}")
    if not dialect.has_header and pc.starts_with(lines, header.MARK).true_count:
        note(f"{source.label} has a byte order mark in a cell, where it is kept; {_IF_JOINED}")
    if _may_hide_rows(source, block.data, len(table)):
        note(
            f"{source.label} has a quoted cell whose lines look like rows; give --no-quotes if "
            "quotes are ordinary characters in this file"
        )
    # A row of bare separators may be a spreadsheet's padding, or a true row of nulls.
    empty = rows_that_are(dialect.delimiter * (len(source.schema) - 1))
    if empty.true_count and not dialect.drop_empty_rows:
        note(f"{source.label} has empty rows, which are kept; --drop-empty-rows drops them")
    return table.filter(pc.invert(empty)) if dialect.drop_empty_rows else table


def _may_hide_rows(source: Source, data: bytes, count: int) -> bool:
    """Dumps are often written with no quoting, and then two stray quotes join the rows between."""
    mark = source.dialect.delimiter.encode()
    if mark not in b"\t|" or not source.dialect.quotes or b'"' not in data:
        return False
    marks, in_a_row, line = data.count(mark), len(source.schema) - 1, rb"[%b][^\r\n]*" % mark
    return marks > in_a_row * count and marks == in_a_row * len(re.findall(line, data))


def _parse(source: Source, block: Block, columns: Sequence[str]) -> pa.Table:
    names = source.schema.names
    # The skipped line keeps pyarrow from taking a cell's first character for a byte order mark.
    data = b"-\n" + block.data
    try:
        return csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=names, skip_rows=1, block_size=len(data) + 1, use_threads=False
            ),
            csv.ParseOptions(
                delimiter=source.dialect.delimiter,
                quote_char='"' if source.dialect.quotes else False,
                newlines_in_values=True,
                # With one column, an empty line is the only way to spell a null.
                ignore_empty_lines=len(names) > 1,
                invalid_row_handler=lambda row: "error" if row.text.strip(" ") else "skip",
            ),
            csv.ConvertOptions(
                include_columns=columns,
                include_missing_columns=True,
                column_types=dict.fromkeys(columns, pa.string()),
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
            memory_pool=_POOL,
        )
    except pa.ArrowInvalid:
        _raise_for_ragged_row(source, block)
        raise


def _lines(source: Source, data: bytes, count: int, end: str) -> pa.Array:
    """The `count` rows of a block, as typed, each ending in `end`."""
    ends = rows.line_ends(data)
    if len(ends) != count:
        ends = rows.row_ends(data, ends, source.dialect)
    parts = [None, pa.py_buffer(np.append(0, ends)), pa.py_buffer(data)]
    lines = pa.Array.from_buffers(pa.large_string(), len(ends), parts)
    if len(lines) != count:
        lines = lines.filter(buffers.from_numpy(~_are_blank(source, lines)))
    if b"\r" in data or end != "\n":
        lines = text.lines_of([pc.ascii_rtrim(lines, "\r\n")], "", end)
    return lines


def _are_blank(source: Source, lines: pa.Array) -> NDArray[np.bool_]:
    """Whether the parser passes over a row: it holds only spaces, and too few or many cells."""
    is_blank = np.diff(buffers.offsets_of(pc.ascii_ltrim(lines, " \r\n"))) == 0
    marks = pc.count_substring(lines.filter(buffers.from_numpy(is_blank)), source.dialect.delimiter)
    is_blank[is_blank] = buffers.values_of(marks, np.int64) + 1 != len(source.schema)
    return is_blank


def _parse_and_pick(
    job: FileJob, source: Source, block: Block, columns: list[str]
) -> tuple[pa.Table, pa.Array, pa.Array]:
    """The values of `columns`, the block's lines, and lines of just the output's columns."""
    end, has_quotes = job.output.dialect.line_end, source.dialect.quotes and b'"' in block.data
    parsed = columns if has_quotes else list(dict.fromkeys([*columns, *job.columns]))
    table = _parse(source, block, parsed)
    lines = _lines(source, block.data, len(table), end)
    if has_quotes:
        cells = _cut_cells(source, lines, end, job.columns)
    else:
        cells = [buffers.contiguous(table[name]) for name in job.columns]
    for name, value in source.partition:
        if name in job.columns:
            cell = writing.spell(text.cell_of(value, pa.large_string()), source.dialect)[0]
            cells[job.columns.index(name)] = pa.repeat(cell, len(table))
    return table.select(columns), lines, text.lines_of(cells, source.dialect.delimiter, end)


def _cut_cells(source: Source, lines: pa.Array, end: str, names: Sequence[str]) -> list[pa.Array]:
    """These columns' cells as they were typed. pyarrow would strip their quotes."""
    offsets, codes, *_ = buffers.own_bytes(lines)
    width = len(source.schema)
    is_inside = quoting.inside(codes.tobytes(), source.dialect)
    marks = np.flatnonzero((codes == ord(source.dialect.delimiter)) & ~is_inside)
    edges = [offsets[:-1] - 1, *marks.reshape(len(lines), width - 1).T, offsets[1:] - len(end)]
    even = buffers.from_numpy(2 * np.arange(len(lines)))

    def cut(number: int) -> pa.Array:
        """Take the even rows of an array whose odd ones are what lies between the cells."""
        bounds = np.append(np.column_stack([edges[number] + 1, edges[number + 1]]), len(codes))
        return buffers.from_strings(Strings(bounds, codes, None, 0, 0), text=True).take(even)

    numbers = map(source.schema.get_field_index, names)
    return [cut(it) if it >= 0 else pa.nulls(len(lines), pa.string()) for it in numbers]


def _raise_for_ragged_row(source: Source, block: Block) -> None:
    """pyarrow counts rows, not lines, so look for the one it refused."""
    for match in rows.row_pattern(source.dialect).finditer(block.data):
        row = match[0].decode()
        cells = rows.split_row(row, source.dialect)
        if row.strip(" \r\n") and len(cells) != len(source.schema):
            model = "header" if source.dialect.has_header else "first row"
            shown = row.rstrip("\r\n")[:60]
            raise JobError(
                f"{rows.place(source, block.start + match.start())}: {len(cells)} cell(s) where "
                f"the {model} has {len(source.schema)}, in {shown!r}; "
                f"{_cure(source, cells, is_first=block.start + match.start() == source.start)}"
            ) from None


def _cure(source: Source, cells: list[str], *, is_first: bool) -> str:
    dialect, width = source.dialect, len(source.schema)
    if_alone = " (for one column, any that the text lacks)" * (width == 1)
    if is_first and dialect.has_header and width > 1 and cells[width:] == [""]:
        mending = f"if every row ends in {dialect.delimiter!r}, add one to the header; else mend it"
    else:
        mending = "mend the row" + " or, if it is a footer, delete it" * (len(cells) < width)
    return (
        f"{mending}, or give --delimiter{if_alone} if {dialect.delimiter!r} is not the separator, "
        "or --skip-rows if the file starts with a title"
    )
