"""How the CPU kernels' work is shared between threads."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from strcol import _tuning
from strcol._native.cpu.memory import Integers
from strcol._native.kernels import Ties
from strcol._threads import parallel_map, split_range

Item = TypeVar("Item")
Result = TypeVar("Result")


class Share(NamedTuple):
    """One thread's part of a permutation, from `low` to `high`, and the ties that reach into it."""

    ties: slice
    low: int
    high: int


def thread_limit() -> int:
    """torch's setting. Until torch is imported, Arrow's, which has the same default."""
    getter = getattr(sys.modules.get("torch"), "get_num_threads", pa.cpu_count)
    return getter()


def threads_for(rows: int) -> int:
    return max(1, min(thread_limit(), rows // _tuning.CPU_ROWS_PER_THREAD))


def run_all(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return parallel_map(function, items, len(items))


def row_spans(rows: int) -> list[tuple[int, int]]:
    """Spans of whole mask bytes, so that no two threads write to the same one."""
    return split_range(rows, threads_for(rows), multiple=8)


def even_cuts(ties: Ties[Integers]) -> list[int]:
    """Places in the permutation that divide the tied rows evenly."""
    ends = np.cumsum(ties.stops - ties.starts)
    total = int(ends[-1])
    ranks = np.array([start for start, _ in split_range(total, threads_for(total))])
    owners = np.searchsorted(ends, ranks, side="right")
    return [*(ties.stops[owners] - ends[owners] + ranks).tolist(), int(ties.stops[-1])]


def shares(ties: Ties[Integers], cuts: Sequence[int]) -> list[Share]:
    firsts = np.searchsorted(ties.stops, cuts[:-1], side="right").tolist()
    stops = np.searchsorted(ties.starts, cuts[1:]).tolist()
    return list(map(Share, map(slice, firsts, stops), cuts[:-1], cuts[1:]))


def whole_ties(ties: Ties[Integers], cuts: Sequence[int]) -> list[Ties[Integers]]:
    """Divide the ties near `cuts`, without cutting through any."""
    bounds = np.searchsorted(ties.starts, cuts).tolist()
    return [part(ties, span) for span in map(slice, bounds[:-1], bounds[1:])]


def part(ties: Ties[Integers], span: slice) -> Ties[Integers]:
    return Ties(ties.starts[span], ties.stops[span], ties.depths[span])


def sort_arrays(arrays: list[Integers]) -> None:
    """Sort each array in place, first splitting at its median any that one thread cannot carry."""
    total = sum(map(len, arrays))
    threads = threads_for(total)
    fair = total // threads + 1
    while oversized := [array for array in arrays if len(array) > fair]:
        run_all(lambda array: array.partition(len(array) // 2), oversized)
        arrays = [array for array in arrays if len(array) <= fair]
        arrays += [half for a in oversized for half in (a[: len(a) // 2], a[len(a) // 2 :])]
    parallel_map(np.ndarray.sort, sorted(arrays, key=len, reverse=True), threads)
