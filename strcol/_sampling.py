"""Row samples that steer the choice of algorithm. They change the speed, never the answer."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from strcol import _tuning

_GOLDEN_RATIO = (5**0.5 - 1) / 2


def sample_rows(rows: int, size: int) -> NDArray[np.int64]:
    """Pick one row from each of `size` equal stretches, in increasing order.

    The place within a stretch varies, so that periodic data cannot line up with the sample.
    """
    if size >= rows:
        return np.arange(rows)
    stride = rows // size
    stretches = np.arange(size)
    jitter = (stretches * stretches * int(_GOLDEN_RATIO * 2**20) >> 7) % stride
    return stretches * rows // size + jitter


def shows_few_values(distinct: int, sampled: int) -> bool:
    return distinct <= sampled * _tuning.FEW_VALUES_SHARE


def hopeful_rank(k: int, sampled: int, rows: int) -> int:
    """A rank within a sample that nearly always has `k` of all the rows before it."""
    return 3 * k * sampled // (2 * rows) + 2


def pivot_sample(rows: int, k: int) -> NDArray[np.int64] | None:
    """Rows whose `k`-th smallest bounds the top `k` of all, or None if a sort is as cheap.

    About `k * rows / size` rows precede that pivot, so this size balances the two small sorts.
    """
    size = math.isqrt(k * rows)
    return sample_rows(rows, size) if k > 0 and 16 * k <= rows else None
