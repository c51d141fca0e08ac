"""Where values belong among rows that are sorted."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol import _routing
from strcol._adapters import sought, wrap
from strcol._adapters.base import Frame
from strcol._core import tuning
from strcol._core.options import Options, Side, check_choice
from strcol._core.order import Key, Order
from strcol._interop import columns, vectors
from strcol._interop.arrow import buffers, dictionaries, extensions
from strcol._interop.arrow.aligning import align
from strcol._interop.arrow.keys import comparable
from strcol._interop.columns import Column
from strcol._interop.vectors import Vector

Search = Callable[[Sequence[Column]], Vector]


def searchsorted(data: Any, values: Any, side: Side, options: Options) -> Any:
    check_choice("side", side, get_args(Side))
    frame = wrap(data)
    orders = frame.orders(options)
    numbers = [number for number, _, _ in orders]
    labels = list(map(frame.label, numbers))
    wanted = sought.as_columns(values, labels, by_level=min(numbers) < 0)
    count = len(wanted[0])

    def search(held: Sequence[Column]) -> Vector:
        """Each key is collated together with its values, since a rank depends on them all."""
        rows, keys = len(held[0]), []
        for (number, order, collation), column, ours in zip(orders, held, wanted, strict=True):
            with frame.blaming(number, "cannot be searched"):
                column = columns.on_host(column)
                applied = "bytes" if extensions.is_code(column.type) else collation
                column, ours = align(column, ours)
                parts = (
                    [*ours.chunks, *column.chunks]
                    if side == "left"
                    else [*column.chunks, *ours.chunks]
                )
                keys.append(Key(comparable(pa.chunked_array(parts, ours.type), applied), order))
        route = _routing.choose(keys, options, frame.on_gpu)
        if rows == 0 or count == 0:
            return np.zeros(count, np.int64)
        span = slice(0, count) if side == "left" else slice(rows, rows + count)
        return route.run(lambda engine: engine.search(engine.load(keys), span, side))

    places = _reading_little(search, frame, orders, count, options)
    if sought.is_one(values):
        return int(places[0])
    return sought.labelled(places, values, labels, frame)


def _reading_little(
    search: Search,
    frame: Frame,
    orders: Sequence[tuple[int, Order, str]],
    count: int,
    options: Options,
) -> Vector:
    """Where few values are sought, make keys of only the rows that the search needs."""
    rows_each = frame.rows / count if count else 0
    numbers = [number for number, _, _ in orders]
    held, converters = {}, {}
    for number in numbers:
        if convert := frame.converter(number, rows_each):
            converters[number] = convert
        else:
            with frame.blaming(number):
                held[number] = frame.values(number)

    def search_among(rows: NDArray[np.int64]) -> NDArray[np.int64]:
        picked = dict(zip(held, columns.take(list(held.values()), rows), strict=True))
        for number, convert in converters.items():
            with frame.blaming(number):
                picked[number] = convert(rows)
        return vectors.to_numpy(search([picked[n] for n in numbers]))

    if not converters:
        least = min(_rows_to_narrow(held[number], collation) for number, _, collation in orders)
        if options.device is not None:
            least = min(least, tuning.NARROWED_ROWS_PER_SOUGHT)
        if rows_each <= least:
            return search(list(held.values()))
    return _by_blocks(search_among, frame.rows, count)


def _rows_to_narrow(column: Column, collation: str) -> float:
    """Past how many rows for each value sought it is quicker to read only some of this key."""
    if collation != "bytes":
        return tuning.CONVERTED_ROWS_PER_SOUGHT
    if not (columns.is_on_host(column) and column.num_chunks):
        return tuning.NARROWED_ROWS_PER_SOUGHT
    kind = column.type
    is_coded = pa.types.is_dictionary(kind) and not kind.ordered
    listed = [chunk.dictionary for chunk in column.chunks] if is_coded else []
    merged = sum(map(len, itertools.compress(listed[1:], dictionaries.changes(listed))))
    if buffers.is_view(kind) or (is_coded and not merged):
        return tuning.CONVERTED_ROWS_PER_SOUGHT
    is_ready = column.num_chunks == 1 and buffers.has_offsets(kind)
    if is_ready or merged * tuning.DECODED_ROWS_PER_MERGED_VALUE > len(column):
        return math.inf
    return tuning.NARROWED_ROWS_PER_SOUGHT


def _by_blocks(
    search_among: Callable[[NDArray[np.int64]], NDArray[np.int64]], total: int, count: int
) -> NDArray[np.int64]:
    """Search the last row of each block, and then the blocks found. No other row is read."""
    size = math.isqrt(total // count)
    blocks = search_among(np.arange(size - 1, total, size))
    read, place = np.unique(blocks, return_inverse=True)
    rows = (read[:, None] * size + np.arange(size)).ravel()
    return search_among(rows[rows < total]) + (blocks - place) * size
