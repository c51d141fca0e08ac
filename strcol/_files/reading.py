"""Read a job's inputs as Arrow tables of `job.schema`, whole or a bounded piece at a time."""

import collections
import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa

from strcol._files import casting, cells, csv, ipc, model, parquet, streams, text
from strcol._files.model import FileJob, JobError, Source
from strcol._interop.arrow import buffers

TABLE_BYTES = 16 << 20
_TEXT_COMPRESSION = 16  # A cautious guess, since only reading it all would tell.
_SAMPLED_BYTES = 1 << 18
_READERS = 2  # Each added up to 60 MB, on wide or well compressed files.
_CODED_ROWS = 1000  # In smaller files, finding the dictionaries costs more than they save.

Job = TypeVar("Job", bound=FileJob)
Item = TypeVar("Item")


class Stream:
    """Every input's rows, in order, in tables of about `table_bytes`. None is empty.

    Parquet is decoded `batch_bytes` at a time, by default a quarter of a table. With neither size
    it is read faster, a whole row group at a time. `pieces` are read in place of the inputs, and a
    table ends at any of them that is ruled out. If it `reads_ahead`, threads share small Parquet
    files and row groups.
    """

    def __init__(
        self,
        job: FileJob,
        table_bytes: int | None,
        note: Callable[[str], None] = model.note,
        batch_bytes: int | None = None,
        pieces: Iterable[Source] | None = None,
        reads_ahead: bool = False,
    ) -> None:
        self._job, self._note = job, note
        self._reads_ahead = reads_ahead and all(it.format == "parquet" for it in job.inputs)
        self._batch_bytes = batch_bytes or (table_bytes and -(-table_bytes // 4))
        self._table_bytes = table_bytes or TABLE_BYTES
        self._least_row_bytes = sum(map(cells.null_bytes, job.schema.types))
        self._has_enough = False
        wanted = self._until_enough(needed(job.inputs) if pieces is None else iter(pieces))
        runs = itertools.groupby(wanted, lambda source: source.is_ruled_out)
        self._tables = (it for is_gap, run in runs if not is_gap for it in self._gathered(run))

    def __iter__(self) -> Iterator[pa.Table]:
        return self._tables

    def stop(self) -> None:
        """Read on only as far as it takes to check the rows that were yielded."""
        self._has_enough = True
        collections.deque(self._tables, maxlen=0)

    def _until_enough(self, items: Iterator[Item]) -> Iterator[Item]:
        return iter(lambda: None if self._has_enough else next(items, None), None)

    def _gathered(self, sources: Iterable[Source]) -> Iterator[pa.Table]:
        conformed = self._in_threads(sources) if self._reads_ahead else self._in_turn(sources)
        if any(map(pa.types.is_dictionary, self._job.schema.types)):
            conformed = itertools.accumulate(conformed, casting.sharing)
        tables = streams.gathered(conformed, self._table_bytes, self._rough_size)
        return itertools.chain.from_iterable(map(self._cut_by_views, tables))

    def _in_turn(self, sources: Iterable[Source]) -> Iterator[pa.Table]:
        return itertools.chain.from_iterable(map(self._conformed, sources))

    def _in_threads(self, sources: Iterable[Source]) -> Iterator[pa.Table]:
        """A share may be far larger once it is decoded, so a thread reads only its start."""
        size = self._table_bytes // 2

        def begin(share: tuple[Sequence[Source], int]) -> Iterator[pa.Table]:
            pieces, stored = share
            if stored > size:  # Its reader may be large, so it waits for its turn.
                return self._in_turn(pieces)
            packs = streams.packs(self._in_turn(pieces), self._rough_size, self._table_bytes)
            return itertools.chain(iter(next(packs, [])), itertools.chain.from_iterable(packs))

        begun = streams.in_threads(begin, shares(sources, size, 0), _READERS)
        return itertools.chain.from_iterable(begun)

    def _conformed(self, source: Source) -> Iterator[pa.Table]:
        first_row = sum(source.group_rows[: source.start])
        with blaming(source.label):
            for piece in self._cut_for_nulls(source, self._stored(source)):
                yield _conform(self._job, source, piece, first_row)
                first_row += len(piece)

    def _stored(self, source: Source) -> Iterator[pa.Table]:
        schema, stored = self._job.schema, set(source.schema.names)
        # A file's rows must be counted even if it stores none of the columns that the job needs.
        columns = [name for name in schema.names if name in stored] or source.schema.names[:1]
        if source.format == "parquet":
            coded = [f.name for f in schema if pa.types.is_dictionary(f.type) and f.name in stored]
            if size := self._batch_bytes:
                return parquet.stream(source, columns, coded, size, lambda: self._has_enough)
            return parquet.reading.row_groups(source, columns, coded)
        if source.format == "csv":
            tables = csv.stream(self._job, source, columns, self._table_bytes, self._note)
        else:
            tables = ipc.stream(source, self._table_bytes)
        return self._until_enough(tables)

    def _cut_for_nulls(self, source: Source, pieces: Iterator[pa.Table]) -> Iterator[pa.Table]:
        """A column that a file lacks, or stores with no type, takes room only once it is filled."""
        schema = self._job.schema
        if not self._batch_bytes or source.schema.equals(schema):
            return pieces
        held = {it.name for it in source.schema if not pa.types.is_null(it.type)}
        if not (filled := sum(cells.null_bytes(it.type) for it in schema if it.name not in held)):
            return pieces
        step = 1 + self._table_bytes // 2 // filled
        return (it[start : start + step] for it in pieces for start in range(0, len(it), step))

    def _cut_by_views(self, table: pa.Table) -> Iterator[pa.Table]:
        """Views may share their bytes, as after a join, but each row that is moved gets a copy."""
        sizes = [cells.sizes(it) for it in table.columns if buffers.is_view(it.type)]
        return (
            streams.sliced(table, np.sum(sizes, 0), self._table_bytes) if sizes else iter([table])
        )

    def _rough_size(self, piece: pa.Table) -> int:
        """Whole buffers are quick to weigh, but overstate a slice, and miss nulls that fill in."""
        stored = max(piece.get_total_buffer_size(), self._least_row_bytes * len(piece))
        return stored + cells.CHUNK_BYTES * piece.num_columns


def shares(
    sources: Iterable[Source], size: int, row_bytes: int
) -> Iterator[tuple[tuple[Source, ...], int]]:
    """Regroup files into shares that can be read apart, each with its likely size once read."""
    pieces = (piece for source in needed(sources) for piece in _pieces(source, size, row_bytes))
    for pack in streams.packs(pieces, lambda piece: piece[1], size):
        held, sizes = zip(*pack, strict=True)
        yield held, sum(sizes)


def needed(sources: Iterable[Source]) -> Iterator[Source]:
    return (source for source in sources if not source.is_ruled_out)


def _pieces(source: Source, size: int, row_bytes: int) -> Iterator[tuple[Source, int]]:
    stored = source.path.stat().st_size
    if source.format == "csv" and not source.compression and source.dialect.encoding == "utf-8":
        for data, start in csv.rows.blocks(source, size):
            yield source.piece(start, start + len(data)), len(data)
    elif source.is_stream or not source.rows:
        ratio = max(_TEXT_COMPRESSION, _first_compression(source))
        yield source, max(stored * ratio, (source.rows or 0) * row_bytes)
    else:
        row_bytes = max(row_bytes, 1 + stored // source.rows)
        for each in streams.packs(source.groups, source.group_rows.__getitem__, size // row_bytes):
            piece = source.piece(each[0], each[-1] + 1)
            yield piece, row_bytes * sum(source.group_rows[piece.start : piece.stop])


def _first_compression(source: Source) -> int:
    """How many times its top grows when unpacked. A log's may be hundreds."""
    if source.format != "csv" or not source.compression:
        return 1
    with blaming(source.label), pa.input_stream(source.path, compression=None) as stored:
        file, size = pa.CompressedInputStream(stored, source.compression), 0
        while stored.tell() <= _SAMPLED_BYTES and (data := file.read(_SAMPLED_BYTES)):
            size += len(data)
        return size // stored.tell()


def narrowed(job: Job, names: Collection[str]) -> Job:
    """The job, on these columns alone."""
    schema = pa.schema(field for field in job.schema if field.name in names)
    categories = {name: values for name, values in job.categories.items() if name in names}
    return dataclasses.replace(
        job, schema=schema, columns=tuple(schema.names), categories=categories
    )


def keeping_dictionaries(job: Job) -> Job:
    """Leave few-valued strings as Parquet stores them, if they go back to Parquet.

    Codes are several times cheaper to decode, move and encode. A dictionary is written whole, so
    this is not for a job that drops rows: their values would stay in the file.
    """
    is_small = sum(file.rows or 0 for file in job.inputs) < _CODED_ROWS * len(job.inputs)
    if is_small or {job.output.format, *(file.format for file in job.inputs)} != {"parquet"}:
        return job
    names = set(job.schema.names)
    for source in job.inputs:
        with blaming(source.label):
            names &= parquet.reading.small_dictionaries(source)

    def coded(kind: pa.DataType) -> pa.DataType:
        return pa.dictionary(pa.int32(), pa.string() if buffers.is_text(kind) else pa.binary())

    fields = [it.with_type(coded(it.type)) if it.name in names else it for it in job.schema]
    return dataclasses.replace(job, schema=pa.schema(fields, job.schema.metadata))


def concatenate(tables: Iterable[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables([pa.Table.from_batches([], schema), *tables])


@contextlib.contextmanager
def blaming(label: str) -> Iterator[None]:
    """Name the file in the errors of Arrow's readers, which seldom do."""
    try:
        yield
    except MemoryError:
        raise
    except UnicodeEncodeError:
        raise JobError(f"cannot read {label}: its path is not UTF-8 text; rename it") from None
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        # The system's errors have a number, and our own give their way out after a semicolon.
        is_clear = getattr(error, "errno", None) or "; " in str(error)
        cause = "" if is_clear else "; the file is damaged, or uses something unsupported"
        raise JobError(f"cannot read {label}: {str(error).rstrip().rstrip('.')}{cause}") from error


def _conform(job: FileJob, source: Source, table: pa.Table, start: int) -> pa.Table:
    """Give the job's schema to the rows of `source` from `start` on."""
    for name, level in source.labels.items():
        labels = level[start : start + len(table)]
        values = labels.start + labels.step * np.arange(len(labels), dtype=np.int64)
        table = table.append_column(name, buffers.from_numpy(values))
    for name, value in source.partition:
        cell = text.cell_of(value, pa.string())[0]
        table = table.append_column(name, pa.repeat(cell, len(table)))
    # Conditions and keys must see the order that the inputs declare between them.
    ordered = {n: v for n, v in job.categories.items() if job.schema.field(n).type.ordered}
    return casting.recoded(casting.fitted(table, job.schema, source.label), ordered)
