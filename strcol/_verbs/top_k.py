"""The first rows of the order, found by discarding rows that cannot be among them."""

import math
from functools import partial
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from strcol import _routing
from strcol._adapters import wrap
from strcol._core import sampling, tuning
from strcol._core.options import Options, check_count
from strcol._engines.base import Engine, Keys
from strcol._interop import vectors
from strcol._interop.vectors import NO_ROWS, Vector, to_numpy


def top_k(data: Any, k: SupportsIndex, options: Options) -> Any:
    k = check_count("k", k, "an integer", "; descending=True gives the other end")
    frame = wrap(data)
    keys = frame.keys(options)
    per = [] if options.per is None else frame.group_keys(options.per)
    k = min(k, frame.rows)

    def work(engine: Engine[Any]) -> Any:
        if k == 0:
            return frame.take(NO_ROWS, engine)
        if per:
            return frame.take(
                _of_each_group(engine, engine.load(keys), k, engine.load(per)), engine
            )
        return frame.take(engine.top_k(engine.load(keys), k, partial(by_pivot, engine)), engine)

    return _routing.choose([*keys, *per], options, frame.on_gpu).run(work)


def _of_each_group(engine: Engine[Any], keys: Keys[Any], k: int, per: Keys[Any]) -> Vector:
    groups = engine.group(per)
    if (candidates := engine.screen_groups(keys[0], groups, k)) is None:
        rows = vectors.to_array(engine.argsort(keys))
    else:
        rows = candidates[engine.argsort(engine.pick(keys, candidates))]
    if len(rows) == groups.size:
        return rows
    # Once the groups stand together, a row is among the first k if the row k back is another's.
    codes = groups.codes[rows]
    together = engine.argsort_integers(codes)
    codes, kept = codes[together], rows >= 0
    kept[together[k:]] = codes[k:] != codes[:-k]
    return rows[kept]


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
