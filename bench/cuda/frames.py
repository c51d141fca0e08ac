"""The call that cuDF users make, `df.col.tsort`, beside `sort_values`. This suite needs cuDF."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import pyarrow as pa

from bench import columns, names
from bench.cuda import contenders, data, rapids
from bench.harness import Case, Contender, Settings, Trial, size_label

LARGE_ROWS = 5_000_000


def _alone(column: Callable[[int], pa.Array]) -> Callable[[int], pa.Table]:
    return lambda rows: pa.table({"key": column(rows)})


# Each table's first column is its key.
TABLES: dict[tuple[str, str], Callable[[int], pa.Table]] = {
    ("1 column", columns.REBUILT_JOB): _alone(columns.bank_job),
    ("21 columns", columns.REBUILT_JOB): columns.bank_table,
    ("21 columns with nulls", columns.REBUILT_JOB): lambda rows: columns.with_nulls(
        columns.bank_table(rows), first=1
    ),
    ("1 column", columns.RANDOM): _alone(columns.random_letters),
    ("1 column", columns.URLS): _alone(columns.urls),
}


def cases(settings: Settings) -> Iterator[Case]:
    for rows in (columns.BANK_ROWS, LARGE_ROWS):
        for (shape, key), table in TABLES.items():
            trial = partial(_trial, table, settings.scaled(rows), settings)
            yield Case(f"sort {shape}", key, size_label(rows), trial)


def _trial(build: Callable[[int], pa.Table], rows: int, settings: Settings) -> Trial:
    cudf = rapids.cudf(settings.device)
    contenders.start_afresh()
    table = build(rows)
    key, frame = table.column_names[0], cudf.DataFrame.from_arrow(table)
    order = data.stable_order(data.from_arrow(table[key].combine_chunks(), settings.device))
    positions = order.cpu().numpy()
    expected = cudf.DataFrame.from_arrow(table.take(positions))
    expected.index = cudf.Index(positions)
    runs = {
        names.TSORT: lambda: frame.col.tsort(key),
        names.TSORT_NATIVE: lambda: frame.col.tsort(key, engine="native"),
        names.SORT_VALUES: lambda: frame.sort_values(key),
    }
    if frame.col.explain(key).engine == "native":
        del runs[names.TSORT_NATIVE]
    entered = [Contender(name, run, expected.equals) for name, run in runs.items()]
    return Trial(rows, table.nbytes, entered)
