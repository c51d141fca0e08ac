"""`df.col.tsort` on a pandas frame, beside the stable `sort_values`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from bench import columns
from bench.cpu import peers
from bench.cpu.contest import contest
from bench.harness import Case, Settings, Trial, size_label
from bench.names import PANDAS

SIZES = (100, 1000, 10_000, 1_000_000)


def cases(settings: Settings) -> Iterator[Case]:
    for rows in SIZES:
        for by in (["name"], ["category"], ["category", "name", "amount"]):
            build = partial(_trial, settings.scaled(rows), by)
            yield Case("tsort", f"by {', '.join(by)}", size_label(rows), build)


def _tsort(frame: Any, by: list[str], engine: str) -> Any:
    return frame.col.tsort(by, engine=engine)


def _trial(rows: int, by: list[str]) -> Trial:
    sort_values = partial(peers.library("pandas").DataFrame.sort_values, kind="stable")
    return contest(_tsort, {PANDAS: sort_values}, columns.mixed_table(rows).to_pandas(), by)
