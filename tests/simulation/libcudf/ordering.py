"""The kernels that compare rows. All of them work from each row's rank."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pylibcudf as plc
from pylibcudf.types import NanEquality, NullEquality, NullOrder, Order

from tests.simulation.libcudf.answering import answers
from tests.simulation.libcudf.columns import read, read_all, row_numbers, write
from tests.simulation.libcudf.copying import concatenate, take

_Keep = plc.stream_compaction.DuplicateKeepOption


def _value_ranks(array, order, nulls):
    """A null is the least or greatest value, so a descending order moves it. NaN is greatest."""
    values = array.drop_null()
    if pa.types.is_floating(values.type):
        ranks = np.unique(values.to_numpy(), return_inverse=True)[1]
    elif pa.types.is_decimal(values.type) or pa.types.is_nested(values.type):
        ranks = np.unique(values.to_numpy(zero_copy_only=False), return_inverse=True)[1]
    else:
        ranks = pc.rank(values, tiebreaker="dense").to_numpy()
    result = np.full(len(array), len(array) + 1 if nulls == NullOrder.AFTER else -1)
    result[np.asarray(array.is_valid())] = ranks
    return result if order == Order.ASCENDING else -result


def _ranks(table, orders=(), nulls=()):
    """A number for each row, ordered as the rows are, and equal where they tie."""
    orders = orders or [Order.ASCENDING] * table.num_columns()
    nulls = nulls or [NullOrder.BEFORE] * table.num_columns()
    result, base = np.zeros(table.num_rows(), np.int64), 4 * (table.num_rows() + 1)
    for key in zip(read_all(table), orders, nulls, strict=True):
        result = np.unique(result * base + _value_ranks(*key), return_inverse=True)[1]
    return result


def _joint_ranks(first, second, *order):
    if [c.type() for c in first.columns()] != [c.type() for c in second.columns()]:
        raise TypeError("tables that are compared must have the same types")
    return np.split(_ranks(concatenate([first, second]), *order), [first.num_rows()])


def _in_no_order(rows):
    """Where libcudf promises no order, a caller must not be able to rely on one."""
    return np.random.default_rng(0).permutation(rows)


@answers(plc.sorting)
def stable_sorted_order(table, orders, nulls):
    return row_numbers(_ranks(table, orders, nulls).argsort(kind="stable"))


@answers(plc.sorting)
def stable_sort_by_key(values, keys, orders, nulls):
    return take(values, _ranks(keys, orders, nulls).argsort(kind="stable"))


@answers(plc.sorting, "sort", "stable_sort")
def _sort(table, orders, nulls):
    return stable_sort_by_key(table, table, orders, nulls)


@answers(plc.sorting)
def is_sorted(table, orders, nulls):
    return bool((np.diff(_ranks(table, orders, nulls)) >= 0).all())


@answers(plc.search)
def lower_bound(haystack, needles, orders, nulls):
    return row_numbers(np.searchsorted(*_joint_ranks(haystack, needles, orders, nulls), "left"))


@answers(plc.search)
def upper_bound(haystack, needles, orders, nulls):
    return row_numbers(np.searchsorted(*_joint_ranks(haystack, needles, orders, nulls), "right"))


@answers(plc.search)
def contains(haystack, needles):
    known, sought = _joint_ranks(plc.Table([haystack]), plc.Table([needles]))
    return write(pa.array(np.isin(sought, known), mask=np.asarray(read(needles).is_null())))


def _distinct_rows(table, keep, nulls, nans):
    assert (nulls, nans) == (NullEquality.EQUAL, NanEquality.ALL_EQUAL), "not simulated"
    ranks = _ranks(table)
    if keep == _Keep.KEEP_LAST:
        return len(ranks) - 1 - np.unique(ranks[::-1], return_index=True)[1]
    _, rows, counts = np.unique(ranks, return_index=True, return_counts=True)
    return rows[counts == 1] if keep == _Keep.KEEP_NONE else rows


@answers(plc.stream_compaction)
def distinct_indices(table, *options):
    return row_numbers(_in_no_order(_distinct_rows(table, *options)))


@answers(plc.stream_compaction)
def stable_distinct(table, keys, *options):
    keys = plc.Table([table.columns()[key] for key in keys])
    return take(table, np.sort(_distinct_rows(keys, *options)))


@answers(plc.reduce)
@answers(plc.stream_compaction)
def distinct_count(column, nulls, nans):
    return pc.count_distinct(
        read(column), "all" if nulls.name == "INCLUDE" else "only_valid"
    ).as_py()


@answers(plc.join)
def left_join(left, right, nulls):
    ours, theirs = _joint_ranks(left, right)
    matches, complete = {}, np.all([array.is_valid() for array in read_all(right)], axis=0)
    for row, rank in enumerate(theirs):
        if complete[row] or nulls == NullEquality.EQUAL:
            matches.setdefault(rank, []).append(row)
    pairs = [
        (row, match) for row, rank in enumerate(ours) for match in matches.get(rank, [-(2**31)])
    ]
    return tuple(map(row_numbers, _in_no_order(np.reshape(pairs, (-1, 2))).T))
