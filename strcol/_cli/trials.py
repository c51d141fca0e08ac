"""Try `--where` on each Parquet row group, before the columns that it does not need are read."""

import dataclasses
import itertools
from collections.abc import Iterator
from functools import partial

import pyarrow.compute as pc

from strcol._cli import hints, steps
from strcol._cli.job import Job
from strcol._files import reading
from strcol._files.model import JobError, Source

_LEAST_SPARED_BYTES = 256 << 10  # Less is decoded sooner than a row group is opened again.
_TABLE_BYTES = 1 << 16  # Small, since the first row that is found ends a trial.


class Trials:
    """Each success in a row doubles the groups that then pass untried, so that trials cost little
    where most groups give rows.
    """

    def __init__(self, job: Job, batch_bytes: int) -> None:
        self._job, self._batch_bytes = job, batch_bytes
        self._narrow = reading.narrowed(job, {condition.column for condition in job.where})
        self._lead = 1.0  # the share that is still to come of what hints are judged on
        self._untried = self._next_untried = 0

    def stretches(self, source: Source) -> Iterator[Source]:
        """The pieces of a file that may give rows, and one that is ruled out for each gap."""
        tried, read = _group_bytes(self._narrow, source), _group_bytes(self._job, source)
        if read - tried <= max(tried, _LEAST_SPARED_BYTES):
            yield source
            return
        for passes, run in itertools.groupby(source.groups, partial(self._passes, source, read)):
            if passes:
                numbers = list(run)
                yield source.piece(numbers[0], numbers[-1] + 1)
            else:
                yield dataclasses.replace(source, is_ruled_out=True)

    def _passes(self, source: Source, size: int, number: int) -> bool:
        if self._lead > 0:
            rows = source.group_rows[number]
            self._lead -= max(rows / hints.SAMPLE_ROWS[-1], size / reading.TABLE_BYTES)
        elif self._untried:
            self._untried -= 1
        elif self._gives_rows(source.piece(number, number + 1)):
            self._untried, self._next_untried = self._next_untried, 2 * self._next_untried + 1
        else:
            self._next_untried = 0
            return False
        return True

    def _gives_rows(self, group: Source) -> bool:
        job = self._narrow
        tables = reading.Stream(job, _TABLE_BYTES, batch_bytes=self._batch_bytes, pieces=[group])
        try:
            return any(pc.any(steps.meets_all(job, table)).as_py() for table in tables)
        except JobError:  # It is a fault only if the job reads this far.
            return True


def _group_bytes(job: Job, source: Source) -> int:
    """Of the job's columns, in the first row group. Nothing, unless it is Parquet."""
    return sum(source.sizes_of(job.schema.names))
