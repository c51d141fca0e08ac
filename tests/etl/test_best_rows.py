"""`--limit` on Parquet finds its rows by their keys, and reads the other columns only for them."""

import math
import tempfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow.feather import write_feather

from strcol._cli import cli, scouting
from strcol._files import reading
from tests import oracle
from tests.etl.files import read, write_damaged

SCHEMA = pa.schema([("key", pa.string()), ("kind", pa.int8()), ("row", pa.list_(pa.int64()))])
FILES = st.lists(
    st.lists(st.tuples(st.none() | st.text("ab", max_size=2), st.integers(0, 2)), max_size=20),
    min_size=1,
    max_size=3,
)
KEYS = {
    pa.binary(): [b"", b"a", b"a\0", b"\xff"],
    pa.string_view(): ["", "b", "é" * 20],
    pa.int64(): [-(2**63), 0, 2**63 - 1],
    pa.float32(): [-math.inf, -0.0, 0.0, 1.5, math.nan],
    pa.decimal128(25, 1): [Decimal("-1.5"), Decimal("0.0"), Decimal("25.6"), Decimal(10**20)],
    pa.date32(): [date(1969, 1, 1), date(2024, 2, 29)],
    pa.bool_(): [False, True],
    pa.dictionary(pa.int32(), pa.string()): ["c", "a", "b"],
}


def read_in_pieces(patch, size):
    patch.setattr(scouting, "_SHARE_BYTES", size)
    patch.setattr(scouting, "_TABLE_BYTES", size)
    patch.setattr(reading, "TABLE_BYTES", size)


@given(FILES, st.integers(0, 12), st.sampled_from([1, 400, 10**6]), *[st.booleans()] * 3)
def test_the_first_rows_of_the_stable_order(files, limit, size, descending, unique, filtered):
    rows, arguments = [], ["sort", "--by=key" + ":desc" * descending, f"--limit={limit}"]
    arguments += ["--unique"] * unique + ["--where=kind>0"] * filtered
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        read_in_pieces(patch, size)
        for number, pairs in enumerate(files):
            own = [{"key": k, "kind": n, "row": [number, at]} for at, (k, n) in enumerate(pairs)]
            pq.write_table(pa.Table.from_pylist(own, SCHEMA), f"{folder}/{number}.parquet", 3)
            rows += [row for row in own if row["kind"] or not filtered]
        output = Path(folder, "_best.parquet")
        assert cli.run([*arguments, folder, f"-o{output}"]) == 0
        result = read(output)
    if unique:
        rows = oracle.pick(rows, oracle.distinct([[row["key"] for row in rows]]))
    order = oracle.argsort([row["key"] for row in rows], descending)
    assert (result.schema, result.to_pylist()) == (SCHEMA, oracle.pick(rows, order[:limit]))


@given(st.data(), st.sampled_from(list(KEYS)), st.integers(1, 5), *[st.booleans()] * 2)
def test_later_rows_meet_the_bound_of_earlier_ones(data, kind, limit, descending, nulls_last):
    pair = st.tuples(st.sampled_from([None, *KEYS[kind]]), st.integers(0, 2))
    keys, seconds = zip(*data.draw(st.lists(pair, min_size=8, max_size=24)), strict=True)
    write, suffix = data.draw(st.sampled_from([(pq.write_table, "pq"), (write_feather, "arrow")]))
    by = "--by=key" + ":desc" * descending + ":nulls-first" * (not nulls_last)
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        read_in_pieces(patch, data.draw(st.sampled_from([1, 100])))
        for start in range(0, len(keys), 4):
            part = slice(start, start + 4)
            columns = pa.array(keys[part], kind), seconds[part], range(len(keys))[part]
            table = pa.table(dict(zip(("key", "second", "row"), columns, strict=True)))
            write(table, f"{folder}/{start}.{suffix}")
        output = Path(folder, "_best.arrow")
        assert cli.run(["sort", folder, by, "--by=second", f"--limit={limit}", f"-o{output}"]) == 0
        found = read(output)["row"].to_pylist()
    order = oracle.argsort_table([keys, seconds], [descending, False], [nulls_last, True])
    assert found == order[:limit]


def test_a_bad_number_is_refused_even_past_the_limit(command, monkeypatch):
    monkeypatch.setattr(scouting, "_TABLE_BYTES", 1)
    pq.write_table(pa.table({"key": list("abz"), "size": ["1", "2", "many"]}), "in.parquet", 1)
    assert "many" in command.error("sort", "in.parquet", "--by=key", "--by=size:num", "--limit=1")


def test_the_codes_of_one_file_are_no_bound_for_another(command, monkeypatch):
    monkeypatch.setattr(scouting, "_TABLE_BYTES", 1)
    for name, keys in (("1.parquet", "mmm"), ("2.parquet", "ab")):
        pq.write_table(pa.table({"key": pa.array(list(keys)).dictionary_encode()}), name)
    assert command.output("sort", "?.parquet", "--by=key", "--limit=2") == "key\na\nb\n"


def test_categories_are_kept_from_rows_past_the_limit(command, monkeypatch):
    monkeypatch.setattr(scouting, "_TABLE_BYTES", 1)
    for key in "abc":
        kinds = pa.array([key.upper()] * 4).dictionary_encode()
        pq.write_table(pa.table({"key": [key] * 4, "kind": kinds}), f"{key}.parquet")
    command.output("sort", "?.parquet", "--by=key", "--limit=1", "-o", "out.parquet")
    assert list(pd.read_parquet("out.parquet")["kind"].cat.categories) == ["A", "B", "C"]


def test_other_columns_are_read_only_in_the_row_groups_of_the_result(command):
    table = pa.table({"key": list("cdabef"), "value": range(6)})
    write_damaged(table, "in.parquet", 2, group=0, column=1)
    assert command.output("sort", "in.parquet", "--by=key", "--limit=2") == "key,value\na,2\nb,3\n"
    assert "in.parquet" in command.error("sort", "in.parquet", "--by=key", "--limit=3")


def test_labels_folders_and_categories_follow_their_rows(command, tmp_path):
    for year, keys, start in ((2023, "dcfe", 10), (2024, "hgab", 20)):
        labels = pd.RangeIndex(start, start + 8, 2, name="label")
        frame = pd.DataFrame({"key": list(keys), "kind": pd.Categorical([f"k{year}"] * 4)}, labels)
        (folder := tmp_path / f"in/year={year}").mkdir(parents=True)
        frame.to_parquet(folder / "part.parquet", row_group_size=2)
    said = command.note("sort", "in", "--by=key", "--limit=2", "-o", "out.parquet")
    assert said == "strcol: note: column 'year' comes from folders' names, and is written as text\n"
    result = pd.read_parquet("out.parquet")
    assert result.to_dict("index") == {
        24: {"key": "a", "kind": "k2024", "year": "2024"},
        26: {"key": "b", "kind": "k2024", "year": "2024"},
    }
    assert list(result["kind"].cat.categories) == ["k2023", "k2024"]


def test_a_file_that_is_replaced_is_read_by_its_new_footer(command):
    for keys in ("dcba", "zzzyyxw"):
        pq.write_table(pa.table({"key": list(keys), "row": range(len(keys))}), "in.parquet", 2)
        found = command.output("sort", "in.parquet", "--by=key", "--limit=1")
        assert found == f"key,row\n{keys[-1]},{len(keys) - 1}\n"


def test_the_first_rows_are_judged_after_any_that_are_empty(command, monkeypatch):
    monkeypatch.setattr(scouting, "_SHARE_BYTES", 1)
    table = pa.table({"key": ["9", "10"]})
    pq.write_table(table[:0], "a.parquet")
    with pq.ParquetWriter("b.parquet", table.schema) as writer:
        writer.write_table(table[:0])
        writer.write_table(table)
    assert "key:num" in command.note("sort", "a.parquet", "b.parquet", "--by=key", "--limit=1")
