"""Streams of tables: count, cut short, regroup, and work ahead on threads."""

import collections
import functools
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._files.cells import size_of

_MAX_THREADS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")


class Tally:
    """Counts the rows of the tables that pass through it."""

    rows = 0

    def count(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for table in tables:
            self.rows += len(table)
            yield table


def head(tables: Iterable[pa.Table], limit: int | None) -> Iterator[pa.Table]:
    for table in tables:
        if limit is not None and len(table) >= limit:
            yield table[:limit]
            return
        yield table
        limit = None if limit is None else limit - len(table)


def packs(items: Iterable[Item], weigh: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    """Group neighbours up to a weight of `most`. An item that is heavier goes alone."""
    pack: list[Item] = []
    total = 0
    for item in items:
        weight = weigh(item)
        if pack and total + weight > most:
            yield pack
            pack, total = [], 0
        pack.append(item)
        total += weight
    if pack:
        yield pack


def gathered(
    tables: Iterable[pa.Table], table_bytes: int, weigh: Callable[[pa.Table], int] = size_of
) -> Iterator[pa.Table]:
    return map(pa.concat_tables, packs(filter(len, tables), weigh, table_bytes))


def sliced(table: pa.Table, row_bytes: NDArray[np.int64], size: int) -> Iterator[pa.Table]:
    """Cut a table into slices of about `size` bytes, and at most one row more."""
    numbers = (row_bytes.cumsum() - row_bytes) // size
    starts = np.flatnonzero(np.diff(numbers, prepend=-1)).tolist()
    return (table[start:stop] for start, stop in itertools.pairwise([*starts, len(table)]))


def side_by_side(left: Iterable[pa.Table], right: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Join the columns of two streams of the same rows, however each is cut.

    Like `zip`, it ends with the shorter.
    """
    held = pa.table({})
    for table in left:
        while len(held) < len(table):
            if (more := next(right, None)) is None:
                return
            held = pa.concat_tables([held, more]) if len(held) else more
        beside, held = held[: len(table)], held[len(table) :]
        schema = pa.schema([*table.schema, *beside.schema], table.schema.metadata)
        yield pa.Table.from_arrays([*table.columns, *beside.columns], schema=schema)


def busy_threads() -> int:
    """As many as the one thread that hands out their work, or takes it in, can keep up with."""
    return min(pa.cpu_count(), _MAX_THREADS)


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """`map`, with `threads` calls under way while the caller uses a result."""
    threads, items = threads or busy_threads(), iter(items)
    first = list(itertools.islice(items, 2))
    if len(first) < 2:  # Starting a thread takes as long as reading a small file.
        yield from map(function, first)
        return
    items = itertools.chain(iter(first), items)
    del first
    coming: collections.deque[Future[Result]] = collections.deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            coming.append(pool.submit(function, item))
            if len(coming) > threads:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
    finally:
        # The garbage collector may end this on any thread, even one that the pool waits for.
        pool.shutdown(wait=threading.current_thread() is threading.main_thread())


def ahead(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Make each table while the caller uses the one before: readers and writers use one core."""
    made = in_threads(functools.partial(next, iter(tables)), itertools.repeat(None), 1)
    return itertools.takewhile(lambda table: table is not None, made)
