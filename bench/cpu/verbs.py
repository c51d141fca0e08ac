"""Each verb beside pyarrow's own call, on few and on distinct values."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

import strcol
from bench import checks, columns
from bench.cpu import peers
from bench.harness import Case, Contender, Settings, Trial, size_label
from bench.names import ENGINES, PYARROW

SIZES = (40_000, 2_000_000)
TOP = 100
# pyarrow has no call of its own for some verbs, so its nearest recipe runs under this name.
RECIPE = "pyarrow recipe"


class Verb(NamedTuple):
    with_pyarrow: Callable[..., Any]
    arguments: Callable[[pa.Array], tuple[Any, ...]] = lambda column: (column,)
    rival: str = PYARROW


def _mask(column: pa.Array, stream: int) -> pa.Array:
    return pa.array(columns.seeded(stream).random(len(column)) < 0.5)


def _indices(column: pa.Array) -> pa.Array:
    return pa.array(columns.seeded(3).integers(len(column), size=len(column)))


def _top_k(column: pa.Array, k: int) -> pa.Array:
    return column.take(pc.bottom_k_unstable(column, k))


def _partition(column: pa.Array, first: pa.Array, second: pa.Array) -> tuple[pa.Array, ...]:
    masks = first, pc.and_not(second, first), pc.invert(pc.or_(first, second))
    return tuple(column.filter(mask) for mask in masks)


VERBS = {
    "sort": Verb(lambda column: column.sort()),
    "argsort": Verb(pc.array_sort_indices),
    "top_k": Verb(_top_k, lambda column: (column, TOP)),
    "take": Verb(pc.take, lambda column: (column, _indices(column))),
    "filter": Verb(pc.filter, lambda column: (column, _mask(column, 4))),
    "distinct": Verb(pc.unique),
    "partition": Verb(_partition, lambda it: (it, _mask(it, 4), _mask(it, 5)), RECIPE),
    # Sorted input, since on any other the answer is known after a few rows.
    "is_sorted": Verb(checks.is_ascending, lambda column: (column.sort(),), RECIPE),
}


def cases(settings: Settings) -> Iterator[Case]:
    for rows in SIZES:
        for data in (columns.FEW, columns.RANDOM):
            column = functools.cache(partial(columns.GENERATED[data], settings.scaled(rows)))
            for verb in VERBS:
                yield Case(verb, data, size_label(rows), partial(_trial, verb, column))


def _trial(name: str, make_column: Callable[[], pa.Array]) -> Trial:
    verb, column = VERBS[name], make_column()
    arguments = verb.arguments(column)
    calls: dict[str, Callable[..., Any]] = {
        contender: partial(getattr(strcol, name), engine=engine)
        for contender, engine in ENGINES.items()
    }
    calls[verb.rival] = verb.with_pyarrow
    if name == "take":
        calls["Polars"] = peers.polars_take
    is_right = checks.equals(verb.with_pyarrow(*arguments))
    contenders = [
        Contender(contender, partial(call, *arguments), is_right)
        for contender, call in calls.items()
    ]
    return Trial(len(column), column.nbytes, contenders)
