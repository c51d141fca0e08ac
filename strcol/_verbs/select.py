"""Rows that the caller chooses, by position or by mask."""

from typing import Any

import pyarrow.compute as pc

from strcol._adapters import selectors
from strcol._core.options import Options
from strcol._interop.libraries import is_tensor
from strcol._interop.vectors import Vector, to_arrow
from strcol._verbs import prepare


def take(data: Any, indices: Any, options: Options) -> Any:
    frame, _, route = prepare(data, options, has_keys=False)
    positions = selectors.as_positions(indices, frame.rows)
    return route.run(lambda engine: frame.take(positions, engine))


def filter(data: Any, mask: Any, options: Options) -> Any:
    frame, _, route = prepare(data, options, has_keys=False)
    flags = selectors.as_mask("mask", mask, data, frame.rows)
    return route.run(lambda engine: frame.take(engine.true_rows(flags), engine))


def partition(data: Any, first: Any, second: Any, options: Options) -> tuple[Any, ...]:
    frame, _, route = prepare(data, options, has_keys=False)
    first = selectors.as_mask("first", first, data, frame.rows)
    second = selectors.as_mask("second", second, data, frame.rows)
    masks = _three_masks(first, second)
    return route.run(lambda engine: tuple(frame.take(engine.true_rows(m), engine) for m in masks))


def _three_masks(first: Vector, second: Vector) -> tuple[Vector, Vector, Vector]:
    if is_tensor(first) and is_tensor(second) and first.device == second.device:
        return first, second & ~first, ~(first | second)
    first, second = to_arrow(first), to_arrow(second)
    return first, pc.and_not(second, first), pc.invert(pc.or_(first, second))
