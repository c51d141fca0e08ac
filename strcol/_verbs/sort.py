"""The whole order: as rows, as positions, as a test, and as a plan."""

from typing import Any

from strcol import _routing
from strcol._adapters import wrap
from strcol._adapters.base import Frame
from strcol._core.options import Options
from strcol._core.order import Need
from strcol._engines.base import Engine
from strcol._interop.vectors import NO_ROWS
from strcol._verbs import prepare


def sort(data: Any, options: Options) -> Any:
    frame, keys, route = prepare(data, options)

    def work(engine: Engine[Any]) -> Any:
        if frame.rows == 0:
            return frame.take(NO_ROWS, engine)
        if (values := frame.map_lone_key(keys[0], engine.sorted_values)) is not None:
            return values
        return frame.take(engine.argsort(engine.load(keys)), engine)

    return route.run(work)


def argsort(data: Any, options: Options) -> Any:
    frame, keys, route = prepare(data, options)

    def work(engine: Engine[Any]) -> Any:
        return frame.wrap_positions(engine.argsort(engine.load(keys)) if frame.rows else NO_ROWS)

    return route.run(work)


def is_sorted(data: Any, options: Options) -> bool:
    """Unsorted data nearly always shows it early, so the first rows' keys are made first."""
    frame = wrap(data)
    heads = (frame.head(rows) for rows in (32, 1 << 15) if 16 * rows < frame.rows)
    return all(_is_sorted(head, options) for head in heads if head) and _is_sorted(frame, options)


def _is_sorted(frame: Frame, options: Options) -> bool:
    keys = frame.keys(options)
    route = _routing.choose(keys, options, frame.on_gpu)
    return frame.rows < 2 or route.run(lambda engine: engine.is_sorted(engine.load(keys)))


def explain(data: Any, options: Options) -> _routing.Explanation:
    _, keys, route = prepare(data, options, need=Need.LENGTHS)
    return _routing.Explanation(route.engine, route.reason, _routing.longest_key(keys))
