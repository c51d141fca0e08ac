"""Where values belong among sorted rows, by the way that suits their kind and their number."""

from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.options import Side
from strcol._core.order import Key, Order
from strcol._interop import vectors
from strcol._interop.arrow import buffers
from strcol._kernels.cpu import bisecting, ordering, presorted
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.encoding import encode_if_few
from strcol._kernels.cpu.interface import Kernels, Rows


def places(kernels: Kernels, keys: ArrowKeys, sought: ArrowKeys, side: Side) -> Rows | None:
    """None where one sort of all the rows together is quicker: they are few, or mostly sought."""
    (data, order), values = keys[0], sought[0].column
    is_text = buffers.has_offsets(values.type)
    if len(keys) == 1 and not is_text and (numbers := _ascending(data, values, order)):
        return bisecting.of_numbers(*numbers, side, kernels.threads)
    if len(data) < len(values) or len(data) + len(values) < tuning.DICTIONARY_MIN_ROWS:
        return None

    sought = [Key(buffers.chunked(buffers.contiguous(column)), it) for column, it in sought]
    if encoded := is_text and len(keys) == 1 and encode_if_few(kernels, sought[0].column.chunk(0)):
        sought = [Key(buffers.chunked(encoded.values), order)]
    runs = presorted.runs(kernels, sought)
    found = vectors.scatter(bisecting.of_runs(keys, sought, runs, side, kernels.threads), runs.rows)
    return encoded.look_up(found) if encoded else found


def _ascending(
    data: pa.ChunkedArray, values: pa.ChunkedArray, order: Order
) -> tuple[NDArray[Any], NDArray[Any]] | None:
    """Both as plain numbers that ascend in this order. None if that is dear, or takes two keys."""
    if not (order.descending or data.null_count or values.null_count):
        dtype = buffers.numpy_dtype(values.type)
        among, sought = (buffers.values_of(buffers.contiguous(it), dtype) for it in (data, values))
        return among, sought
    if len(data) > len(values) * tuning.CPU_FOLDED_ROWS_PER_SOUGHT:
        return None
    both = pa.concat_arrays([*data.chunks, *values.chunks])
    folded, *apart = ordering.as_integers(both, order)
    return None if apart else (folded[: len(data)], folded[len(data) :])
