"""One thread pool for work that releases the GIL: Arrow kernels, NumPy sorts and numba."""

import contextlib
import functools
import itertools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from typing import TypeVar

from strcol._core import tuning

Item = TypeVar("Item")
Result = TypeVar("Result")


class _State(threading.local):
    busy = False  # whether this thread is doing its share of a `parallel_map`


_state = _State()


@functools.cache
def _pool() -> futures.Executor:
    return futures.ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="strcol")


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """Apply `function` to each item on up to `threads` threads, the caller's among them."""
    threads = min(threads, len(items))
    if threads <= 1 or _state.busy:
        return [function(item) for item in items]

    results: dict[int, Result] = {}
    tickets = itertools.count()

    def drain() -> None:
        _state.busy = True
        try:
            while (ticket := next(tickets)) < len(items):
                results[ticket] = function(items[ticket])
        finally:
            _state.busy = False

    helpers = []
    # Once the main thread has ended the pool refuses work, and the caller does it all.
    with contextlib.suppress(RuntimeError):
        for _ in range(threads - 1):
            helpers.append(_pool().submit(drain))
    try:
        drain()
    finally:
        # A helper still queued behind another caller's work has nothing left to do.
        started = [helper for helper in helpers if not helper.cancel()]
        futures.wait(started)
    for helper in started:
        helper.result()
    return [results[ticket] for ticket in range(len(items))]


def threads_for(rows: int, limit: int, rows_each: int | None = None) -> int:
    """How many threads repay their start on this many rows. Within `parallel_map`, none does."""
    wanted = rows // (rows_each or tuning.CPU_ROWS_PER_THREAD)
    return 1 if _state.busy else max(1, min(limit, wanted))


def blocks_of(rows: int) -> list[slice]:
    """Cut rows into equal blocks, small enough that NumPy's temporary arrays stay in the cache."""
    return [slice(*span) for span in split_range(rows, rows // tuning.CPU_BLOCK_ROWS + 1)]


def split_range(size: int, parts: int, multiple: int = 1) -> list[tuple[int, int]]:
    """Cut `range(size)` into at most `parts` spans that start at multiples of `multiple`."""
    step = max(1, -(-size // (parts * multiple))) * multiple
    return [(start, min(start + step, size)) for start in range(0, size, step)]
