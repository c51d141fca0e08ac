"""One look at a sample of a string column, which decides how Arrow will sort it."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from strcol._core import sampling, tuning
from strcol._engines.arrow import prefixes
from strcol._interop.arrow import buffers
from strcol._interop.arrow.take import take


class Survey(NamedTuple):
    """The sample is held as Python bytes: on so few rows, an Arrow call costs more than a set."""

    values: list[bytes]  # in input order, without nulls, which cost a sort nothing
    rows: int  # in the whole column

    @property
    def has_few_values(self) -> bool:
        if len(set(self.values)) == len(self.values):
            return False
        counts = np.fromiter(Counter(self.values).values(), np.int64)
        return sampling.shows_few_values(counts, self.rows)

    @property
    def differs_early(self) -> bool:
        width = prefixes.width_for(self.rows)
        heads = {value[:width] for value in self.values}
        return len(heads) > len(self.values) * tuning.FEW_VALUES_SHARE

    def may_be_sorted(self, descending: bool) -> bool:
        return self.values == sorted(self.values, reverse=descending)

    def quantiles(self, parts: int) -> list[bytes]:
        """Up to `parts - 1` distinct values that divide the column about evenly."""
        ranked = sorted(self.values)
        return sorted({ranked[len(ranked) * part // parts] for part in range(1, parts)})


def survey(column: pa.Array | pa.ChunkedArray) -> Survey | None:
    """None for other types than strings, and where the rows are too few to repay a sample."""
    rows = len(column)
    if rows < tuning.DICTIONARY_MIN_ROWS or not buffers.has_offsets(column.type):
        return None
    positions = sampling.sample_rows(rows, min(tuning.SAMPLE_ROWS, rows // 128))
    sample = buffers.as_binary(buffers.contiguous(take(buffers.chunked(column), positions)))
    return Survey([value for value in sample.to_pylist() if value is not None], rows)
