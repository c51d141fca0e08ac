"""How the CPU kernels' work is shared between threads."""

import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from strcol._core import tuning
from strcol._core.threads import parallel_map, split_range
from strcol._kernels.numba.memory import HostTies, Integers

Item = TypeVar("Item")
Result = TypeVar("Result")


class Share(NamedTuple):
    """One thread's part of a permutation, from `low` to `high`, and the ties that reach into it."""

    ties: HostTies
    first_tie: int
    low: int
    high: int


def thread_limit() -> int:
    """torch's setting. Until torch is imported, Arrow's, which has the same default."""
    getter = getattr(sys.modules.get("torch"), "get_num_threads", pa.cpu_count)
    return getter()


def threads_for(rows: int) -> int:
    return max(1, min(thread_limit(), rows // tuning.CPU_ROWS_PER_THREAD))


def run_all(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return parallel_map(function, items, len(items))


def row_spans(rows: int) -> list[tuple[int, int]]:
    """Spans of whole mask bytes, so that no two threads write to the same one."""
    return split_range(rows, threads_for(rows), multiple=8)


def run_spans(function: Callable[[int, int], Result], rows: int) -> list[Result]:
    """Call `function(start, stop)` on each thread's span of the rows."""
    return run_all(lambda span: function(span[0], span[1]), row_spans(rows))


def even_cuts(ties: HostTies) -> list[int]:
    """Places in the permutation that divide the tied rows evenly."""
    ends = np.cumsum(ties.stops - ties.starts)
    total = int(ends[-1])
    ranks = np.array([start for start, _ in split_range(total, threads_for(total))])
    owners = np.searchsorted(ends, ranks, side="right")
    return [*(ties.stops[owners] - ends[owners] + ranks).tolist(), int(ties.stops[-1])]


def shares(ties: HostTies, cuts: Sequence[int]) -> list[Share]:
    firsts = np.searchsorted(ties.stops, cuts[:-1], side="right").tolist()
    stops = np.searchsorted(ties.starts, cuts[1:]).tolist()
    return [
        Share(ties.select(slice(first, stop)), first, low, high)
        for first, stop, (low, high) in zip(firsts, stops, pairwise(cuts), strict=True)
    ]


def whole_ties(ties: HostTies, cuts: Sequence[int]) -> list[HostTies]:
    """Divide the ties near `cuts`, without cutting through any."""
    bounds = np.searchsorted(ties.starts, cuts).tolist()
    return [ties.select(slice(first, stop)) for first, stop in pairwise(bounds)]


def sort_arrays(arrays: list[Integers]) -> None:
    """Sort each array in place, first halving at its median any above one thread's share."""
    total = sum(map(len, arrays))
    threads = threads_for(total)
    fair = total // threads + 1
    while oversized := [array for array in arrays if len(array) > fair]:
        run_all(lambda array: array.partition(len(array) // 2), oversized)
        arrays = [array for array in arrays if len(array) <= fair]
        arrays += [half for a in oversized for half in (a[: len(a) // 2], a[len(a) // 2 :])]
    parallel_map(np.ndarray.sort, sorted(arrays, key=len, reverse=True), threads)
