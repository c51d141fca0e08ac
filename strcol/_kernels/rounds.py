"""Sort by a few bytes at a time, and return only to the rows that still tie."""

import secrets
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from strcol._core import sampling, tuning
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._interop import vectors
from strcol._interop.torch import tensors
from strcol._kernels import dispatch
from strcol._kernels.ties import KeyLayout, Ties


def argsort(strings: Strings[Tensor], order: Order) -> Tensor:
    """Small ties wait until no large one is left, so that they share their rounds."""
    primitives, pivots = dispatch.primitives(strings.data), _pivots()
    positions, large = _place_nulls(strings, order.nulls_last)
    current = None if strings.mask is None else positions  # Until a round fills them in.
    small = large.room_for_parts(2)
    while large.rows:
        layout = KeyLayout.of(strings, large.total, order.descending)
        keys, rows = primitives.pack_ties(strings, current, large, layout, next(pivots))
        keys, moves = keys.sort(stable=True)
        large, small = primitives.split_ties(keys, moves, rows, large, layout, positions, small)
        current = positions
        del keys, moves, rows  # The next sort is the peak of memory use.

    layout = KeyLayout.of(strings, 1, order.descending)
    while small.rows:
        keys, rows = primitives.pack_ties(strings, positions, small, layout, next(pivots))
        keys, moves = primitives.sort_small_ties(keys, small)
        smaller = small.room_for_parts(2)
        _, small = primitives.split_ties(keys, moves, rows, small, layout, positions, smaller)
    return positions


def _pivots() -> Iterator[int]:
    """How far through each tie its pivot stands, in parts of 2**32.

    A round divides a tie at least as quicksort would. The first pivots are fixed, so that a
    repeated call does the same work; the rest are random, so that no input can defeat them all.
    """
    for number in range(tuning.MAX_ROUNDS):
        yield (2**31 + number * int(sampling.GOLDEN_RATIO * 2**32)) % 2**32
    while True:
        yield secrets.randbits(32)


def _place_nulls(strings: Strings[Tensor], nulls_last: bool) -> tuple[Tensor, Ties]:
    """A permutation with the nulls in their final places, and the other rows as one tie."""
    start, rows = 0, strings.rows
    if (valid := tensors.is_valid(strings)) is None:
        positions = strings.data.new_empty(rows, dtype=torch.int64)
    else:
        leading = valid if nulls_last else ~valid
        positions, sizes = dispatch.primitives(valid).partition(leading, leading)
        count = int(sizes[0])
        start, rows = (0, count) if nulls_last else (count, rows - count)
    table = vectors.to_tensor(np.array([[rows, start, 0]], np.int32), positions.device)
    return positions, Ties(table, 1, rows)
