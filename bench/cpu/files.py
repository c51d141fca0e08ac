"""The command beside a short script for each peer, timed as whole processes."""

from __future__ import annotations

import functools
import importlib.util
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from bench import columns
from bench.cpu import processes
from bench.harness import Case, Contender, Settings, Trial, Unavailable, size_label
from bench.names import DEFAULT, DUCKDB, NATIVE, POLARS, PYARROW

ROWS = 3_000_000

# Every script writes Snappy pages, which is pyarrow's default and quicker than Polars' own.
_PRELUDE = "import sys; source, output = sys.argv[1:]\n"
_PYARROW = "import pyarrow.parquet as pq\n"
_DUCKDB = "import duckdb\n"
_DUCKDB_SORT = "duckdb.read_parquet(source).order('name'){}.write_parquet(output)"
_DUCKDB_CSV = _DUCKDB + "duckdb.read_csv(source).order('name').write_csv(output)"
_PYARROW_SORT = _PYARROW + "pq.write_table(pq.read_table(source).sort_by('name'), output)"


class Work(NamedTuple):
    source: str
    scripts: Mapping[str, str]
    flags: Sequence[str] = ()
    answer: Callable[[pa.Table], pa.Table] = lambda table: table.sort_by("name")
    command: Sequence[str] = ("sort", "--by=name")
    suffix: str = ""  # of the output, if it is not the source's


_FIRST_TEN = Work(
    "rows.parquet",
    {DUCKDB: _DUCKDB + _DUCKDB_SORT.format(".limit(10)")},
    ["--limit=10"],
    lambda table: table.sort_by("name")[:10],
)
_WORK = {
    "Parquet to Parquet": Work(
        "rows.parquet",
        {
            DUCKDB: _DUCKDB + _DUCKDB_SORT.format(""),
            PYARROW: _PYARROW_SORT,
            POLARS: "import polars\npolars.scan_parquet(source).sort('name')"
            ".sink_parquet(output, compression='snappy')",
        },
    ),
    "CSV to CSV": Work("rows.csv", {DUCKDB: _DUCKDB_CSV}),
    "CSV to CSV, all text quoted": Work("quoted.csv", {DUCKDB: _DUCKDB_CSV}),
    "--limit 10": _FIRST_TEN,
    "--limit 10, 60 row groups": _FIRST_TEN._replace(source="groups.parquet"),
    "--memory-limit 400MB": Work(
        "rows.parquet",
        {
            DUCKDB: _DUCKDB
            + "duckdb.sql(f\"SET memory_limit='400MB'; SET temp_directory='{output}.tmp'\")\n"
            + _DUCKDB_SORT.format("")
        },
        ["--memory-limit=400MB"],
    ),
}
# pyarrow reads every column as text, as a lossless sort must.
_WIDE = Work(
    "wide.csv",
    {
        PYARROW: """import pyarrow as pa, pyarrow.csv as csv
types = dict.fromkeys(open(source).readline().strip().split(","), pa.string())
table = csv.read_csv(source, convert_options=csv.ConvertOptions(column_types=types))
csv.write_csv(table.sort_by("name"), output)"""
    },
)
_MANY = Work("parts", {PYARROW: _PYARROW_SORT}, suffix=".parquet")
_SELECT = Work(
    "rows.csv",
    {DUCKDB: _DUCKDB + "duckdb.sql(f\"FROM '{source}' WHERE amount > 100\").write_csv(output)"},
    ["--where=amount:num>100"],
    lambda table: table.filter(pc.field("amount") > 100),
    ["select"],
    ".csv",
)
_SELECTIONS = {
    "most rows of CSV": _SELECT,
    "most rows of Parquet, as CSV": _SELECT._replace(source="rows.parquet"),
    "one id, of 60 row groups": Work(
        "groups.parquet",
        {DUCKDB: _DUCKDB + "duckdb.read_parquet(source).filter('id = 77777').write_csv(output)"},
        ["--where=id=77777"],
        lambda table: table.filter(pc.field("id") == 77777),
        ["select"],
        ".csv",
    ),
    "--unique, on whole rows that all differ": Work(
        "rows.csv",
        {DUCKDB: _DUCKDB + "duckdb.read_csv(source).distinct().write_csv(output)"},
        ["--unique"],
        lambda table: table,
        ["select"],
    ),
}
_BROKEN_LINES = _WORK["CSV to CSV"]._replace(source="lines.csv")
_BY_TIME = Work(
    "log.csv",
    {DUCKDB: _DUCKDB + "duckdb.read_csv(source).order('seen').write_csv(output)"},
    ["--by=seen:date=%F %T.%f"],
    lambda table: table.sort_by("seen"),
    ["sort"],
)
_BESIDE_JSON = Work(
    "events.csv",
    {DUCKDB: _DUCKDB + "duckdb.read_csv(source).select('name, id').write_csv(output)"},
    ["--columns=name,id"],
    lambda table: table.select(["name", "id"]),
    ["select"],
)
_ONE_FOLDER = Work(
    "folders",
    {
        DUCKDB: _DUCKDB
        + "duckdb.sql(f\"FROM '{source}/*/*.parquet' WHERE part = 'p7'\").write_csv(output)"
    },
    ["--where=part=p7"],
    lambda table: table.filter(pc.field("part") == "p7"),
    ["select"],
    ".csv",
)


def cases(settings: Settings) -> Iterator[Case]:
    table = functools.cache(partial(_people, settings))
    for name, work in (_WORK | _SELECTIONS).items():
        trial = partial(_trial, work, table, settings)
        yield Case(f"{work.command[0]} file", name, size_label(ROWS), trial)
    for verb, name, work, reshape in [
        ("sort file", "CSV to CSV, a line break in each row", _BROKEN_LINES, _with_line_breaks),
        ("sort file", "CSV, by times with :date", _BY_TIME, _with_times),
        ("select file", "two columns of CSV, beside JSON", _BESIDE_JSON, _with_json),
        ("select files", "1 of 30 partition folders", _ONE_FOLDER, _with_parts),
    ]:
        trial = partial(_trial, work, partial(reshape, table), settings)
        yield Case(verb, name, size_label(ROWS), trial)
    wide = partial(_wide, settings.scaled(5000))
    yield Case(
        "sort files", "CSV of 1,000 columns", "5,000", partial(_trial, _WIDE, wide, settings)
    )
    few = partial(_few, table, settings.scaled(300_000))
    yield Case(
        "sort files", "3,000 Parquet files", "300,000", partial(_trial, _MANY, few, settings)
    )


def _people(settings: Settings) -> pa.Table:
    """A word and a city make a name. Without those files, the names are generated."""
    rows, draw = settings.scaled(ROWS), columns.seeded(1).integers
    try:
        parts = [columns.real(name, settings) for name in ("English words", "city names")]
        drawn = [part.take(draw(len(part), size=rows)).cast(pa.string()) for part in parts]
        names = pc.binary_join_element_wise(*drawn[::-1], " ")
    except Unavailable:
        names = columns.names(rows)
    amounts = draw(100_000, size=rows) / 100
    return pa.table(
        {
            "name": names,
            "category": columns.few_values(rows),
            "id": np.arange(rows),
            "amount": amounts,
        }
    )


def _with_times(table: Callable[[], pa.Table]) -> pa.Table:
    """No two are equal, so the peers' order is the same."""
    ticks = 1_700_000_000_000_000 + columns.seeded(1).permutation(len(table())) * 9_999_991
    return table().append_column("seen", pa.array(ticks, pa.timestamp("us")))


def _with_line_breaks(table: Callable[[], pa.Table]) -> pa.Table:
    cells = table()["category"].cast(pa.string())
    return table().set_column(1, "category", pc.binary_join_element_wise(cells, cells, "\n"))


def _with_json(table: Callable[[], pa.Table]) -> pa.Table:
    kinds, amounts = (table()[name].cast(pa.string()) for name in ("category", "amount"))
    cells = pc.binary_join_element_wise('{"kind": "', kinds, '", "paid": "', amounts, '"}', "")
    return table().append_column("event", cells)


def _with_parts(table: Callable[[], pa.Table]) -> pa.Table:
    names = pa.array([f"p{number}" for number in range(30)])
    return table().append_column("part", names.take(np.arange(len(table())) % len(names)))


def _wide(rows: int) -> pa.Table:
    draw = columns.seeded(1).integers
    others = {f"c{number}": draw(10_000, size=rows) for number in range(998)}
    return pa.table({"name": columns.random_letters(rows), "id": np.arange(rows)} | others)


def _few(table: Callable[[], pa.Table], rows: int) -> pa.Table:
    return table()[:rows]


def _write(table: pa.Table, path: Path) -> None:
    if path.name == "quoted.csv":
        csv.write_csv(table, path)
    elif path.suffix == ".csv":
        # Quotes only where they are needed, as most programs write them.
        table.to_pandas().to_csv(path, index=False)
    elif path.name == "groups.parquet":
        pq.write_table(table, path, row_group_size=len(table) // 60)
    elif path.suffix:
        pq.write_table(table, path)
    elif path.name == "folders":
        pq.write_to_dataset(table, path, ["part"], use_threads=False, min_rows_per_group=1 << 17)
    else:
        path.mkdir()
        for start in range(0, len(table), 100):
            pq.write_table(table[start : start + 100], path / f"{start:07}.parquet")


def _trial(work: Work, make_table: Callable[[], pa.Table], settings: Settings) -> Trial:
    table, source = make_table(), settings.scratch / work.source
    output = settings.scratch / f"output{work.suffix or source.suffix}"
    if not source.exists():
        _write(table, source)
    expected = work.answer(table)

    def is_right(_: str, *, is_stable: bool) -> bool:
        """The peers may order rows that tie in any way."""
        if output.suffix == ".csv":
            types = csv.ConvertOptions(column_types=table.schema)
            lines = csv.ParseOptions(newlines_in_values=True)
            result = csv.read_csv(output, parse_options=lines, convert_options=types)
        else:
            result = pq.read_table(output).cast(table.schema)
        output.unlink()
        shutil.rmtree(f"{output}.tmp", ignore_errors=True)
        if is_stable:
            return result.equals(expected)
        if "--unique" in work.flags:  # They also give distinct rows in any order.
            result = result.sort_by("id")
        rows = table.select(expected.column_names).take(result["id"])
        return result["name"].equals(expected["name"]) and result.equals(rows)

    command = (str(processes.STRCOL), *work.command, str(source), f"-o{output}", *work.flags)
    runs = {DEFAULT: partial(processes.run, *command)}
    if not work.flags and DUCKDB in work.scripts:
        runs[NATIVE] = partial(processes.run, *command, "--engine", "native")
    runs |= {
        peer: partial(_run_script, peer, script, source, output)
        for peer, script in work.scripts.items()
    }
    contenders = [
        Contender(name, run, partial(is_right, is_stable=name not in work.scripts), min_samples=5)
        for name, run in runs.items()
    ]
    return Trial(len(table), table.nbytes, contenders, warm_up=False)


def _run_script(peer: str, script: str, source: Path, output: Path) -> str:
    if importlib.util.find_spec(peer.lower()) is None:
        raise Unavailable(f"{peer} is not installed; it comes with strcol[bench]")
    return processes.python("-c", _PRELUDE + script, source, output)
