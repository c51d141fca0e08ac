"""Numbers as signed integers, with direction and nulls folded in, so that they sort ascending."""

from typing import Any

from strcol._core.order import Key, Order


def integer_keys(bits: Any, kind: str, valid: Any | None, order: Order) -> list[Key[Any]]:
    """Keys for numbers that are viewed as signed integers. There must be no NaN, and no -0.0.

    `kind` is NumPy's letter for what the bits hold: "i", "u" or "f".
    """
    top = 8 * bits.itemsize - 1
    if kind == "f":  # A negative float grows as the rest of its bits shrink.
        bits = bits ^ (bits >> top & 2**top - 1)
    flip = (-(2**top) if kind == "u" else 0) ^ (-1 if order.descending else 0)
    if valid is None:
        return [Key(bits ^ flip if flip else bits, Order())]

    values = bits ^ flip
    _fill_nulls(values, valid, -(2**top) if order.nulls_last else 2**top - 1)
    edge = int(values.max() if order.nulls_last else values.min()) if len(values) else 0
    has_room = -(2**top) <= edge + order.null_side < 2**top
    _fill_nulls(values, valid, edge + order.null_side if has_room else edge)
    # With no spare value for the nulls, a key of its own sets them apart from the edge value.
    apart = [] if has_room else [Key((valid != order.nulls_last) * 1, Order())]
    return [Key(values, Order()), *apart]


def _fill_nulls(values: Any, valid: Any, filler: int) -> None:
    """Indexing by a mask would mispredict branches on the CPU, and wait for a count on the GPU."""
    values ^= filler
    values *= valid
    values ^= filler
