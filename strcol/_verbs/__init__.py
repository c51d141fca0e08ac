"""The verbs, each written once for every container and engine.

A verb calls `prepare`, asks its route's engine for positions, and has the frame take them.
"""

from typing import Any

from strcol import _routing
from strcol._adapters import wrap
from strcol._adapters.base import Frame
from strcol._core.options import Options
from strcol._engines.base import Keys


def prepare(
    data: Any, options: Options, *, has_keys: bool = True
) -> tuple[Frame, Keys[Any], _routing.Route]:
    frame = wrap(data)
    keys = frame.keys(options) if has_keys else []
    return frame, keys, _routing.choose(keys, options, frame.on_gpu)
