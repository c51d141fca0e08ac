"""Where rows stand among other rows: codes, places in a sorted column, and matches in a table.

All rest on stable sorts, so no graph depends on a number of rows, as a binary search's would.
"""

import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._interop.torch import tensors
from strcol._kernels import cpu_tensors, dispatch, predicates
from strcol._tensor import runs, selection, sort_operator


def factorize(strings: Strings[Tensor]) -> tuple[Tensor, Strings[Tensor], Tensor]:
    ranks, positions, starts = _dense_ranks(strings)
    codes = torch.where(tensors.valid_flags(strings), ranks, -1)
    return codes, *selection.select(strings, starts, positions)


def searchsorted(strings: Strings[Tensor], values: Strings[Tensor], side: str) -> Tensor:
    """Sort both together, and count the rows of `strings` before each value."""
    bisections = values.rows * tuning.CPU_ROWS_PER_BISECTION
    if dispatch.is_on_host(strings.data) and bisections <= strings.rows:
        return cpu_tensors.bisect_each(strings, values, side)
    # The sort is stable, so whichever column is first wins the ties.
    if side == "left":
        positions = _joint_order(values, strings)
        return _unsorted((positions >= values.rows).cumsum(0), positions)[: values.rows]
    positions = _joint_order(strings, values)
    return _unsorted((positions < strings.rows).cumsum(0), positions)[strings.rows :]


def index_in(strings: Strings[Tensor], table: Strings[Tensor]) -> Tensor:
    """int64 [rows]: the first row of `table` that equals each row; -1 for none, and for a null."""
    if dispatch.is_on_host(strings.data):
        return cpu_tensors.index_in(strings, table)
    keys = torch.cat(joint_keys(table, strings), 1)
    positions = _sort_keys(keys)
    keys = keys[:, positions]
    groups = (keys != keys.roll(1, 1)).any(0).cumsum(0)
    # The sort is stable, so a group of equal keys starts with a row of the table if it has one.
    firsts = _unsorted(positions[torch.searchsorted(groups, groups)], positions)[table.rows :]
    return torch.where((firsts < table.rows) & tensors.valid_flags(strings), firsts, -1)


def joint_keys(left: Strings[Tensor], right: Strings[Tensor]) -> tuple[Tensor, Tensor]:
    """int64 [words, rows] for each, by which a left row and a right row compare, nulls last."""
    width = _joint_width(left, right)
    if width is not None:
        return predicates.keys(left, width), predicates.keys(right, width)
    both = selection.concatenate([left, right])
    ranks = torch.where(tensors.valid_flags(both), _dense_ranks(both)[0], both.rows)[None]
    return ranks[:, : left.rows], ranks[:, left.rows :]


def _dense_ranks(strings: Strings[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """Each valid row's rank; the sorted order; and where in that order each value starts."""
    positions = sort_operator.argsort(strings, Order())
    starts = runs.starts(strings, positions)
    return _unsorted(starts.cumsum(0) - 1, positions), positions, starts


def _joint_order(first: Strings[Tensor], second: Strings[Tensor]) -> Tensor:
    if dispatch.is_on_host(first.data) or _joint_width(first, second) is None:
        return sort_operator.argsort(selection.concatenate([first, second]), Order())
    return _sort_keys(torch.cat(joint_keys(first, second), 1))


def _joint_width(left: Strings[Tensor], right: Strings[Tensor]) -> int | None:
    return predicates.key_width(min(left.max_bytes, right.max_bytes))


def _sort_keys(keys: Tensor) -> Tensor:
    positions = torch.argsort(keys[-1], stable=True)
    for word in reversed(range(len(keys) - 1)):
        positions = positions[torch.argsort(keys[word][positions], stable=True)]
    return positions


def _unsorted(values: Tensor, positions: Tensor) -> Tensor:
    """Put values that are in the order of `positions` back in the order of the rows."""
    return torch.empty_like(values).scatter(0, positions, values)
