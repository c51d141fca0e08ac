"""The rows that wait for a sort, less those that `--limit` and `--unique` have ruled out."""

import pyarrow as pa

import strcol
from strcol._cli import gathering, memory, steps
from strcol._cli.job import Job
from strcol._core.order import Order
from strcol._files import cells
from strcol._interop.arrow import keys
from strcol._kernels.cpu.comparing import precedes


class Held:
    """Rows that tie stay in the order in which they were added."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._thins = job.limit is not None or (job.unique and job.memory_limit is not None)
        self.tables: list[pa.Table] = []
        self.weight = self._thinned_weight = 0
        self._bound: pa.Scalar | None = None  # the first key of the last row within the limit

    def add(self, table: pa.Table) -> None:
        if self._bound is not None:
            table = self._up_to_bound(table)
        if self._thins or self._job.memory_limit:  # Weighing many small chunks is slow.
            self.weight += memory.weight(self._job, table, *self.tables[-1:])
            self.weight += cells.CHUNK_BYTES * sum(it.num_chunks for it in table.columns)
        self.tables.append(table)
        # Thinning each time that the rows double keeps the work linear.
        if self._thins and self.weight > 2 * self._thinned_weight:
            best = steps.thinned(self._job, pa.concat_tables(self.tables))
            self.tables = [best]
            self.weight = self._thinned_weight = memory.weight(self._job, best)
            if len(best) == self._job.limit != 0 and _has_plain_bound(self._job):
                self._bound = self._first_key(best[-1:])[0]

    def release(self) -> pa.Table:
        """Hand over all the rows. There must be some `tables`."""
        self.weight = self._thinned_weight = 0
        return gathering.joined(self.tables)

    def _up_to_bound(self, table: pa.Table) -> pa.Table:
        key = self._job.keys[0]
        pair = self._first_key(table), self._bound, Order(key.descending, key.nulls_last)
        return strcol.filter(table, precedes([pair], 1, or_ties=True), **self._job.route)

    def _first_key(self, table: pa.Table) -> pa.ChunkedArray:
        return keys.comparable(table[self._job.keys[0].column], "bytes")


def _has_plain_bound(job: Job) -> bool:
    """A derived key must check every row."""
    return steps.is_plain(job, job.keys[0]) and not (job.per or any(map(job.derives, job.keys)))
