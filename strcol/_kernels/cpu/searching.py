"""Where values belong among sorted rows, by the way that suits their kind and their number."""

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
    if len(keys) == 1 and not (is_text or order.descending or data.null_count or values.null_count):
        dtype = buffers.numpy_dtype(values.type)
        among, numbers = (buffers.values_of(buffers.contiguous(it), dtype) for it in (data, values))
        return bisecting.of_numbers(among, numbers, side, kernels.threads)
    if len(data) < len(values) or len(data) + len(values) < tuning.DICTIONARY_MIN_ROWS:
        return None

    sought = [Key(buffers.chunked(buffers.contiguous(column)), it) for column, it in sought]
    if encoded := is_text and len(keys) == 1 and encode_if_few(kernels, sought[0].column.chunk(0)):
        sought = [Key(buffers.chunked(encoded.values), order)]
    runs = presorted.runs(kernels, sought)
    found = vectors.scatter(bisecting.of_runs(keys, sought, runs, side, kernels.threads), runs.rows)
    return encoded.look_up(found) if encoded else found
