"""Eager `StringColumn` calls on the CPU, beside pyarrow's own call on the same buffers."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import torch

from bench import checks, columns
from bench.harness import Case, Contender, Settings, Trial, size_label
from bench.names import EAGER, PYARROW
from strcol import StringColumn
from strcol._kernels.cpu_tensors import copying

ROWS = 1_000_000
TAKEN_ROWS = 256
SORTED_ROWS = 32
LISTED_VALUES = 5


class Calls(NamedTuple):
    ours: Callable[[], Any]
    theirs: Callable[[], pa.Array]


def _eq(column: StringColumn, array: pa.Array) -> Calls:
    return Calls(partial(column.eq, array[0]), partial(pc.equal, array, array[0]))


def _startswith(column: StringColumn, array: pa.Array) -> Calls:
    prefix = array[0].as_py()[:3]
    return Calls(partial(column.startswith, prefix), partial(pc.starts_with, array, prefix))


def _isin(column: StringColumn, array: pa.Array) -> Calls:
    values = array[:LISTED_VALUES]
    return Calls(partial(column.isin, values.to_pylist()), partial(pc.is_in, array, values))


def _select(column: StringColumn, array: pa.Array) -> Calls:
    mask = columns.seeded(4).random(len(array)) < 0.5
    ours = partial(column.select, torch.from_numpy(mask))
    return Calls(ours, partial(array.filter, pa.array(mask)))


def _take(column: StringColumn, array: pa.Array, *, numba_started: bool) -> Calls:
    """A small copy uses numba only if a large one has started it, so each state is set up here."""
    copying.numba_take.cache_clear()
    if numba_started:
        copying.numba_take()
    rows = columns.seeded(3).integers(len(array), size=TAKEN_ROWS)
    return Calls(partial(column.take, torch.from_numpy(rows)), partial(array.take, pa.array(rows)))


def _sort(column: StringColumn, array: pa.Array) -> Calls:
    return Calls(column.sort, array.sort)


Prepare = Callable[[StringColumn, pa.Array], Calls]

# Each one's calls, and the rows of its column.
WORK: dict[str, tuple[Prepare, int]] = {
    "eq": (_eq, ROWS),
    "startswith": (_startswith, ROWS),
    "isin": (_isin, ROWS),
    "select": (_select, ROWS),
    f"take of {TAKEN_ROWS}": (partial(_take, numba_started=True), ROWS),
    f"take of {TAKEN_ROWS} before numba starts": (partial(_take, numba_started=False), ROWS),
    "sort": (_sort, SORTED_ROWS),
}


def cases(settings: Settings) -> Iterator[Case]:
    for data in (columns.FEW, columns.RANDOM):
        generate = functools.cache(columns.GENERATED[data])
        for work, (prepare, rows) in WORK.items():
            make_array = partial(generate, settings.scaled(rows))
            yield Case(work, data, size_label(rows), partial(_trial, prepare, make_array))


def _trial(prepare: Prepare, make_array: Callable[[], pa.Array]) -> Trial:
    array = make_array()
    calls = prepare(StringColumn.from_arrow(array), array)
    equals = checks.equals(calls.theirs())

    def is_right(result: Any) -> bool:
        return equals(_as_arrow(result))

    contenders = [Contender(EAGER, calls.ours, is_right), Contender(PYARROW, calls.theirs, equals)]
    return Trial(len(array), array.nbytes, contenders)


def _as_arrow(result: Any) -> pa.Array:
    if isinstance(result, tuple):
        chosen, count = result
        return chosen[: int(count)].to_arrow()
    return result.to_arrow() if isinstance(result, StringColumn) else pa.array(result.numpy())
