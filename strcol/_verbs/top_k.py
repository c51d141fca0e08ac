"""The first rows of the order, found by discarding rows that cannot be among them."""

import math
from functools import partial
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from strcol._core import sampling, tuning
from strcol._core.options import Options, check_count
from strcol._engines.base import Engine, Keys
from strcol._interop.vectors import NO_ROWS, Vector, to_numpy
from strcol._verbs import prepare


def top_k(data: Any, k: SupportsIndex, options: Options) -> Any:
    frame, keys, route = prepare(data, options)
    k = min(check_count("k", k, "an integer", "; descending=True gives the other end"), frame.rows)

    def work(engine: Engine[Any]) -> Any:
        first = engine.top_k(engine.load(keys), k, partial(by_pivot, engine)) if k else NO_ROWS
        return frame.take(first, engine)

    return route.run(work)


def by_pivot(engine: Engine[Any], keys: Keys[Any], k: int) -> Vector:
    """Sort only the rows that do not follow a pivot, which is drawn from a sample."""
    rows = engine.count(keys)
    if k * tuning.TOP_K_ROWS_PER_RESULT > rows:
        return engine.argsort(keys)[:k]
    sample = pivot_sample(rows, k)
    ranked = sample[to_numpy(engine.argsort(engine.pick(keys, sample)))]
    rank = min(sampling.likely_rank(k, len(sample), rows), k - 1)
    candidates = engine.rows_up_to(keys, int(ranked[rank]))
    if len(candidates) < k:  # The sample's own k-th row has k rows up to it, so it cannot fail.
        candidates = engine.rows_up_to(keys, int(ranked[k - 1]))
    return candidates[engine.argsort(engine.pick(keys, candidates))[:k]]


def pivot_sample(rows: int, k: int) -> NDArray[np.int64]:
    """A larger sample leaves fewer candidates. This size keeps both of their sorts small."""
    return sampling.sample_rows(rows, max(k, math.isqrt(k * rows) // 4))
