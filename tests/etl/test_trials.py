"""`--where` on Parquet reads the other columns only in the row groups that may give rows."""

import tempfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strcol._cli import cli, hints, steps, trials
from strcol._files import reading
from tests import oracle
from tests.etl.files import read, write_damaged

SCHEMA = pa.schema([("kind", pa.int8()), ("key", pa.string()), ("row", pa.list_(pa.int64()))])
ROWS = st.tuples(st.sampled_from([None, 0, 0, 0, 1]), st.text("ab", max_size=2))
PADDING = "x" * 100


@pytest.fixture(autouse=True, scope="module")
def _try_small_groups():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trials, "_LEAST_SPARED_BYTES", 0)
        patch.setattr(hints, "SAMPLE_ROWS", (1,))
        yield


@pytest.fixture
def tried(monkeypatch):
    """The numbers of the groups that are tried."""
    numbers, gives_rows = [], trials.Trials._gives_rows

    def spy(self, group):
        numbers.append(group.start)
        return gives_rows(self, group)

    monkeypatch.setattr(trials.Trials, "_gives_rows", spy)
    return numbers


def padded(**columns):
    rows = len(next(iter(columns.values())))
    return pa.table(columns | {"text": [f"{n}{PADDING}" for n in range(rows)]})


@given(
    st.lists(st.lists(ROWS, max_size=24), min_size=1, max_size=3),
    st.sampled_from(["select", "sort"]),
    st.none() | st.integers(0, 4),
)
def test_the_rows_that_meet_the_condition(files, verb, limit):
    rows, arguments = [], [verb, "--where=kind>0", *["--by=key"] * (verb == "sort")]
    arguments += [f"--limit={limit}"] * (limit is not None)
    with tempfile.TemporaryDirectory() as folder:
        for number, pairs in enumerate(files):
            own = [{"kind": n, "key": k, "row": [number, at]} for at, (n, k) in enumerate(pairs)]
            pq.write_table(pa.Table.from_pylist(own, SCHEMA), f"{folder}/{number}.parquet", 2)
            rows += [row for row in own if row["kind"]]
        output = Path(folder, "_out.parquet")
        assert cli.run([*arguments, folder, f"-o{output}"]) == 0
        result = read(output)
    if verb == "sort":
        rows = oracle.pick(rows, oracle.argsort([row["key"] for row in rows]))
    assert (result.schema, result.to_pylist()) == (SCHEMA, rows[:limit])


@pytest.mark.parametrize("size", [3000, 30_000, 300_000])
def test_groups_that_are_read_on_threads_keep_their_order(command, monkeypatch, size):
    monkeypatch.setattr(reading, "TABLE_BYTES", size)
    table = padded(id=range(6000), odd=[0, 1] * 3000)
    for number, group_rows in enumerate([20, 2000, 300]):
        pq.write_table(table[2000 * number :][:2000], f"{number}.parquet", group_rows)
    command.output("select", "*.parquet", "--where=odd=1", "-o", "out.arrow")
    assert read("out.arrow").to_pylist() == table.to_pylist()[1::2]


@pytest.mark.parametrize("verb", [["select"], ["sort", "--by=id"]])
def test_a_group_that_gives_no_row_is_not_decoded(command, verb):
    write_damaged(padded(id=range(8)), "in.parquet", 2, group=1, column=1)
    assert command.output(*verb, "in.parquet", "--where=id=5") == f"id,text\n5,5{PADDING}\n"
    assert "in.parquet" in command.error(*verb, "in.parquet", "--where=id=3")


def test_damage_to_the_column_of_a_condition_is_never_passed_over(command):
    write_damaged(padded(id=range(8)), "in.parquet", 2, group=1, column=0)
    assert "in.parquet" in command.error("select", "in.parquet", "--where=id=5")


def test_trials_grow_rare_while_they_succeed(command, tried):
    pq.write_table(padded(id=range(64)), "in.parquet", 1)
    assert command.output("select", "in.parquet", "--where=id<40").count("\n") == 41
    assert tried == [1, 2, 4, 8, 16, 32]
    tried.clear()
    command.output("select", "in.parquet", "--where=id in 1,2,3,60")
    assert tried == [1, 2, *range(4, 64)]


def test_columns_that_are_most_of_the_file_are_not_read_twice(command, tried):
    pq.write_table(padded(id=range(8)), "in.parquet", 2)
    assert command.output("select", "in.parquet", "--where=text^=5").count("\n") == 2
    assert not tried


def test_select_stops_trying_at_its_limit(command, monkeypatch):
    pq.write_table(padded(id=range(64)), "in.parquet", 1)
    seen, meets_all = [], steps.meets_all

    def spy(job, table):
        seen.extend(table["id"].to_pylist())
        return meets_all(job, table)

    monkeypatch.setattr(steps, "meets_all", spy)
    assert command.output("select", "in.parquet", "--where=id=3", "--limit=1").count("\n") == 2
    assert max(seen) == 4


def test_a_bad_number_is_a_fault_only_within_the_limit(command):
    pq.write_table(padded(size=["1", "0", "1", "many"]), "in.parquet", 1)
    arguments = "select", "in.parquet", "--where=size:num>0"
    assert command.output(*arguments, "--limit=1").count("\n") == 2
    assert "many" in command.error(*arguments)


@pytest.mark.parametrize(("last", "is_hinted"), [("30", True), ("3a", False)])
def test_hints_are_judged_on_groups_that_give_no_row(command, monkeypatch, last, is_hinted):
    monkeypatch.setattr(hints, "SAMPLE_ROWS", (3,))
    pq.write_table(padded(size=[None, "20", last]), "in.parquet", 1)
    assert ("size:num" in command.note("select", "in.parquet", "--where=size>4")) is is_hinted


def test_gaps_do_not_splinter_the_output(command):
    pq.write_table(padded(odd=[0, 1, 0, 0] * 8), "in.parquet", 1)
    command.output("select", "in.parquet", "--where=odd=1", "-o", "out.parquet")
    assert pq.read_metadata("out.parquet").num_row_groups == 1


def test_categories_are_kept_from_groups_that_give_no_row(command):
    for number, key in enumerate("abc"):
        kinds = pa.array([key]).dictionary_encode()
        pq.write_table(padded(id=[number], kind=kinds), f"{key}.parquet")
    command.output("sort", "?.parquet", "--by=id", "--where=id=0", "-o", "out.parquet")
    assert list(pd.read_parquet("out.parquet")["kind"].cat.categories) == ["a", "b", "c"]


def test_labels_follow_their_rows_across_gaps(command):
    frame = padded(id=range(12)).to_pandas().set_axis(pd.RangeIndex(5, 29, 2, name="label"))
    frame.to_parquet("in.parquet", row_group_size=2)
    command.output("select", "in.parquet", "--where=id in 4,11", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet")["id"].to_dict() == {13: 4, 27: 11}
