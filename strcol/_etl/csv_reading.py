"""Read CSV rows as text, without loss: nothing is inferred, and `""` is not null."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from strcol._etl import csv_rows, text
from strcol._etl.csv_rows import Block
from strcol._etl.job import JobError, Note, Source


def stream(source: Source, size: int, *, as_typed: bool) -> Iterator[pa.Table]:
    """Yield the rows under the header. Cells that are read `as_typed` keep their quotes."""
    dialect = source.dialect
    size = min(size, csv_rows.BLOCK_CHARACTERS)
    with csv_rows.open_text(
        source.path, source.label, source.compression, dialect.encoding
    ) as file:
        for block in _below_header(source, csv_rows.blocks(file, source.label, dialect, size)):
            table = _parse(source, block, keep_quotes=as_typed and dialect.quotes)
            _note_repeated_header(source, table, as_typed=as_typed)
            yield _handle_empty_rows(source, table)


def _below_header(source: Source, blocks: Iterator[Block]) -> Iterator[Block]:
    for block in blocks:
        header = csv_rows.row_pattern(source.dialect).match(block.text)
        end = header.end() if header else 0
        if end < len(block.text):
            yield Block(block.text[end:], block.line_at(end))
        break
    yield from blocks


def _parse(source: Source, block: Block, *, keep_quotes: bool) -> pa.Table:
    # pyarrow strips quotes. Tripled, each leaves one behind: """a""" parses to "a".
    keep_quotes = keep_quotes and '"' in block.text
    data = block.text.encode()
    data = data.replace(b'"', b'"""') if keep_quotes else data
    names = source.schema.names
    try:
        table = csv.read_csv(
            # The skipped line keeps pyarrow from taking a cell's first character for a BOM.
            pa.BufferReader(b"-\n" + data),
            csv.ReadOptions(
                column_names=names, skip_rows=1, block_size=len(data) + 3, use_threads=False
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
                column_types=source.schema,
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        _raise_for_ragged_row(source, block)
        raise
    if not keep_quotes:
        return table
    return pa.table([_untriple(column.combine_chunks()) for column in table.columns], table.schema)


def _untriple(cells: pa.Array) -> pa.Array:
    """Restore quotes inside cells. Those around a cell came through the parser as typed."""
    quoted = pc.starts_with(cells, '"')
    if np.count_nonzero(text.bytes_of(cells) == ord('"')) == 2 * quoted.true_count:
        return cells
    requoted = text.quote(text.unquote(cells, escaped_quote='"""'))
    return pc.if_else(quoted, requoted, pc.replace_substring(cells, '"""', '"'))


def _raise_for_ragged_row(source: Source, block: Block) -> None:
    """pyarrow counts rows, not lines, so look for the one it refused."""
    for row in csv_rows.row_pattern(source.dialect).finditer(block.text):
        cells = csv_rows.split_row(row[0], source.dialect)
        if row[0].strip(" \r\n") and len(cells) != len(source.schema):
            raise JobError(
                f"{source.label}, line {block.line_at(row.start())}: {len(cells)} cell(s) where "
                f"the header has {len(source.schema)}, in {row[0].rstrip()[:60]!r}; mend the row, "
                f"or give --delimiter if {source.dialect.delimiter!r} is not the separator, "
                "or --skip-rows if a title stands above the header"
            ) from None


def _note_repeated_header(source: Source, table: pa.Table, *, as_typed: bool) -> None:
    """Files joined with `cat` bring their headers along."""
    names = source.header if as_typed else source.schema.names
    # The last column comes first, as it is free of a byte order mark and settles most blocks.
    for number in reversed(range(len(names))):
        spellings = [names[number], csv_rows.BYTE_ORDER_MARK + names[number]]
        repeats = pc.is_in(table.column(number), text.array_of(spellings))
        if not pc.any(repeats).as_py():
            return
        table = table.filter(repeats)
    if len(names) > 1:
        message = f"{source.label} repeats its header, which is kept as a row; if it is several "
        warnings.warn(message + "files joined, give each as its own input", Note, stacklevel=1)


def _handle_empty_rows(source: Source, table: pa.Table) -> pa.Table:
    """A row of bare separators may be a spreadsheet's padding, or a true row of nulls."""
    if not all(column.null_count for column in table.columns):
        return table
    filled = functools.reduce(pc.or_, [column.is_valid() for column in table.columns])
    if source.dialect.drop_empty_rows:
        return table.filter(filled)
    if not pc.all(filled).as_py():
        message = f"{source.label} has empty rows, which are kept; --drop-empty-rows drops them"
        warnings.warn(message, Note, stacklevel=1)
    return table
