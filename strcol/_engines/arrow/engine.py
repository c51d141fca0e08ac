"""The primitives, on Arrow columns."""

import itertools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core.options import Keep
from strcol._core.order import Key
from strcol._core.strings import INT32_MAX
from strcol._core.threads import parallel_map, split_range
from strcol._engines.arrow import comparing, ordering, screening
from strcol._engines.arrow.comparing import ArrowKeys
from strcol._engines.base import Engine, Keys, TopK
from strcol._interop import columns, vectors
from strcol._interop.arrow import buffers, dictionaries
from strcol._interop.arrow.take import take
from strcol._interop.columns import Column
from strcol._interop.vectors import Vector

_FILTER, _UNIQUE = pc.get_function("filter"), pc.get_function("unique")


class ArrowEngine(Engine[pa.ChunkedArray]):
    def load(self, keys: Keys[Column]) -> ArrowKeys:
        return [Key(columns.key_on_host(column), order) for column, order in keys]

    def count(self, keys: ArrowKeys) -> int:
        return len(keys[0].column)

    def pick(self, keys: ArrowKeys, rows: Vector) -> ArrowKeys:
        return screening.pick(keys, rows)

    def argsort(self, keys: ArrowKeys) -> Vector:
        return ordering.argsort(keys)

    def is_sorted(self, keys: ArrowKeys) -> bool:
        return comparing.is_sorted(keys)

    def rows_up_to(self, keys: ArrowKeys, pivot: int) -> Vector:
        rows, values = self.count(keys), [key.column[pivot] for key in keys]

        def find(span: tuple[int, int]) -> NDArray[np.int64]:
            start, stop = span
            part = [key.column[start:stop] for key in keys]
            found = comparing.precedes(part, values, keys, or_ties=start <= pivot)
            return vectors.host_positions(buffers.contiguous(found)) + start

        threads = ordering.threads_for(rows)
        cuts = sorted({pivot + 1, rows, *(start for start, _ in split_range(rows, threads))})
        return np.concatenate(parallel_map(find, list(itertools.pairwise(cuts)), threads))

    def unique_rows(self, keys: ArrowKeys, keep: Keep) -> Vector:
        codes, values = dictionaries.deduplicate(keys[0].column, take)
        for key in keys[1:]:
            more_codes, more = dictionaries.deduplicate(key.column, take)
            pairs = buffers.from_numpy(codes.astype(np.int64) * len(more) + more_codes)
            codes, values = dictionaries.deduplicate(buffers.chunked(pairs), take)
        kept = np.full(len(values), len(codes) if keep == "first" else 0)
        (np.minimum if keep == "first" else np.maximum).at(kept, codes, np.arange(len(codes)))
        return np.sort(kept)

    def true_rows(self, mask: Vector) -> Vector:
        # The mask stands in for its positions, since Arrow filters faster than it takes.
        return vectors.to_arrow(mask)

    def take(self, held: Sequence[Column], rows: Vector) -> list[Column]:
        if not isinstance(rows, pa.BooleanArray):
            return columns.take(held, rows)
        if len(held) == 1 and columns.is_on_host(held[0]) and buffers.is_flat(held[0].type):
            return [_FILTER.call([held[0], rows])]
        return columns.take(held, vectors.host_positions(rows))

    def top_k(self, keys: ArrowKeys, k: int, general: TopK[pa.ChunkedArray]) -> Vector:
        return screening.top_k(keys, k, general)

    def sorted_values(self, key: Key[pa.ChunkedArray]) -> pa.ChunkedArray:
        return ordering.sort_column(key)

    def unique_values(self, key: Key[pa.ChunkedArray]) -> pa.ChunkedArray | None:
        column = key.column
        if buffers.has_offsets(column.type) and (
            column.num_chunks == 1 or column.nbytes <= INT32_MAX
        ):
            return buffers.chunked(_UNIQUE.call([column]))
        return None
