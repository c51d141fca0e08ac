"""An integer for each row, which settles most of an order without comparing any two."""

import os
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core.order import Order
from strcol._core.sampling import sample_rows
from strcol._core.threads import blocks_of, parallel_map, threads_for
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take_flat
from strcol._kernels.cpu.interface import Kernels, StringKey
from strcol._kernels.cpu.ordering import as_integers
from strcol._kernels.cpu.words import StringWords

_FIRST, _LAST = np.uint64(0), np.uint64(2**64 - 1)
_SAMPLED_ROWS, _ODD_ROWS = 64, 3


def words_of(kernels: Kernels, array: pa.Array, order: Order) -> NDArray[Any]:
    """A lesser word comes first in the order. Rows with equal ones may differ."""
    if not buffers.has_offsets(array.type):
        return as_integers(array, order)[0]
    key = StringKey(array, buffers.to_strings(array), order.descending, needs_runs=False)
    source, cells = StringWords(kernels, key), buffers.as_binary(array)
    prefix = _usual_prefix(cells)
    bound = buffers.from_bytes([prefix]).cast(cells.type)[0]
    words = np.full(len(array), _LAST if order.nulls_last else _FIRST)

    def read(block: slice) -> None:
        valid = buffers.valid_flags(part := cells[block])
        usual = valid & buffers.flags_of(pc.starts_with(part, prefix)) if prefix else valid
        if len(rows := usual.nonzero()[0] + block.start):
            # A value that is the whole prefix may fill the column, and must tie with no odd row.
            words[rows] = source.words(rows, len(prefix)).clip(_FIRST + 1, _LAST - 1)
        if len(odd := (valid & ~usual).nonzero()[0]):
            is_less = buffers.flags_of(pc.less(take_flat(part, buffers.from_numpy(odd)), bound))
            words[odd + block.start] = np.where(is_less != order.descending, _FIRST, _LAST)

    parallel_map(read, blocks_of(len(array)), threads_for(len(array), kernels.threads))
    return words


def _usual_prefix(cells: pa.Array) -> bytes:
    """What nearly all rows start with. A few blanks must not hide that the rest are URLs."""
    rows = buffers.from_numpy(sample_rows(len(cells), _SAMPLED_ROWS))
    sample = sorted(take_flat(cells, rows).drop_null().to_pylist())
    return os.path.commonprefix(sample[_ODD_ROWS:-_ODD_ROWS] or [b""])  # noqa: RUF071
