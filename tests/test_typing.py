"""What a type checker, an editor and `help` tell a user about the public surface."""

import inspect
import os
import re
import typing
from pathlib import Path

import pandas as pd
import pytest

import strcol

# Each line that is marked must be reported, and no other line may be.
PROGRAM = """
from typing import assert_type
import pandas as pd, polars as pl, pyarrow as pa, torch, strcol

def use(df: pd.DataFrame, ages: "pd.Series[int]", table: pa.Table, other: pl.DataFrame) -> None:
    assert_type(strcol.sort(df, ["job", "age"], descending=[True, False]), pd.DataFrame)
    assert_type(strcol.top_k(ages, 3, engine="native"), "pd.Series[int]")
    assert_type(strcol.distinct(data=table, keep="last", device=torch.device("cpu")), pa.Table)
    assert_type(strcol.partition(table, [True], [True]), tuple[pa.Table, pa.Table, pa.Table])
    assert_type(strcol.argsort(table, "job", collation=["natural"]), pa.Int64Array)
    assert_type(strcol.top_k(df, 1, df.columns, per="job", collation="locale:de"), pd.DataFrame)
    assert_type(strcol.is_sorted(other), bool)
    assert_type(strcol.explain(df).max_bytes, int | None)
    strcol.sort(other, engine=strcol.explain(df).engine).column(0)
    column = strcol.StringColumn.from_arrow(pa.array(["a"]))
    assert_type(column.select(column == "a"), tuple[strcol.StringColumn, torch.Tensor])

    other = strcol.sort(table)  # wrong
    strcol.rank(df, method="average")  # wrong
    strcol.is_sorted(df, engine="gpu")  # wrong
    strcol.distinct(df, keep="all")  # wrong
    strcol.sort(df, reverse=True)  # wrong
    strcol.sort(["b", "a"])  # wrong
    strcol.sotr(df)  # wrong
"""


def test_mypy_on_a_users_program(monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.setenv("MYPYPATH", str(Path(strcol.__file__).parents[1]))
    options = ["--config-file", os.devnull, "--follow-imports=silent", "--cache-dir", os.devnull]
    report, _, _ = api.run([*options, "-c", PROGRAM])
    found = set(map(int, re.findall(r"^<string>:(\d+): error", report, re.MULTILINE)))
    marked = {number for number, line in enumerate(PROGRAM.splitlines(), 1) if "# wrong" in line}
    assert found == marked, report


def test_series_tsort_shows_the_options_of_the_frames():
    frame = pd.DataFrame({"job": ["a"]})
    _, *options = inspect.signature(frame.col.tsort).parameters.values()
    assert list(inspect.signature(frame.job.tsort).parameters.values()) == options


def test_the_annotations_are_short_to_read_and_can_be_evaluated():
    assert len(str(inspect.signature(strcol.sort))) < 250
    assert "native" in typing.get_args(typing.get_type_hints(strcol.sort)["engine"])


def test_every_public_name_has_a_docstring():
    methods = inspect.getmembers(strcol.StringColumn, inspect.isroutine)
    public = [getattr(strcol, name) for name in strcol.__all__]
    public += [method for name, method in methods if not name.startswith("_")]
    public += [pd.Series.tsort, pd.DataFrame.col.tsort]
    assert [each for each in public if not each.__doc__] == []
