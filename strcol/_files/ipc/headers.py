"""Open Arrow IPC in either form, and read the headers of its batches without their bodies.

pyarrow does not tell a batch's codec, and decompresses the batch to count its rows. The field
numbers below are those of the format's Message.fbs and File.fbs.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

_FILE_MAGIC = b"ARROW1"
_FOOTER_BATCHES, _FOOTER_TAGS = 3, 4
_MESSAGE_HEADER, _MESSAGE_SIZE, _MESSAGE_TAGS = 2, 3, 4
_BATCH_LENGTH, _BATCH_COMPRESSION = 0, 3
_BLOCK_BYTES = 24


class Batch(NamedTuple):
    rows: int
    size: int
    codec: str | None
    has_metadata: bool


def is_stream(file: pa.NativeFile) -> bool:
    return file.read_at(len(_FILE_MAGIC), 0) != _FILE_MAGIC


def open_reader(file: pa.NativeFile) -> Any:
    file.seek(0)
    return pa.ipc.open_stream(file) if is_stream(file) else pa.ipc.open_file(file)


def batches(file: pa.NativeFile) -> Iterator[Batch]:
    file.seek(0)
    try:
        for message in pa.ipc.MessageReader.open_stream(file) if is_stream(file) else _listed(file):
            if message.type == "record batch":
                yield _batch(_Table(message.metadata.to_pybytes()))
    except (struct.error, EOFError) as error:
        raise pa.ArrowInvalid(f"the header of a batch is damaged ({error})") from error


def footer_tags(file: pa.NativeFile) -> dict[bytes, bytes]:
    return {} if is_stream(file) else _footer(file).tags(_FOOTER_TAGS)


def _footer(file: pa.NativeFile) -> _Table:
    end = file.size() - len(_FILE_MAGIC) - 4
    (size,) = struct.unpack("<i", file.read_at(4, end))
    return _Table(file.read_at(size, end - size))


def _listed(file: pa.NativeFile) -> Iterator[pa.Message]:
    for start in _footer(file).block_starts(_FOOTER_BATCHES):
        file.seek(start)
        yield pa.ipc.read_message(file)


def _batch(message: _Table) -> Batch:
    header = message.child(_MESSAGE_HEADER)
    codec = None
    if header.place(_BATCH_COMPRESSION):
        codec = "zstd" if header.child(_BATCH_COMPRESSION).number(0, "b") else "lz4"
    rows, size = header.number(_BATCH_LENGTH, "q"), message.number(_MESSAGE_SIZE, "q")
    return Batch(rows, size, codec, has_metadata=bool(message.tags(_MESSAGE_TAGS)))


class _Table:
    """A FlatBuffers table, whose fields go by number."""

    def __init__(self, data: bytes, pointer: int = 0) -> None:
        self._data = data
        self._start = pointer + self._read("I", pointer)

    def place(self, field: int) -> int:
        """Where the field lies, or 0 if it is left at its default."""
        directory = self._start - self._read("i", self._start)
        entry = 4 + 2 * field
        offset = self._read("H", directory + entry) if entry < self._read("H", directory) else 0
        return offset and self._start + offset

    def number(self, field: int, code: str) -> int:
        place = self.place(field)
        return place and self._read(code, place)

    def child(self, field: int) -> _Table:
        return _Table(self._data, self.place(field))

    def block_starts(self, field: int) -> list[int]:
        return [self._read("q", place) for place in self._items(field, _BLOCK_BYTES)]

    def tags(self, field: int) -> dict[bytes, bytes]:
        pairs = [_Table(self._data, place) for place in self._items(field, 4)]
        return {pair._string(0): pair._string(1) for pair in pairs}

    def _string(self, field: int) -> bytes:
        span = self._items(field, 1)
        return self._data[span.start : span.stop]

    def _items(self, field: int, size: int) -> range:
        """Where each item of a vector lies."""
        if not (place := self.place(field)):
            return range(0)
        first = place + self._read("I", place) + 4
        return range(first, first + size * self._read("I", first - 4), size)

    def _read(self, code: str, place: int) -> int:
        return struct.unpack_from(f"<{code}", self._data, place)[0]
