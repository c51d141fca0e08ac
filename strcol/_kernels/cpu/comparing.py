"""Comparing rows on several keys, with Arrow's element-wise kernels."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._core import sampling
from strcol._core.order import Key, Order
from strcol._core.threads import parallel_map, split_range, threads_for
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take
from strcol._kernels.cpu.interface import Flags, Rows, one_tie

ArrowKeys: TypeAlias = Sequence[Key[pa.ChunkedArray]]
# One key of some rows, the same key of as many others or of one row, and its order.
Pair: TypeAlias = tuple[pa.ChunkedArray, pa.ChunkedArray | pa.Scalar, Order]


def sliced(keys: ArrowKeys, rows: slice) -> ArrowKeys:
    return [Key(column[rows], order) for column, order in keys]


def pick(keys: ArrowKeys, rows: Rows) -> ArrowKeys:
    return [Key(take(column, rows), order) for column, order in keys]


def is_often_null(keys: ArrowKeys, share: float) -> bool:
    """Whether there is one key, with several nulls, and more than this share of them."""
    column = keys[0].column
    return len(keys) == 1 and column.null_count > max(1, len(column) * share)


def run_begins(keys: ArrowKeys, threads: int) -> Flags:
    """[rows + 1]: whether a row differs from the one before it. True at both ends."""
    rows = len(keys[0].column)
    begins = one_tie(rows)

    def compare(span: tuple[int, int]) -> None:
        start, stop = span
        for column, _ in keys:
            ours, before = column[start + 1 : stop + 1], column[start:stop]
            differs = pc.not_equal(ours, before)
            if differs.null_count:
                differs = _either(differs, pc.xor(ours.is_null(), before.is_null()))
            begins[start + 1 : stop + 1] |= buffers.flags_of(buffers.contiguous(differs))

    threads = threads_for(rows, threads)
    parallel_map(compare, split_range(rows - 1, threads), threads)
    return begins


def sorted_rows(keys: ArrowKeys, threads: int) -> int:
    """How many rows are in order from the first on. It stops soon after the last of them."""

    def first_descent(span: tuple[int, int]) -> int | None:
        flags = _descents(keys, *span)
        if not pc.any(flags).as_py():
            return None
        return span[0] + 1 + int(buffers.flags_of(buffers.contiguous(flags)).argmax())

    for start, stop in sampling.growing_blocks(len(keys[0].column) - 1):
        spans = split_range(stop - start, threads_for(stop - start, threads))
        for row in parallel_map(first_descent, [(start + a, start + b) for a, b in spans], threads):
            if row is not None:
                return row
    return len(keys[0].column)


def descents(keys: ArrowKeys, threads: int) -> Rows:
    """The rows that belong after the next one."""

    def find(span: tuple[int, int]) -> Rows:
        return span[0] + buffers.flags_of(buffers.contiguous(_descents(keys, *span))).nonzero()[0]

    threads = threads_for(pairs := len(keys[0].column) - 1, threads)
    return np.concatenate(parallel_map(find, split_range(pairs, threads), threads))


def _descents(keys: ArrowKeys, start: int, stop: int) -> pa.ChunkedArray:
    """For each of these rows, whether the next one belongs before it."""
    pairs = ((it[start + 1 : stop + 1], it[start:stop], order) for it, order in keys)
    return precedes(pairs, len(keys), or_ties=False)


def precedes(pairs: Iterable[Pair], keys: int, *, or_ties: bool) -> pa.ChunkedArray:
    """Compare key by key, for as long as any rows tie. The result has no nulls."""
    before = tied = None
    for number, (left, right, order) in enumerate(pairs, start=1):
        wins = _precedes_on_key(left, right, order, or_ties=or_ties and number == keys)
        before = wins if tied is None else pc.or_(before, pc.and_(tied, wins))
        if number < keys:
            ties = pc.and_not(_precedes_on_key(left, right, order, or_ties=True), wins)
            tied = ties if tied is None else pc.and_(tied, ties)
            if not pc.any(tied).as_py():
                break
    return before


def _precedes_on_key(
    left: pa.ChunkedArray, right: pa.ChunkedArray | pa.Scalar, order: Order, *, or_ties: bool
) -> pa.ChunkedArray:
    suffix = "_equal" if or_ties else ""
    by_value = pc.call_function(("greater" if order.descending else "less") + suffix, [left, right])
    if by_value.null_count == 0:
        return by_value
    other, decisive = (left, right) if order.nulls_last else (right, left)
    by_nulls = pc.is_null(decisive)
    return _either(by_value, by_nulls if or_ties else pc.and_(by_nulls, pc.is_valid(other)))


def _either(by_value: pa.ChunkedArray, by_nulls: pa.ChunkedArray | pa.Scalar) -> pa.ChunkedArray:
    """Where one of them is true. These kernels work on whole words, and `coalesce` on each bit."""
    return pc.or_(pc.and_kleene(by_value, by_value.is_valid()), by_nulls)
