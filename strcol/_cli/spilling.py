"""Sorted runs on disk, and their stable merge."""

import itertools
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

import strcol
from strcol._cli import gathering, memory, steps
from strcol._cli.job import Job
from strcol._files import audit, casting, streams
from strcol._files.model import note
from strcol._interop.arrow import buffers, dictionaries

# A merge holds at least one batch of each run, in at most this share of its room.
_SHARE_OF_BATCHES = 2
_BATCHES_PER_RUN, _LEAST_WAYS = 256, 4
_WAYS_WITHOUT_SYSCONF = 256
_LEAST_COLUMN_BYTES = 8192  # Each column of a batch costs a call, and some memory of its own.


class _Run(NamedTuple):
    path: Path
    rows: int
    heaviest_batch: int


class Runs:
    """Runs are kept in input order, and only neighbours are merged, so ties keep their order."""

    def __init__(self, job: Job, folder: Path, room: int) -> None:
        self._job, self._room, self._batches_room = job, room, room // _SHARE_OF_BATCHES
        self._folder = Path(tempfile.mkdtemp(dir=folder))
        self._numbers = itertools.count()
        # Each run in a merge holds a file open, and other work needs some too.
        ways = os.sysconf("SC_OPEN_MAX") // 2 if os.name == "posix" else _WAYS_WITHOUT_SYSCONF
        self._least_held = self._batches_room // ways
        self._runs: list[_Run] = []

    def add(self, table: pa.Table) -> None:
        if len(table):
            self._runs.append(self._write([(table, order(self._job, table))]))

    def merged(self, table_bytes: int) -> Iterator[pa.Table]:
        runs, due = self._runs, sum(run.rows for run in self._runs)
        while (excess := sum(map(self._held_of, runs)) - self._batches_room) > 0:
            runs = list(self._fewer(runs, excess))
        pieces = (p for it in self._rounds(runs) for p in gathering.pieces(*it, table_bytes))
        return audit.accounted(streams.gathered(pieces, table_bytes), due)

    def _held_of(self, run: _Run) -> int:
        held = max(run.heaviest_batch, self._least_held)
        return min(held, self._batches_room // 2)  # Any two runs can be merged.

    def _fewer(self, runs: Sequence[_Run], excess: int) -> Iterator[_Run]:
        """Merge neighbours, but no more than it takes to shed `excess` bytes of batches."""
        for pack in streams.packs(runs, self._held_of, self._batches_room):
            count = 1
            while count < len(pack) and excess > 0:
                excess, count = excess - self._held_of(pack[count]), count + 1
            yield self._write(self._rounds(pack[:count])) if count > 1 else pack[0]
            yield from pack[count:]

    def _write(self, rounds: Iterable[tuple[pa.Table, pa.Array]]) -> _Run:
        path, rows, heaviest = self._folder / f"{next(self._numbers)}.arrows", 0, 0
        size = max(self._room // _BATCHES_PER_RUN, _LEAST_COLUMN_BYTES * len(self._job.schema))
        size = min(size, self._batches_room // (_LEAST_WAYS + 1))  # They differ a little.

        def cut(table: pa.Table, positions: pa.Array) -> Iterator[pa.Table]:
            table = _as_codes(self._job, table)
            trim = gathering.trimming(self._job, table, self._room, note)
            return gathering.pieces(table, positions, size, trim)

        pieces = itertools.chain.from_iterable(itertools.starmap(cut, rounds))
        first = next(pieces)
        with path.open("wb") as file, pa.ipc.new_stream(file, first.schema) as writer:
            for piece in itertools.chain([first], pieces):
                writer.write_table(piece)
                rows, heaviest = rows + len(piece), max(heaviest, memory.weight(self._job, piece))
        return _Run(path, rows, heaviest)

    def _rounds(self, runs: Sequence[_Run]) -> Iterator[tuple[pa.Table, pa.Array]]:
        """Yield tables, each with the positions of its rows that come next.

        Of the last rows read from each run, the least is a bound: no unread row precedes it.
        """
        cursors = [_Cursor(self._job, run.path) for run in runs]
        while cursors := [it for it in cursors if it.fill(self._room // 2 // len(cursors))]:
            counts, bounding = self._within_bound(cursors)
            parts = [cursor.batches[:count] for cursor, count in zip(cursors, counts, strict=True)]
            ends = np.cumsum([sum(map(len, part)) for part in parts])
            table = gathering.joined(list(itertools.chain(*parts)))
            del parts
            positions = buffers.values_of(order(self._job, table), np.int64)
            positions = positions[: np.argmax(positions == ends[bounding] - 1) + 1]
            is_taken = np.zeros(len(table), np.bool_)
            is_taken[positions] = True
            for cursor, flags in zip(cursors, np.split(is_taken, ends[:-1]), strict=True):
                cursor.advance(int(np.count_nonzero(flags)))
            yield table, buffers.from_numpy(positions)

    def _within_bound(self, cursors: Sequence["_Cursor"]) -> tuple[list[int], int]:
        """How many of each run's batches start within the bound, and which run sets it."""
        marks = [[*(batch[:1] for batch in it.batches), it.batches[-1][-1:]] for it in cursors]
        positions = order(self._job, pa.concat_tables(itertools.chain(*marks)))
        ranks = np.argsort(buffers.values_of(positions, np.int64))
        by_run = np.split(ranks, np.cumsum(list(map(len, marks)))[:-1])
        bound, bounding = min((its[-1], number) for number, its in enumerate(by_run))
        return [int(np.count_nonzero(its < bound)) for its in by_run], bounding


class _Cursor:
    """The batches of a run that were read, and not yet merged."""

    def __init__(self, job: Job, path: Path) -> None:
        pairs = itertools.pairwise(itertools.chain([None], _tables_of(path)))
        self._unread = (
            (_as_categories(job, it), memory.weight(job, it, before)) for before, it in pairs if it
        )
        self.batches: list[pa.Table] = []
        self._weights: list[int] = []

    def fill(self, room: int) -> bool:
        """Read up to `room`, and say whether any rows are left."""
        while sum(self._weights) <= room and (read := next(self._unread, None)):
            self.batches.append(read[0])
            self._weights.append(read[1])
        return bool(self.batches)

    def advance(self, rows: int) -> None:
        while self.batches and rows >= len(self.batches[0]):
            rows -= len(self.batches.pop(0))
            self._weights.pop(0)
        if rows:
            self.batches[0] = self.batches[0][rows:]


def order(job: Job, table: pa.Table) -> pa.Array:
    return strcol.argsort(steps.with_keys(job, table), **job.ordering)


def _as_codes(job: Job, table: pa.Table) -> pa.Table:
    """The job holds these categories whole, so runs need no copies of them."""
    table = casting.recoded(table, job.categories)
    for name in job.categories.keys() & table.schema.names:
        codes = pa.chunked_array(chunk.indices for chunk in table[name].chunks)
        table = table.set_column(table.schema.get_field_index(name), name, codes)
    return table


def _as_categories(job: Job, table: pa.Table) -> pa.Table:
    for name in job.categories.keys() & table.schema.names:
        field = job.schema.field(name)
        coded = dictionaries.encoded(field.type, table[name].chunk(0), job.categories[name])
        table = table.set_column(table.schema.get_field_index(name), field, coded)
    return table


def _tables_of(path: Path) -> Iterator[pa.Table]:
    with pa.OSFile(str(path)) as file:
        for batch in pa.ipc.open_stream(file):
            yield pa.Table.from_batches([batch])
    path.unlink()
