"""A number for each key, and the key for each number."""

from typing import Any

import numpy as np

from strcol._core.options import Options, check_flag
from strcol._core.order import Need
from strcol._engines.base import Engine
from strcol._interop import columns, vectors
from strcol._interop.vectors import NO_ROWS
from strcol._verbs import prepare


def factorize(data: Any, sort: bool, options: Options) -> tuple[Any, Any]:
    sort = check_flag("sort", sort)
    frame, keys, route = prepare(data, options, need=Need.ORDER if sort else Need.TIES)
    numbers = frame.key_numbers(options.by)

    def work(engine: Engine[Any]) -> tuple[Any, Any]:
        if frame.rows == 0:
            return frame.wrap_per_row(NO_ROWS), frame.take_keys(numbers, NO_ROWS, engine)
        loaded = engine.load(keys)
        codes, firsts = engine.factorize(loaded)
        are_null = columns.are_all_null([key.column for key in keys], firsts)
        if sort or are_null.any():
            listed = np.arange(len(firsts))
            if sort:
                listed = vectors.to_numpy(engine.argsort(engine.pick(loaded, firsts)))
            listed = listed[~are_null[listed]]
            renumbered = np.full(len(firsts), -1)
            renumbered[listed] = np.arange(len(listed))
            codes = vectors.beside(codes, renumbered)[codes]
            firsts = firsts[vectors.beside(firsts, listed)]
        return frame.wrap_per_row(codes), frame.take_keys(numbers, firsts, engine)

    return route.run(work)
