"""A column that has few values, as a dictionary. Each thread encodes one part of the rows."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._core import sampling, tuning
from strcol._core.threads import blocks_of, parallel_map, split_range, threads_for
from strcol._interop.arrow import buffers, dictionaries
from strcol._interop.arrow.take import take_flat
from strcol._kernels.cpu.interface import Kernels, Rows
from strcol._kernels.cpu.vectorized import NumpyKernels


class Encoded(NamedTuple):
    codes: Sequence[NDArray[np.int32]]  # of each part, into its own dictionary
    sizes: Sequence[int]  # of those dictionaries
    values: pa.Array  # the dictionaries end to end, so a value may be listed once for each part

    def look_up(self, table: NDArray[Any]) -> NDArray[Any]:
        """Each row's entry in `table`, which has one for each of `values`."""
        found = buffers.empty(sum(map(len, self.codes)), table.dtype)
        tables = np.split(table, np.cumsum(self.sizes[:-1], dtype=np.int64))
        starts = list(itertools.accumulate(map(len, self.codes), initial=0))

        def fill(part: int) -> None:
            codes, ours = self.codes[part], found[starts[part] : starts[part + 1]]
            for block in blocks_of(len(codes)):
                tables[part].take(codes[block], out=ours[block], mode="clip")

        parallel_map(fill, range(len(tables)), len(tables))
        return found

    def counts(self) -> Rows:
        """How many rows hold each of `values`."""
        return np.concatenate(parallel_map(np.bincount, self.codes, len(self.codes)))


def encode_to_sort(kernels: Kernels, array: pa.Array) -> Encoded | None:
    return encode_if_few(kernels, array) if kernels.may_sort_by_dictionary(len(array)) else None


def encode_if_few(kernels: Kernels, array: pa.Array) -> Encoded | None:
    rows = len(array)
    if rows < tuning.DICTIONARY_MIN_ROWS:
        return None
    sample = sampling.cpu_sample(rows)
    if array.null_count:
        sample = sample[buffers.are_valid(array, sample)]
    sampled = take_flat(array, buffers.from_numpy(sample))
    if not dictionaries.would_suit(sampled, rows, kernels.rows_per_value):
        return None
    threads = threads_for(rows, kernels.threads)
    parts = [array[start:stop] for start, stop in split_range(rows, threads)]
    encode = kernels.encode if buffers.has_offsets(array.type) else NumpyKernels().encode
    encoded = list(filter(None, parallel_map(encode, parts, threads)))
    if len(encoded) < len(parts):
        return None
    codes, values = zip(*encoded, strict=True)
    return Encoded(codes, list(map(len, values)), pa.concat_arrays(values))
