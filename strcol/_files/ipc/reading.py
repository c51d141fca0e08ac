"""Read Arrow IPC in either form."""

import contextlib
import ctypes
import mmap
import os
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from strcol._files import cells, schemas
from strcol._files.ipc import headers, slices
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
        for table in slices.cut(whole, rows, table_bytes):
            _validate(table, before)
            before = table = slices.weighable(table) if len(table) < len(whole) else table
            yield table.rename_columns(names) if source.repeated else table.select(names)
            mapped.passed(min(size, table_bytes))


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
