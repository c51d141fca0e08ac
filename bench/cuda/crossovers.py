"""Force the path on each side of every GPU threshold, and find where the two change places."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import strcol
from bench import columns
from bench.cuda import contenders, data
from bench.cuda.data import Packed
from bench.harness import Case, Contender, Row, Settings, Trial, size_label
from bench.names import ABOVE, BELOW
from bench.report.crossovers import table
from strcol._core import tuning
from strcol._kernels import static

NEVER = 2**62
# For the thresholds that count something other than the column's rows.
FIXED_ROWS = 4_000_000

Overrides = dict[str, float]
_STATIC: Overrides = {"GPU_ADAPTIVE_MIN_WORDS": NEVER}
_TILES: Overrides = _STATIC | {"GPU_TILE_SORT_MAX_ROWS": NEVER}
_ADAPTIVE: Overrides = {"GPU_ADAPTIVE_MIN_WORDS": 0}
_DICTIONARY: Overrides = _ADAPTIVE | {"GPU_DICTIONARY_MIN_ROWS": 0}
_NO_DICTIONARY: Overrides = _ADAPTIVE | {"GPU_DICTIONARY_MIN_ROWS": NEVER}


class Sweep(NamedTuple):
    threshold: str
    data: str
    sizes: Sequence[int]
    column: Callable[[int, Settings], Packed]
    paths: Callable[[int], dict[str, Overrides]]
    sort: Callable[[strcol.StringColumn], Any] = contenders.engine_sort


def _powers(first: int, last: int) -> list[int]:
    return [2**power for power in range(first, last + 1)]


def _either_side(threshold: str) -> dict[str, Overrides]:
    return {BELOW: {threshold: NEVER}, ABOVE: {threshold: 0}}


def _of_rows(name: str) -> Callable[[int, Settings], Packed]:
    return lambda rows, settings: data.GENERATED[name](settings.scaled(rows), settings.device)


def _of_words(name: str) -> Callable[[int, Settings], Packed]:
    def column(words: int, settings: Settings) -> Packed:
        words_a_row, _ = static.key_layout(_of_rows(name)(100_000, settings).max_bytes())
        return _of_rows(name)(words // words_a_row, settings)

    return column


SWEEPS = [
    Sweep(
        "GPU_BLOCK",
        columns.RANDOM,
        [FIXED_ROWS],
        _of_rows(columns.RANDOM),
        lambda _: {str(block): {"GPU_BLOCK": block} for block in _powers(7, 9)},
    ),
    Sweep(
        "GPU_TILE_ROWS",
        columns.FEW,
        [40_000],
        _of_rows(columns.FEW),
        lambda _: {str(tile): _TILES | {"GPU_TILE_ROWS": tile} for tile in _powers(8, 11)},
    ),
    Sweep(
        "GPU_MERGE_WAYS",
        columns.FEW,
        [40_000],
        _of_rows(columns.FEW),
        lambda _: {str(ways): _TILES | {"GPU_MERGE_WAYS": ways} for ways in _powers(2, 4)},
    ),
    Sweep(
        "GPU_ROW_COPY_MAX_BYTES",
        "bytes in one row of 100",
        _powers(6, 11),
        lambda size, settings: data.some_long(settings.scaled(FIXED_ROWS), settings.device, size),
        lambda _: _either_side("GPU_ROW_COPY_MAX_BYTES"),
    ),
    Sweep(
        "GPU_WIDE_COPY_MIN_BYTES",
        "bytes in each row",
        [32, 48, 64, 96, 128, 256],
        lambda size, settings: data.random_letters(
            settings.scaled(FIXED_ROWS), settings.device, size, size
        ),
        lambda _: _either_side("GPU_WIDE_COPY_MIN_BYTES"),
    ),
    Sweep(
        "GPU_ONE_LAUNCH_ROWS",
        columns.RANDOM,
        _powers(11, 16),
        _of_rows(columns.RANDOM),
        lambda _: _either_side("GPU_ONE_LAUNCH_ROWS"),
        strcol.StringColumn.sort,
    ),
    *(
        Sweep(
            "GPU_TILE_SORT_MAX_ROWS",
            name,
            _powers(16, 20),
            _of_rows(name),
            lambda _: {BELOW: _TILES, ABOVE: _STATIC | {"GPU_TILE_SORT_MAX_ROWS": 0}},
        )
        for name in (columns.FEW, columns.PREFIXED)
    ),
    *(
        Sweep(
            "GPU_ADAPTIVE_MIN_WORDS",
            name,
            _powers(21, 25),
            _of_words(name),
            lambda _: {BELOW: _STATIC, ABOVE: _ADAPTIVE},
        )
        for name in (columns.FEW, columns.RANDOM, columns.PREFIXED, columns.NAMES)
    ),
    *(
        Sweep(
            "GPU_SMALL_TIE_ROWS",
            name,
            [FIXED_ROWS],
            _of_rows(name),
            lambda _: {str(tie): _ADAPTIVE | {"GPU_SMALL_TIE_ROWS": tie} for tie in _powers(5, 10)},
        )
        for name in (columns.NAMES, columns.PHRASES)
    ),
    Sweep(
        "GPU_DICTIONARY_MIN_ROWS",
        columns.FEW,
        _powers(19, 23),
        _of_rows(columns.FEW),
        lambda _: {BELOW: _NO_DICTIONARY, ABOVE: _DICTIONARY},
    ),
    Sweep(
        "GPU_DICTIONARY_VALUES",
        "distinct values in 32M rows",
        _powers(12, 19),
        lambda count, settings: data.few_values(
            settings.scaled(8 * FIXED_ROWS), settings.device, count
        ),
        # A sample of twice as many rows shows that the values are few.
        lambda count: {BELOW: {"GPU_DICTIONARY_VALUES": 2 * count}, ABOVE: _NO_DICTIONARY},
    ),
]


def cases(settings: Settings) -> Iterator[Case]:
    for sweep in SWEEPS:
        for size in sweep.sizes:
            trial = partial(_trial, sweep, size, settings)
            yield Case(sweep.threshold, sweep.data, size_label(size), trial)


def summarize(rows: Sequence[Row]) -> str:
    return table(rows)


def _trial(sweep: Sweep, size: int, settings: Settings) -> Trial:
    column = sweep.column(size, settings)
    is_right = data.equals(data.gather(column, data.stable_order(column)))
    ours = contenders.as_strcol(column)
    entered = [
        Contender(name, partial(_run_with, overrides, partial(sweep.sort, ours)), is_right)
        for name, overrides in sweep.paths(size).items()
    ]
    return Trial(column.rows, column.nbytes, entered)


def _run_with(overrides: Overrides, sort: Callable[[], Any]) -> Any:
    usual = {name: getattr(tuning, name) for name in overrides}
    vars(tuning).update(overrides)
    try:
        return sort()
    finally:
        vars(tuning).update(usual)
