"""A sample sort that divides the rows, again and again, until each share fits one block.

Unlike the lazy `strcol.sort`, it knows every piece's true size before it plans the next step, so
no order of the input and no mix of row widths can hand a task more than a block.
"""

from __future__ import annotations

import collections
import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from distributed import Future

import strcol
from strcol._core import sampling
from strcol._core.options import Options
from strcol._dask import blocks
from strcol._dask.blocks import Block
from strcol._etl import steps
from strcol._etl.audit import Tally
from strcol._etl.cluster_workers import Workers
from strcol._etl.job import Job
from strcol._etl.sizes import size_of

# Shares aim below a full block, so that the error of a sample seldom costs another division.
_FILL = 0.8
_SAMPLES_PER_SHARE = 256
# Row numbers, targets and the positions that a sort works with, which outweigh narrow rows.
_BOOKKEEPING_BYTES_PER_ROW = 24
# Deriving keys, as from numbers spelled in text, takes several times the room of the cells.
_KEY_GROWTH = 3
_SMALL_DICTIONARY_BYTES = 1 << 14

Item = TypeVar("Item")


class Piece(NamedTuple):
    """A block that some worker holds."""

    block: Future
    rows: int
    size: int


class Sorter:
    def __init__(self, job: Job, workers: Workers, due: Tally) -> None:
        """`due` counts the rows given to `load`. The repeats that `unique` drops are taken off."""
        # Every task carries the job, and has no use for what may be thousands of inputs.
        self._job = dataclasses.replace(job, inputs=())
        self._workers = workers
        self._due = due
        self._pieces: list[Piece] = []

    def load(self, tables: Iterable[pa.Table]) -> int:
        """Send the input to the workers, and return how many rows they keep."""
        sent = _ahead(self._send(tables), self._workers.threads)
        self._pieces = [Piece(block, *self._workers.fetch(size)) for block, size in sent]
        rows = sum(piece.rows for piece in self._pieces)
        if self._job.unique:
            self._due.rows = rows
        return rows

    def sorted_tables(self) -> Iterator[pa.Table]:
        last_row: list[pa.Table] = []
        for block, rows in _ahead(self._sort(self._pieces), self._workers.threads):
            table = self._workers.fetch(block).data
            if self._job.unique:
                # No table repeats a key of its own, but its first may end the table before.
                seam = pa.concat_tables([*last_row, table[:1]])
                repeats = len(seam) - len(strcol.distinct(seam, self._job.by, engine="arrow"))
                last_row, table = [table[-1:]], table[repeats:]
                self._due.rows -= rows - len(table)
            yield table

    def _send(self, tables: Iterable[pa.Table]) -> Iterator[tuple[Future, Future]]:
        workers = self._workers
        growth = _KEY_GROWTH if any(map(self._job.derives, self._job.keys)) else 1
        first_number = 0
        for table in filter(len, tables):
            shares = math.ceil(growth * _size_of(table) / workers.block_bytes)
            for positions in np.array_split(np.arange(len(table)), min(shares, len(table))):
                # A slice would be pickled with the whole of the buffers that it points into.
                copy = strcol.take(table, positions, engine="arrow")
                raw = workers.send(Block.of(copy, first_number))
                block = workers.submit(_prepare, self._job, raw)
                first_number += len(positions)
                yield block, workers.submit(_measure, block, priority=1)

    def _sort(self, pieces: list[Piece]) -> Iterator[tuple[Future, int]]:
        """Yield sorted blocks, in order, each with the number of rows that went into it.

        Empties `pieces`, so that the workers can drop them.
        """
        rows = sum(piece.rows for piece in pieces)
        size = sum(piece.size for piece in pieces)
        if rows > 1 and size > self._workers.block_bytes:
            for share in self._divide(pieces, rows, size):
                yield from self._sort(share)
        elif rows:
            yield self._workers.submit(_merge, self._job, [piece.block for piece in pieces]), rows
        pieces.clear()

    def _divide(self, pieces: list[Piece], rows: int, size: int) -> list[list[Piece]]:
        """Cut the rows into shares that follow one another, each with fewer rows than the whole."""
        workers, ordering = self._workers, _ordering(self._job)
        ways = blocks.fan_out(math.ceil(size / (_FILL * workers.block_bytes)))
        # Even if the keys are all there is to a row, the sample must fit a block.
        wanted = max(3, min(ways * _SAMPLES_PER_SHARE, rows * workers.block_bytes // size))
        stride = max(1, rows // wanted)

        packs = collections.deque(_pack(pieces, workers.block_bytes))
        pieces.clear()
        starts = itertools.accumulate((sum(p.rows for p in pack) for pack in packs), initial=0)
        samples = [
            workers.submit(_sample, [piece.block for piece in pack], start, stride, ordering)
            for pack, start in zip(packs, starts, strict=False)
        ]
        cuts = workers.submit(blocks.choose_cuts, samples, ordering, ways)

        def split_next() -> tuple[list[Future], Future]:
            held = [piece.block for piece in packs.popleft()]
            split = workers.submit(_split, held, cuts, ordering, ways)
            return workers.unpack(split, ways), workers.submit(_measure_each, split, priority=1)

        shares: list[list[Piece]] = [[] for _ in range(ways)]
        splits = (split_next() for _ in range(len(packs)))
        for parts, sizes in _ahead(splits, 2 * workers.threads):
            for share, part, measured in zip(shares, parts, workers.fetch(sizes), strict=True):
                share.append(Piece(part, *measured))
        return shares


def _ahead(items: Iterable[Item], count: int) -> Iterator[Item]:
    """Draw `count` items early: enough to keep the workers busy, too few to swamp them."""
    drawn: collections.deque[Item] = collections.deque()
    for item in items:
        drawn.append(item)
        if len(drawn) > count:
            yield drawn.popleft()
    while drawn:
        yield drawn.popleft()


def _pack(pieces: Sequence[Piece], block_bytes: int) -> list[list[Piece]]:
    packs: list[list[Piece]] = []
    room = -1
    for piece in pieces:
        if piece.size > room:
            packs.append([])
            room = block_bytes
        packs[-1].append(piece)
        room -= piece.size
    return packs


def _ordering(job: Job) -> Options:
    return Options(job.by, **job.ordering)


def _prepare(job: Job, raw: Block) -> Block:
    """Derive the keys, and drop the rows that this block alone shows cannot be in the result."""
    table = _one_of_each(job, steps.with_keys(job, raw.data))
    if job.limit is not None and job.limit < len(table):
        table = strcol.top_k(table, job.limit, job.by, **job.ordering)
    # Rows that tie are still in input order, which is all that their numbers need to say.
    return _trim_dictionaries(Block.of(table, raw.numbers[0]))


def _sample(held: list[Block], start: int, stride: int, ordering: Options) -> Block:
    keys = blocks.join([block.keys(ordering) for block in held])
    return _trim_dictionaries(keys.take(sampling.sample_part(start, start + len(keys), stride)))


def _split(held: list[Block], cuts: Block, ordering: Options, ways: int) -> list[Block]:
    block = blocks.address(blocks.join(held), cuts, ordering)
    return list(map(_trim_dictionaries, blocks.split([block], blocks.divide(range(ways), ways))))


def _merge(job: Job, held: list[Block]) -> Block:
    return Block.of(_one_of_each(job, blocks.merge(held, _ordering(job))), 0)


def _one_of_each(job: Job, table: pa.Table) -> pa.Table:
    if not job.unique:
        return table
    return strcol.distinct(table, job.by, **job.route)


def _trim_dictionaries(block: Block) -> Block:
    """Drop the unused values of large dictionaries, or every piece would carry all of them."""

    def trim(chunk: pa.DictionaryArray) -> pa.DictionaryArray:
        if size_of(chunk.dictionary) <= _SMALL_DICTIONARY_BYTES:
            return chunk
        used = pc.unique(chunk.indices).drop_null().sort()
        codes = pc.index_in(chunk.indices, used).cast(chunk.type.index_type)
        values = strcol.take(chunk.dictionary, used, engine="arrow")
        return pa.DictionaryArray.from_arrays(codes, values)

    table = block.data
    for number, field in enumerate(table.schema):
        # An ordered dictionary needs every value, to declare the order.
        if pa.types.is_dictionary(field.type) and not field.type.ordered:
            column = pa.chunked_array(map(trim, table.column(number).chunks), field.type)
            table = table.set_column(number, field, column)
    return dataclasses.replace(block, data=table)


def _size_of(table: pa.Table) -> int:
    """The bytes that dividing the rows would divide. Shared dictionaries are not among them."""
    shared = sum(
        size_of(chunk.dictionary)
        for column in table.columns
        if pa.types.is_dictionary(column.type)
        for chunk in column.chunks
        if column.type.ordered or size_of(chunk.dictionary) <= _SMALL_DICTIONARY_BYTES
    )
    return size_of(table) - shared + len(table) * _BOOKKEEPING_BYTES_PER_ROW


def _measure(block: Block) -> tuple[int, int]:
    return len(block), _size_of(block.data)


def _measure_each(pieces: list[Block]) -> list[tuple[int, int]]:
    return list(map(_measure, pieces))
