"""The verbs, each written once for every container and engine.

A verb calls `prepare`, and asks its route's engine for positions. If it returns rows, it has the
frame take them.
"""

from typing import Any

from strcol import _routing
from strcol._adapters import wrap
from strcol._adapters.base import Frame
from strcol._core.options import Options
from strcol._core.order import Need
from strcol._engines.base import Keys


def prepare(
    data: Any, options: Options, *, has_keys: bool = True, need: Need = Need.ORDER
) -> tuple[Frame, Keys[Any], _routing.Route]:
    """Wrap the data, check its keys and choose an engine. A selection has no keys."""
    frame = wrap(data)
    keys = frame.keys(options, need) if has_keys else []
    return frame, keys, _routing.choose(keys, options, frame.on_gpu)
