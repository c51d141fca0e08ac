"""Binary search for many rows at once: each step halves the range of them all."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.options import Side
from strcol._core.threads import blocks_of, parallel_map, split_range, threads_for
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take_flat
from strcol._kernels.cpu import comparing
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.interface import Batch, Rows


def of_runs(keys: ArrowKeys, sought: ArrowKeys, runs: Batch, side: Side, threads: int) -> Rows:
    """The places of the rows of `sought`, in the order of its `runs`.

    Each value is sought once, and in order, so that neighbours read the same rows.
    """
    data = [key.column for key in keys]
    values = [buffers.contiguous(key.column) for key in sought]
    orders = [key.order for key in keys]
    rows, begins = runs
    leaders = rows[begins[:-1]]
    # Newer pyarrow has a kernel for the plainest case.
    has_nulls = data[0].null_count or values[0].null_count
    is_plain = len(keys) == 1 and not (orders[0].descending or has_nulls)
    suits_arrow = is_plain and hasattr(pc, "search_sorted") and data[0].type == values[0].type
    if not suits_arrow:  # That reads the chunks where they lie.
        data = list(map(buffers.contiguous, data))

    def search(span: tuple[int, int]) -> Rows:
        chosen = _pick(values, leaders[slice(*span)])
        if suits_arrow:
            return buffers.values_of(pc.search_sorted(*data, *chosen, side=side), np.int64)
        lows, size = np.zeros(span[1] - span[0], np.int64), len(data[0]) + 1
        while half := size // 2:
            pairs = zip(_pick(data, lows + (half - 1)), chosen, orders, strict=True)
            lows += half * buffers.flags_of(
                comparing.precedes(pairs, len(keys), or_ties=side == "right")
            )
            size -= half
        return lows

    threads = threads_for(len(leaders) * len(data[0]).bit_length(), threads)
    spans = split_range(len(leaders), max(threads, len(leaders) // tuning.CPU_BATCH_ROWS))
    return np.concatenate(parallel_map(search, spans, threads))[begins[:-1].cumsum() - 1]


def _pick(arrays: list[pa.Array], rows: Rows) -> list[pa.Array]:
    indices = buffers.from_numpy(rows)
    return [take_flat(array, indices) for array in arrays]


def of_numbers(data: NDArray[Any], sought: NDArray[Any], side: Side, threads: int) -> Rows:
    """The places of numbers among ascending ones. They are quicker to seek than to sort first."""
    data = np.require(data, requirements=("A", "C"))  # Or NumPy copies it at each step.
    found = np.empty(len(sought), np.int64)
    precedes = np.less if side == "left" else np.less_equal

    def search(block: slice) -> None:
        values, lows = sought[block], found[block]
        first, last = data.searchsorted(np.array([values.min(), values.max()]), side).tolist()
        is_short = len(values) < tuning.CPU_STEPPED_VALUES
        ascends = not is_short and (values[:-1] <= values[1:]).all()
        if is_short or (ascends and 2 * (last - first) < len(values)):
            np.add(data[first:last].searchsorted(values, side), first, out=lows)
            return
        # Unless neighbours mostly share a place, `searchsorted` mispredicts a branch at each step.
        lows[:], size = _ranges(data, values, side) if ascends else (first, last - first + 1)
        while half := size // 2:
            lows += precedes(data[half - 1 :].take(lows), values) * half
            size -= half

    threads = threads_for(len(sought) * len(data).bit_length() // 4, threads)
    parallel_map(search, blocks_of(len(sought)), threads)
    return found


def _ranges(data: NDArray[Any], ascending: NDArray[Any], side: Side) -> tuple[Rows, int]:
    """For each value, the first of some places that hold its own; and how many those are."""
    step = tuning.CPU_VALUES_PER_LANDMARK
    landmarks = data.searchsorted(np.append(ascending[::step], ascending[-1:]), side)
    size = int(np.diff(landmarks).max()) + 1
    return np.minimum(landmarks[:-1], len(data) + 1 - size).repeat(step)[: len(ascending)], size
