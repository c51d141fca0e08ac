"""Each row's place in the order."""

from typing import Any, get_args

from strcol._core.options import Method, Options, check_choice
from strcol._engines.base import Engine, Keys
from strcol._interop import vectors
from strcol._interop.vectors import NO_ROWS, Vector
from strcol._verbs import prepare


def rank(data: Any, method: Method, options: Options) -> Any:
    check_choice("method", method, get_args(Method))
    frame, keys, route = prepare(data, options)

    def work(engine: Engine[Any]) -> Any:
        ranks = _ranks(engine, engine.load(keys), method) if frame.rows else NO_ROWS
        return frame.wrap_per_row(ranks)

    return route.run(work)


def _ranks(engine: Engine[Any], keys: Keys[Any], method: Method) -> Vector:
    if method == "first":
        rows = vectors.to_array(engine.argsort(keys))
        return vectors.scatter(vectors.places_in(rows) + 1, rows)
    rows, begins = engine.runs(keys)
    edges = vectors.nonzero(begins)
    if method == "dense":
        ranks = vectors.places_in(edges)[1:]
    else:
        ranks = edges[:-1] + 1 if method == "min" else edges[1:]
    if len(ranks) < len(rows):
        ranks = vectors.repeat(ranks, edges[1:] - edges[:-1])
    return vectors.scatter(ranks, rows)
