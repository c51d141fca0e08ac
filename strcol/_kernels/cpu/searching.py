"""Where values belong among sorted rows, by the way that suits their kind and their number."""

import numpy as np
import pyarrow as pa

from strcol._core import tuning
from strcol._core.options import Side
from strcol._core.order import Key
from strcol._interop import vectors
from strcol._interop.arrow import buffers
from strcol._kernels.cpu import bisecting, presorted
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.encoding import encode_if_few
from strcol._kernels.cpu.interface import Kernels, Rows


def places(kernels: Kernels, keys: ArrowKeys, sought: ArrowKeys, side: Side) -> Rows | None:
    """None where one sort of all the rows together is quicker: they are few, or mostly sought."""
    (data, order), values = keys[0], sought[0].column
    is_text = buffers.has_offsets(values.type)
    if len(keys) == 1 and not is_text:
        return _of_numbers(keys[0], buffers.contiguous(values), side, kernels.threads)
    if len(data) < len(values) or len(data) + len(values) < tuning.DICTIONARY_MIN_ROWS:
        return None

    sought = [Key(buffers.chunked(buffers.contiguous(column)), it) for column, it in sought]
    if encoded := is_text and len(keys) == 1 and encode_if_few(kernels, sought[0].column.chunk(0)):
        sought = [Key(buffers.chunked(encoded.values), order)]
    runs = presorted.runs(kernels, sought)
    found = vectors.scatter(bisecting.of_runs(keys, sought, runs, side, kernels.threads), runs.rows)
    return encoded.look_up(found) if encoded else found


def _of_numbers(key: Key[pa.ChunkedArray], values: pa.Array, side: Side, threads: int) -> Rows:
    """The rows' nulls stand at one end, so only the stretch beside them is searched."""
    (data, order), nulls = key, key.column.null_count
    start, first_null = (0, len(data) - nulls) if order.nulls_last else (nulls, 0)
    among = buffers.numbers_of(buffers.contiguous(data.slice(start, len(data) - nulls)))
    sought = buffers.numbers_of(values)
    valid = buffers.valid_flags(values).nonzero()[0] if values.null_count else slice(None)
    if order.descending:
        other_side: Side = "right" if side == "left" else "left"
        found = len(among) - bisecting.of_numbers(among[::-1], sought[valid], other_side, threads)
    else:
        found = bisecting.of_numbers(among, sought[valid], side, threads)
    if start:
        found += start
    if not values.null_count:
        return found
    with_nulls = np.full(len(values), first_null + nulls * (side == "right"))
    with_nulls[valid] = found
    return with_nulls
