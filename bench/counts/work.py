"""Launches, read-backs, instructions and cache lines of whole calls, each checked by pyarrow."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import strcol
from bench import columns
from bench.counts import figures
from bench.harness import Settings, Unavailable
from strcol._core import tuning

Figures = Iterator[tuple[str, float]]

SMALL_ROWS, LARGE_ROWS = 40_000, 600_000
_WARP = 32

tally = importlib.import_module("tests.simulation.tally")
driver = importlib.import_module("tests.simulation.cuda.triton_driver")


class Work(NamedTuple):
    result: Any
    records: list[Any]  # one for each Triton launch
    launches: int  # torch's operators as well
    waits: int

    def instructions(self, kernels: tuple[str, ...] = ("",)) -> int:
        """Summed over lanes, in the kernels whose names start with one of `kernels`."""
        return _WARP * sum(each.weighted for each in self.records if each.name.startswith(kernels))


def kernels(settings: Settings) -> Figures:
    rows, copying = settings.scaled(SMALL_ROWS), ("_place", "_copy")
    bank = _sort(columns.bank_job(rows))
    yield figures.BANK_INSTRUCTIONS, bank.instructions() / rows
    yield figures.BANK_LINES, sum(record.lines for record in bank.records) / rows
    yield figures.BANK_LAUNCHES, bank.launches
    yield figures.BANK_COPY, bank.instructions(copying) / rows
    long = _sort(columns.random_letters(rows, 28, 56))
    yield figures.LONG_INSTRUCTIONS, long.instructions() / rows
    urls = columns.urls(rows)
    one_long = pa.concat_arrays([urls, pa.array(["u" * 1000], urls.type)])
    for figure, array in ((figures.URL_COPY, urls), (figures.LONG_COPY, one_long)):
        yield figure, _sort(array).instructions(copying) / pc.sum(pc.binary_length(array)).as_py()


def adaptive(settings: Settings) -> Figures:
    kinds = {figures.FEW_WAITS: columns.FEW, figures.RANDOM_WAITS: columns.RANDOM}
    for figure, kind in kinds.items():
        array = columns.GENERATED[kind](settings.scaled(LARGE_ROWS))
        # The simulator is too slow for as many rows as take this path by themselves.
        with mock.patch.multiple(tuning, GPU_ADAPTIVE_MIN_WORDS=0, GPU_DICTIONARY_MIN_ROWS=0):
            work = _count(strcol.sort, import_cudf().Series(array))
        _require(np.array_equal(work.result.index.to_arrow(), pc.sort_indices(array)))
        yield figure, work.waits


def frames(settings: Settings) -> Figures:
    cudf, calls = import_cudf(), importlib.import_module("tests.simulation.libcudf").calls
    table, counted = columns.bank_table(settings.scaled(columns.BANK_ROWS)), []
    for variant in (table, columns.with_nulls(table, first=0)):
        frame = cudf.DataFrame.from_arrow(variant)
        calls.clear()
        work = _count(frame.col.tsort, "job")
        counted.append((work.waits, work.launches, calls["gather"]))
        _require(np.array_equal(work.result.index.to_arrow(), pc.sort_indices(variant["job"])))
    names = figures.FRAME_WAITS, figures.FRAME_LAUNCHES, figures.FRAME_GATHERS
    yield from zip(names, np.max(counted, axis=0).tolist(), strict=True)


def import_cudf() -> Any:
    try:
        return importlib.import_module("cudf")
    except ModuleNotFoundError:
        raise Unavailable("it needs cuDF, as `nox -s simulated` installs it") from None


def _sort(array: pa.Array) -> Work:
    work = _count(strcol.StringColumn.from_arrow(array, "cuda").sort)
    _require(work.result.to_arrow().equals(array.sort()))
    return work


def _count(call: Callable[..., Any], *arguments: Any) -> Work:
    tally.counts.clear()
    driver.launches.clear()
    result = call(*arguments)
    launches = len(driver.launches) + tally.counts["operators"]
    return Work(result, list(driver.launches), launches, tally.counts["waits"])


def _require(is_right: bool) -> None:
    if not is_right:
        raise AssertionError("a counted call gave a wrong result")
