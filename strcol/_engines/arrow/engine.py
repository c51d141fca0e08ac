"""The primitives, on Arrow columns."""

import itertools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.options import End, Side
from strcol._core.order import Key, Order
from strcol._core.strings import INT32_MAX
from strcol._core.threads import parallel_map, split_range, threads_for
from strcol._engines.arrow import filtering, screening
from strcol._engines.base import Codes, Engine, Groups, Keys, TopK
from strcol._interop import columns, vectors
from strcol._interop.arrow import buffers
from strcol._interop.columns import Column
from strcol._interop.vectors import Vector
from strcol._kernels.cpu import comparing, grouping, ordering, presorted, searching
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.encoding import encode_to_sort
from strcol._kernels.cpu.interface import Kernels
from strcol._kernels.cpu.vectorized import NumpyKernels

_UNIQUE = pc.get_function("unique")


class ArrowEngine(Engine[pa.ChunkedArray]):
    _kernels: Kernels = NumpyKernels()

    def load(self, keys: Keys[Column]) -> ArrowKeys:
        return [Key(columns.key_on_host(column), order) for column, order in keys]

    def count(self, keys: ArrowKeys) -> int:
        return len(keys[0].column)

    def pick(self, keys: ArrowKeys, rows: Vector) -> ArrowKeys:
        return comparing.pick(keys, rows)

    def argsort(self, keys: ArrowKeys) -> Vector:
        return presorted.argsort(self._kernels, keys)

    def argsort_integers(self, integers: NDArray[np.integer]) -> Vector:
        return self.argsort([Key(buffers.chunked(buffers.from_numpy(integers)), Order())])

    def runs(self, keys: ArrowKeys) -> tuple[Vector, Vector]:
        return presorted.runs(self._kernels, keys)

    def factorize(self, keys: ArrowKeys) -> Codes:
        return Codes(*grouping.classes(self._kernels, keys).numbered(self._kernels.threads))

    def group(self, keys: ArrowKeys) -> Groups:
        classes = grouping.classes(self._kernels, keys).counted(self._kernels.threads)
        return Groups(classes.codes, classes.size)

    def search(self, keys: ArrowKeys, sought: slice, side: Side) -> Vector:
        others = slice(sought.stop, None) if side == "left" else slice(sought.start)
        data, values = (comparing.sliced(keys, rows) for rows in (others, sought))
        places = searching.places(self._kernels, data, values, side)
        return super().search(keys, sought, side) if places is None else places

    def screen_groups(self, key: Key[pa.ChunkedArray], groups: Groups, k: int) -> Vector | None:
        return screening.by_group(self._kernels, key, groups, k)

    def is_sorted(self, keys: ArrowKeys) -> bool:
        return comparing.sorted_rows(keys, self._kernels.threads) == self.count(keys)

    def rows_up_to(self, keys: ArrowKeys, pivot: int) -> Vector:
        rows = self.count(keys)

        def find(span: tuple[int, int]) -> NDArray[np.int64]:
            start, stop = span
            pairs = ((column[start:stop], column[pivot], order) for column, order in keys)
            found = comparing.precedes(pairs, len(keys), or_ties=start <= pivot)
            return vectors.host_positions(buffers.contiguous(found)) + start

        threads = threads_for(rows, self._kernels.threads)
        cuts = sorted({pivot + 1, rows, *(start for start, _ in split_range(rows, threads))})
        return np.concatenate(parallel_map(find, list(itertools.pairwise(cuts)), threads))

    def unique_rows(self, keys: ArrowKeys, keep: End) -> Vector:
        classes = grouping.classes(self._kernels, keys)
        return classes.first_rows() if keep == "first" else classes.last_rows()

    def true_rows(self, mask: Vector) -> Vector:
        # The mask stands in for its positions, since Arrow may filter faster than it takes.
        return vectors.to_arrow(mask)

    def take(self, held: Sequence[Column], rows: Vector) -> list[Column]:
        if not isinstance(rows, pa.BooleanArray):
            return columns.take(held, rows)
        if all(map(columns.is_on_host, held)):
            return filtering.filter_columns(held, rows)
        return columns.take(held, vectors.host_positions(rows))

    def top_k(self, keys: ArrowKeys, k: int, general: TopK[pa.ChunkedArray]) -> Vector:
        return screening.top_k(keys, k, general)

    def sorted_values(self, key: Key[pa.ChunkedArray]) -> pa.ChunkedArray | None:
        """Few values are counted and repeated, since equal strings cannot be told apart."""
        if not _is_joinable_text(key.column):
            return None
        values = (
            buffers.chunked(buffers.contiguous(key.column))
            if key.column.num_chunks > 1
            else key.column
        )
        keys = self.load([Key(values, key.order)])
        if (rows := presorted.by_shortcut(self._kernels, keys)) is not None:
            return self.take([values], rows)[0]
        if encoded := encode_to_sort(self._kernels, values.chunk(0)):
            values = buffers.chunked(encoded.values)
            order = self.argsort([Key(values, key.order)])
            return self._repeat(values, order, encoded.counts()[order])
        return self.take([values], ordering.argsort(self._kernels, keys, has_many_values=True))[0]

    def _repeat(self, values: pa.ChunkedArray, rows: Vector, counts: Vector) -> pa.ChunkedArray:
        """Of a long run, only a block or two are taken row by row. The rest are copies of one."""
        block = tuning.ARROW_REPEATED_ROWS
        copies = (counts // block - 1).clip(0)
        if 2 * block * copies.sum() <= counts.sum():  # Joining them copies the other rows again.
            return self.take([values], rows.repeat(counts))[0]
        counts, pieces, start = counts - copies * block, [], 0
        array = buffers.contiguous(self.take([values], rows.repeat(counts))[0])
        for stop, count in zip(counts.cumsum()[copies > 0], copies[copies > 0], strict=True):
            pieces += [array[start:stop], *[array[stop - block : stop]] * count]
            start = stop
        return buffers.chunked(pa.concat_arrays([*pieces, array[start:]]))

    def unique_values(self, key: Key[pa.ChunkedArray]) -> pa.ChunkedArray | None:
        """On too few rows for threads, Arrow's one call takes 0.3 to 0.9 times as long as a take.

        It is slower only on long strings that are all distinct, up to 2.3 times at 2,000 bytes.
        """
        values = len(key.column) - key.column.null_count
        if threads_for(values, 2) > 1 or not _is_joinable_text(key.column):
            return None
        return buffers.chunked(_UNIQUE.call([self.load([key])[0].column]))


def _is_joinable_text(column: pa.ChunkedArray) -> bool:
    """Joining chunks past 2 GiB would change the type."""
    return buffers.has_offsets(column.type) and (
        column.num_chunks == 1 or column.nbytes <= INT32_MAX
    )
