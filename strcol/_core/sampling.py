"""Which rows to look at first. The choice changes the speed, never the answer.

A sample has one row from each of several equal stretches. Its place within a stretch varies, so
that periodic data cannot line up with it. It is not random, so that a repeated call, or a Dask
task that runs again, does the same work.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from strcol._core import tuning

GOLDEN_RATIO = (5**0.5 - 1) / 2  # Its multiples spread evenly, modulo 1.


def sample_rows(rows: int, size: int) -> NDArray[np.int64]:
    """`size` of the rows, in increasing order."""
    if size >= rows:
        return np.arange(rows)
    stretches = np.arange(size)
    return stretches * rows // size + _places_within(stretches, rows // size)


def cpu_sample(rows: int) -> NDArray[np.int64]:
    """Enough rows to tell whether a column has few values, at a small share of a pass over it."""
    return sample_rows(rows, min(tuning.CPU_SAMPLE_ROWS, -(-rows // 128)))


def sample_part(start: int, stop: int, stride: int) -> NDArray[np.int64]:
    """Sample one row in `stride` of a long table. Returns those of one part, counted within it."""
    stretches = np.arange(start // stride, stop // stride + 1)
    rows = stretches * stride + _places_within(stretches, stride)
    return rows[(start <= rows) & (rows < stop)] - start


def _places_within(stretches: NDArray[np.int64], stride: int) -> NDArray[np.int64]:
    return (stretches * stretches * int(GOLDEN_RATIO * 2**20) >> 7) % stride


def shows_few_values(
    counts: NDArray[np.int64], rows: int, repeats: int = tuning.ROWS_PER_VALUE
) -> bool:
    """Whether a column suits a dictionary, given how often each value occurs in its sample.

    `repeats` is how many rows for each value repay one, if all are about equally frequent.
    """
    if len(counts) <= counts.sum() * tuning.FEW_VALUES_SHARE:
        return True
    # Chao's estimate of how many values the sample missed. Frequent values do not sway it.
    once, twice = np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)
    values = len(counts) + once * (once - 1) / (2 * twice + 2)
    # It falls short for a long tail of rare values, whose head gives most of the equal pairs.
    is_even = counts @ (counts - 1) // 2 <= tuning.CPU_EVEN_PAIRS * twice
    repeats = repeats if is_even else tuning.ROWS_PER_VALUE
    return bool(values <= min(tuning.CPU_FEW_VALUES, rows / repeats))


def likely_rank(k: int, sampled: int, rows: int) -> int:
    """A rank within a sample that nearly always has `k` of all the rows before it."""
    return 3 * k * sampled // (2 * rows) + 2


def growing_blocks(size: int) -> Iterator[tuple[int, int]]:
    """Cut `range(size)` into ever larger spans, so that a search can stop early at little cost."""
    start, length = 0, tuning.FIRST_BLOCK_ROWS
    while start < size:
        yield start, min(start + length, size)
        start, length = start + length, min(length * 32, tuning.MAX_BLOCK_ROWS)


def are_scattered(positions: NDArray[np.integer]) -> bool:
    """Whether most of them lie so far from the one before that each must wait on memory."""
    sample = sample_rows(len(positions) - 1, 64)
    is_far = abs(positions[sample + 1] - positions[sample]) > tuning.ARROW_SCATTERED_STRIDE
    return 2 * int(np.count_nonzero(is_far)) > len(sample)
