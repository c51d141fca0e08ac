"""Read Arrow IPC in either form."""

import contextlib
import ctypes
import mmap
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from strcol._files import cells, schemas
from strcol._files.ipc import headers
from strcol._files.model import Loss, Source
from strcol._interop.arrow import buffers

_RESIDENT_BYTES = 4 << 20


class _Mapped:
    """A file that is read where it lies, so that even one huge batch comes a slice at a time."""

    def __init__(self, path: Path) -> None:
        if not path.stat().st_size:
            raise pa.ArrowInvalid("it is empty")
        # Python's own map would keep the file open for as long as any of its rows are held.
        with pa.memory_map(os.fsencode(path)) as file:
            self._pages = file.read_buffer()
        self.file = pa.BufferReader(self._pages)
        self._resident = 0

    def passed(self, size: int) -> None:
        """Pages that were read count as this process's memory until it gives them back."""
        self._resident += size
        if self._resident > _RESIDENT_BYTES and hasattr(mmap, "MADV_DONTNEED"):
            span = ctypes.c_void_p(self._pages.address), ctypes.c_size_t(self._pages.size)
            ctypes.CDLL(None).madvise(*span, mmap.MADV_DONTNEED)
            self._resident = 0


def is_arrow(path: Path) -> bool:
    """Streams written before Arrow 0.15 have no magic bytes, so only opening one tells."""
    with contextlib.suppress(pa.ArrowException, OSError):
        headers.open_reader(_Mapped(path).file)
        return True
    return False


def describe(path: Path, label: str) -> Source:
    mapped, batches = _Mapped(path), []
    stored = headers.open_reader(mapped.file).schema
    for batch in headers.batches(mapped.file):
        batches.append(batch)
        mapped.passed(batch.size)
    tags = headers.footer_tags(mapped.file) | (stored.metadata or {})
    losses = []
    if any(batch.has_metadata for batch in batches):
        losses.append(Loss("the metadata of single Arrow batches is not kept"))
    schema, repeated = schemas.numbered(stored.with_metadata(tags) if tags else stored)
    return Source(
        path,
        label,
        "arrow",
        schema,
        batches[0].codec if batches else None,
        rows=sum(batch.rows for batch in batches),
        group_rows=tuple(batch.rows for batch in batches),
        repeated=repeated,
        is_stream=headers.is_stream(mapped.file),
        losses=tuple(losses),
    )


def stream(source: Source, table_bytes: int) -> Iterator[pa.Table]:
    mapped, before, names = _Mapped(source.path), None, source.schema.names
    for batch in _batches(source, mapped.file):
        batch.validate()
        whole = pa.Table.from_batches([batch])
        listed = sum(it.get_total_buffer_size() for it in cells.dictionaries_in(whole))
        size = max(1, batch.get_total_buffer_size() - listed)
        rows = max(1, len(batch) * table_bytes // size)
        for table in _slices(whole, rows, table_bytes):
            _validate(table, before)
            before = table
            yield table.rename_columns(names) if source.repeated else table.select(names)
            mapped.passed(min(size, table_bytes))


def _slices(whole: pa.Table, rows: int, size: int) -> Iterable[pa.Table]:
    if 0 < len(whole) <= rows:
        return [whole]
    even = (whole.slice(start, rows) for start in range(0, len(whole), rows))
    return (_with_own_values(piece) for table in even for piece in _halved(table, size))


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
    columns = [
        pa.concat_arrays(it.chunks) if _repays_copying(it.type) else it for it in table.columns
    ]
    return pa.Table.from_arrays(columns, schema=table.schema)


def _repays_copying(kind: pa.DataType) -> bool:
    """Numbers need no validation. Unions and runs are not safe to copy before they have had it."""
    inner = list(_inside(kind))
    is_safe = all(buffers.is_flat(it) or schemas.children(it) for it in inner)
    return is_safe and any(buffers.has_offsets(it) or schemas.children(it) for it in inner)


def _inside(kind: pa.DataType) -> Iterator[pa.DataType]:
    for child in schemas.children(kind):
        yield child.type
        yield from _inside(child.type)


def _validate(table: pa.Table, before: pa.Table | None) -> None:
    """IPC buffers are used as they lie, so damaged offsets would send reads astray."""
    checked = cells.dictionary_addresses(before)
    for array in (column.chunk(0) for column in table.columns):
        if isinstance(array, pa.DictionaryArray) and buffers.address(array.dictionary) in checked:
            # Only its codes are new.
            array = pa.DictionaryArray.from_arrays(
                array.indices, pa.nulls(len(array.dictionary)), safe=False
            )
        array.validate(full=True)


def _batches(source: Source, file: pa.NativeFile) -> Iterator[pa.RecordBatch]:
    reader = headers.open_reader(file)
    if not source.is_stream:
        yield from map(reader.get_batch, source.groups)
        return
    yield from reader
    if file.tell() < file.size():
        raise pa.ArrowInvalid(
            "more data follows the end of its Arrow stream; give each stream as its own input"
        )
