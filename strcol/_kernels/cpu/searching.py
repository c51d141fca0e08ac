"""Binary search for many rows at once: each step halves the range of them all."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strcol._core import tuning
from strcol._core.options import Side
from strcol._core.order import Key
from strcol._core.threads import parallel_map, split_range, threads_for
from strcol._interop import vectors
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take_flat
from strcol._kernels.cpu import comparing, ordering
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.encoding import encode_if_few
from strcol._kernels.cpu.interface import Kernels, Rows


def suits_bisection(rows: int, sought: int) -> bool:
    """One sort of all the rows together is quicker if they are few, or mostly sought."""
    return rows >= sought and rows + sought >= tuning.DICTIONARY_MIN_ROWS


def places(kernels: Kernels, keys: ArrowKeys, sought: ArrowKeys, side: Side) -> Rows:
    """Where each row of `sought` belongs among the rows of `keys`, which are sorted."""
    column, order = sought[0]
    is_lone_text = len(sought) == 1 and buffers.has_offsets(column.type)
    if encoded := is_lone_text and encode_if_few(kernels, buffers.contiguous(column)):
        sought = [Key(buffers.chunked(encoded.values), order)]
    rows, found = bisect(kernels, keys, sought, side)
    found = vectors.scatter(found, rows)
    return encoded.look_up(found) if encoded else found


def bisect(kernels: Kernels, keys: ArrowKeys, sought: ArrowKeys, side: Side) -> tuple[Rows, Rows]:
    """The stable order of `sought`, and the places of its rows in that order.

    Each value is sought once, and in order, so that neighbours read the same rows.
    """
    data = [key.column for key in keys]
    values = [buffers.contiguous(key.column) for key in sought]
    orders = [key.order for key in keys]
    rows, begins = ordering.runs(kernels, list(map(Key, map(buffers.chunked, values), orders)))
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

    threads = threads_for(len(leaders) * len(data[0]).bit_length(), kernels.threads)
    spans = split_range(len(leaders), max(threads, len(leaders) // tuning.CPU_BATCH_ROWS))
    return rows, np.concatenate(parallel_map(search, spans, threads))[begins[:-1].cumsum() - 1]


def _pick(arrays: list[pa.Array], rows: Rows) -> list[pa.Array]:
    indices = buffers.from_numpy(rows)
    return [take_flat(array, indices) for array in arrays]
