"""Keys that were seen long ago, of which new rows need be compared with only a few."""

import numpy as np
import pyarrow as pa

import strcol
from strcol._cli import steps
from strcol._cli.job import Job
from strcol._core import tuning
from strcol._files import cells
from strcol._interop.arrow import buffers, keys
from strcol._kernels.cpu import first_equals
from strcol._kernels.cpu.interface import Flags, Rows, Words
from strcol._kernels.cpu.vectorized import NumpyKernels

_LEAST_BYTES = 32 << 20  # A quarter of this saved up to a fifth of the memory, but took longer.
_SLOTS_PER_ROW = 64  # At most one in this many keys is a rival by chance.
_MOST_ROWS_PER_HASH = 4


class Archive:
    """Holds values of the job's `per`, with a hash of those columns that have one throughout."""

    def __init__(self, job: Job) -> None:
        self._route = job.route
        plain = [key.column for key in job.per if steps.is_plain(job, key)]
        self._hashed = plain[: tuning.CPU_HASHED_KEYS]
        self._parts: list[tuple[pa.Table, Words]] = []

    @property
    def rows(self) -> int:
        return sum(len(part) for part, _ in self._parts)

    def accepts(self, table: pa.Table) -> bool:
        """Keep `table`, unless it is small, or its hashes would rule out too few of its rows."""
        if not self._hashed or cells.size_of(table) < _LEAST_BYTES:
            return False
        hashes = self._hashes(table)
        distinct = 1 + np.count_nonzero(np.diff(np.sort(hashes)))
        if distinct * _MOST_ROWS_PER_HASH < len(table):
            return False
        copy = strcol.take(table, np.arange(len(table)), **self._route)  # It may be a slice.
        self._parts.append((copy, hashes))
        return True

    def rivals(self, table: pa.Table) -> list[pa.Table]:
        """All the keys that equal one in `table`, and a few others."""
        if not self._parts:
            return []
        is_used = np.zeros(1 << (_SLOTS_PER_ROW * len(table) - 1).bit_length(), np.bool_)
        is_used[_slots(self._hashes(table), is_used)] = True
        return [
            strcol.filter(part, is_used.take(_slots(hashes, is_used)), **self._route)
            for part, hashes in self._parts
        ]

    def _hashes(self, table: pa.Table) -> Words:
        arrays = [buffers.contiguous(keys.comparable(table[it], "bytes")) for it in self._hashed]
        return first_equals.hashes_of(NumpyKernels(), arrays)


def _slots(hashes: Words, table: Flags) -> Rows:
    return hashes.view(np.int64) & (len(table) - 1)
