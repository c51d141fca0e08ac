"""Cut a CSV file into blocks of whole rows, with sound quoting, for pyarrow to parse.

Left to cut blocks itself, pyarrow drops the LF of a quoted CRLF that straddles two of them, and
lets a quote that is never closed swallow the rows after it. It does both in silence.
"""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._files.csv import quoting
from strcol._files.model import Dialect, JobError, Source

MAX_ROW_CHARACTERS = 1 << 25
BLOCK_BYTES = 1 << 22
_SHOWN_BYTES = 40
_CR, _LF = b"\r\n"

Places = NDArray[np.intp]


class Block(NamedTuple):
    data: bytes
    start: int


@contextlib.contextmanager
def open_as_utf8(source: Source) -> Iterator[pa.NativeFile]:
    encoding = source.dialect.encoding
    with decoding(source), pa.input_stream(source.path, compression=source.compression) as file:
        yield file if encoding == "utf-8" else pa.transcoding_input_stream(file, encoding, "utf-8")


@contextlib.contextmanager
def decoding(source: Source) -> Iterator[None]:
    """Show the place: one damaged cell needs another cure than a wrong encoding does."""
    try:
        yield
    except UnicodeError as error:
        encoding, where = source.dialect.encoding, ""
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start][-_SHOWN_BYTES:].decode(encoding, "ignore")
            where = f", at the byte {error.object[error.start]:#04x} after {before!r}"
        raise JobError(
            f"{source.label} is not {encoding} text{where}; name the encoding that all the inputs "
            "have, as in --encoding cp1252 or --encoding utf-16, or mend that cell if the rest "
            "is sound"
        ) from None


def blocks(source: Source, size: int) -> Iterator[Block]:
    """Yield the rows from `source.start` on, about `size` bytes at a time."""
    with open_as_utf8(source) as file:
        (file.seek if file.seekable() else file.read)(source.start)
        pending, start, room, at_end = b"", source.start, MAX_ROW_CHARACTERS + 2, False
        while not at_end:
            # Doubling keeps the work on one long row linear.
            wanted = min(max(size, len(pending)), room)
            more = file.read(min(wanted, source.stop - file.tell()) if source.stop else wanted)
            pending, at_end = pending + more, not more
            if at_end and pending and pending[-1] not in b"\r\n":
                pending += b"\n"
            # A last CR may be half of a CRLF.
            stop = len(pending) - (not at_end and pending.endswith(b"\r"))
            cut = _end_of_rows(pending, stop, source.dialect)
            whole, pending = Block(pending[:cut], start), pending[cut:]
            start += cut
            room = _room_in_unfinished_row(source, Block(pending, start), at_end=at_end)
            if cut:
                yield whole


def place(source: Source, position: int) -> str:
    """Name the line that holds a byte. Lines are counted only when something is wrong."""
    feeds = returns = 0
    with open_as_utf8(source) as file:
        while data := file.read(min(position, BLOCK_BYTES)):
            position -= len(data)
            feeds, returns = feeds + data.count(b"\n"), returns + data.count(b"\r")
    return f"{source.label}, line {1 + (feeds or returns)}"


def line_ends(data: bytes) -> Places:
    """Where each line stops, after its CR, LF or CRLF."""
    codes = np.frombuffer(data, np.uint8)
    is_last = codes == _LF
    if b"\r" in data:
        is_last |= (codes == _CR) & ~np.append(is_last[1:], False)
    return np.flatnonzero(is_last) + 1


def row_ends(data: bytes, lines: Places, dialect: Dialect) -> Places:
    """Those of a block's `line_ends` that are not inside a cell."""
    return lines[~quoting.inside(data, dialect)[lines - 1]] if dialect.quotes else lines


def row_pattern(dialect: Dialect) -> re.Pattern[bytes]:
    """Matches one row and its line end."""
    return re.compile(_cells(dialect) + rb"(?:\r\n?|\n)")


def split_row(row: str, dialect: Dialect) -> list[str]:
    """The cells of one row, as typed."""
    delimiter = re.escape(dialect.delimiter)
    quoted = r'"(?:[^"]|"")*+"|' if dialect.quotes else ""
    cell = rf"({quoted}[^{delimiter}]*){delimiter}"
    return re.findall(cell, row.rstrip("\r\n") + dialect.delimiter)


def _cells(dialect: Dialect) -> bytes:
    """A pattern for a row's cells."""
    if not dialect.quotes:
        return rb"[^\r\n]*+"
    quotes = rf'{quoting.quoted_cell(dialect)}|(?<={quoting.ordinary(dialect)})"'
    return rf'[^"\r\n]*+(?:(?:{quotes})[^"\r\n]*+)*+'.encode()


def _end_of_rows(data: bytes, stop: int, dialect: Dialect) -> int:
    end = max(data.rfind(b"\n", 0, stop), data.rfind(b"\r", 0, stop)) + 1
    if not (dialect.quotes and end and b'"' in data):
        return end
    if (inside := quoting.inside_if_plain(data, end, dialect)) is None:
        return _match_end(rb'(?:[^"]*[\r\n]|%b)*+' % row_pattern(dialect).pattern, data, 0, stop)
    if not inside[-1]:
        return end
    lines = line_ends(data[:end])
    return int(lines[~inside[lines - 1]].max(initial=0))


def _match_end(pattern: bytes, data: bytes, start: int, stop: int) -> int:
    match = re.compile(pattern).match(data, start, stop)
    return match.end() if match else start


def _room_in_unfinished_row(source: Source, row: Block, *, at_end: bool) -> int:
    """How many characters the row may still gain. Raises unless it can still become a row."""
    data = row.data
    stuck = _match_end(_cells(source.dialect), data, 0, len(data))
    if data.startswith(b'"', stuck):
        end = _match_end(rb'"(?:[^"]++|"")*+"', data, stuck, len(data))
        is_closed = end > stuck
        if data.endswith(b'\\"', stuck, end):
            raise JobError(
                f"{place(source, row.start + stuck)}: a quote inside a cell seems to be written "
                'as \\", but CSV needs ""; export the file again with its quotes doubled'
            )
        if is_closed or at_end:
            fault = "quoted cell goes on after its closing quote"
            raise JobError(
                f"{place(source, row.start + stuck)}: a "
                f"{fault if is_closed else 'quote is never closed'}; mend the row, check "
                "--delimiter, or give --no-quotes if quotes are ordinary characters in this file"
            )
    room = MAX_ROW_CHARACTERS + 2 - len(data.decode(errors="replace"))
    if room <= 0:
        raise JobError(
            f"{place(source, row.start)}: the row passes the limit of {MAX_ROW_CHARACTERS:,} "
            "characters; look for a quote that is never closed, or keep such values in Parquet"
        )
    return room
