"""The native engine on the CPU: the Arrow engine's algorithms, over kernels compiled by numba."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from strcol._core import sampling, tuning
from strcol._core.order import Key
from strcol._core.sparse import true_places
from strcol._core.threads import parallel_map
from strcol._engines import gathering
from strcol._engines.arrow.engine import ArrowEngine
from strcol._engines.base import Keys, TopK
from strcol._interop import columns, vectors
from strcol._interop.arrow import buffers, dictionaries, soundness
from strcol._interop.arrow.take import slices_rows
from strcol._interop.columns import Column
from strcol._interop.vectors import Vector
from strcol._kernels.compiled import numba_kernels
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.interface import Rows

_ById = dict[int, pa.Array]


class NumbaEngine(ArrowEngine):
    def __init__(self) -> None:
        self._kernels = self._numba = numba_kernels()
        # A key is usually taken as well, and should be checked only once.
        self._checked: dict[int, pa.ChunkedArray] = {}

    def load(self, keys: Keys[Column]) -> ArrowKeys:
        loaded = super().load(keys)
        self._check([key.column for key in loaded])
        return loaded

    def pick(self, keys: ArrowKeys, rows: Vector) -> ArrowKeys:
        taken = self.take([key.column for key in keys], rows)
        return [Key(column, key.order) for column, key in zip(taken, keys, strict=True)]

    def rows_up_to(self, keys: ArrowKeys, pivot: int) -> Vector:
        """The kernel compares on the first key, and leaves the later ones only its ties."""
        if not _suits_kernel(keys[0].column):
            return super().rows_up_to(keys, pivot)
        (column, order), later = keys[0], keys[1:]
        signs = self._numba.compare_to_row(column, pivot)
        precedes, tied = signs == -order.direction, true_places(signs == 0)
        place = int(tied.searchsorted(pivot))
        among_ties = (
            super().rows_up_to(self.pick(later, tied), place) if later else slice(place + 1)
        )
        precedes[tied[among_ties]] = True
        return true_places(precedes)

    def take(self, held: Sequence[Column], rows: Vector) -> list[Column]:
        if not held or not columns.is_on_host(held[0]):
            return super().take(held, rows)
        if isinstance(rows, pa.BooleanArray) and any(column.num_chunks > 1 for column in held):
            self._check(held)
            return super().take(held, rows)  # Arrow filters chunks without joining them.
        positions = np.ascontiguousarray(vectors.host_positions(rows))
        self._check(held, positions)
        is_short = len(held) > 1 and len(positions) < tuning.CPU_GATHERED_ROWS
        numbers = self._gather_numbers(held, positions)
        if is_short or not (numbers or any(buffers.has_offsets(column.type) for column in held)):
            return super().take(held, rows)
        return gathering.take(held, positions, partial(self._gather, positions, numbers))

    def top_k(self, keys: ArrowKeys, k: int, general: TopK[pa.ChunkedArray]) -> Vector:
        """On many rows, the kernel compares whole strings quicker than they can be screened."""
        if self.count(keys) >= tuning.CPU_UNSCREENED_ROWS and _suits_kernel(keys[0].column):
            return general(keys, k)
        return super().top_k(keys, k, general)

    def _gather(self, positions: Rows, done: _ById, column: pa.ChunkedArray) -> pa.Array | None:
        if buffers.has_offsets(column.type) and _is_in_reach(column, positions):
            return self._numba.gather(buffers.contiguous(column), positions)
        return done.get(id(column))

    def _gather_numbers(self, held: Sequence[pa.ChunkedArray], positions: Rows) -> _ById:
        """Arrow's take does not prefetch, which counts only where rows lie far apart."""
        if len(positions) < tuning.CPU_GATHERED_NUMBERS or not sampling.are_scattered(positions):
            return {}

        def gather(column: pa.ChunkedArray) -> pa.Array:
            return self._numba.gather_numbers(buffers.contiguous(column), positions)

        ours = [it for it in held if _holds_words(it) and _is_in_reach(it, positions)]
        # Threads share out many columns, and otherwise the rows of each.
        threads = self._numba.threads if len(ours) >= 2 * self._numba.threads else 1
        return dict(zip(map(id, ours), parallel_map(gather, ours, threads), strict=True))

    def _check(self, held: Sequence[pa.ChunkedArray], taken: Rows | None = None) -> None:
        for column in held:
            # Only the codes of such a dictionary move, and checking it would outlast that.
            if id(column) in self._checked or dictionaries.outnumbers_rows(column):
                continue
            if taken is None or not _is_mostly_unread(column, len(taken)):
                soundness.check_offsets(column)
                self._checked[id(column)] = column
            elif column.num_chunks == 1:  # Rows of several chunks are checked as they are sliced.
                soundness.check_rows(column.chunk(0), taken)


def _is_in_reach(column: pa.ChunkedArray, positions: Rows) -> bool:
    """A kernel needs one chunk, and joining several for a few rows would copy the rest."""
    return column.num_chunks == 1 or buffers.repays_joining(len(column), len(positions))


def _holds_words(column: pa.ChunkedArray) -> bool:
    """A column of the type null has no width, but it has nulls."""
    kind = column.type
    return pa.types.is_primitive(kind) and not column.null_count and kind.bit_width in (32, 64)


def _is_mostly_unread(column: pa.ChunkedArray, taken: int) -> bool:
    are_few = taken * tuning.CPU_CHECKED_ROWS_PER_INDEX < len(column)
    if not (are_few and buffers.has_offsets(column.type)):
        return False
    return column.num_chunks == 1 or slices_rows(column, taken)


def _suits_kernel(column: pa.ChunkedArray) -> bool:
    is_plain = buffers.has_offsets(column.type) and not column.null_count
    return is_plain and not buffers.has_short_chunks(column)
