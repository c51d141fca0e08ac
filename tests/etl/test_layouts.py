"""Categories, runs and views act as the strings that they stand for."""

import itertools
import re
import uuid
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import feather

from bench import spill
from strcol._files import cells, reading
from tests.etl.files import numbers_in


def coded(values):
    return pc.dictionary_encode(values, null_encoding="encode")


LAYOUTS = {
    "plain": lambda values: values,
    "views": lambda values: values.cast(pa.binary_view()),
    "null codes": pc.dictionary_encode,
    "null category": coded,
    "runs": pc.run_end_encode,
    "extension": lambda it: pa.opaque(coded(it).type, "own", "maker").wrap_array(coded(it)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@given(st.lists(st.sampled_from([None, b"", b"a", b"long" * 5])), st.integers(0, 9))
def test_each_row_has_the_size_of_its_value(layout, values, cut):
    array = LAYOUTS[layout](pa.array(values, pa.binary()))
    sizes = cells.sizes(pa.chunked_array([array[:cut], array[cut:]]))
    assert sizes.tolist() == [len(value or b"") for value in values]


def write_batches(arrays):
    """Each batch has a dictionary of its own, and the rows are numbered."""
    numbers, schema = itertools.count(), pa.schema({"k": arrays[0].type, "n": pa.int64()})
    with pa.ipc.new_stream("in.arrows", schema) as file:
        for array in arrays:
            file.write(pa.record_batch([array, [next(numbers) for _ in array]], schema=schema))


READINGS = {
    "": str.encode,
    ":casefold": lambda cell: cell.casefold().encode(),
    ":num": float,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@given(
    st.lists(
        st.lists(st.sampled_from([None, "NA", "1e1", "1E1", "9", "10"])), min_size=1, max_size=3
    ),
    st.sampled_from(list(READINGS)),
)
def test_keys_and_conditions_see_the_values(command, layout, batches, modifier):
    # A slice leaves a value that no row has, and that is no number.
    write_batches([LAYOUTS[layout](pa.array(["x", *it], pa.binary()))[1:] for it in batches])
    read = READINGS[modifier]
    values = [None if it in (None, "NA") else read(it) for it in itertools.chain(*batches)]
    present = [row for row, value in enumerate(values) if value is not None]
    missing = [row for row, value in enumerate(values) if value is None]

    def rows(verb, option):
        status, out, err = command(verb, "in.arrows", option, "--null-value=NA", "--columns=n")
        assert status == 0, err
        return numbers_in(out.decode())

    in_order = sorted(present, key=values.__getitem__, reverse=True)
    assert rows("sort", f"--by=k{modifier}:desc") == in_order + missing
    assert rows("select", f"--where=k{modifier}<9") == [n for n in present if values[n] < read("9")]
    assert rows("select", "--where=k is null") == missing


def write_levels(name, levels, cells):
    codes = pa.array(map(levels.index, cells), pa.int8())
    pq.write_table(
        pa.table({"k": pa.DictionaryArray.from_arrays(codes, levels, ordered=True)}), name
    )


def test_a_null_value_leaves_the_declared_order(command):
    write_levels("in.parquet", ["NA", "low", "mid", "high"], ["mid", "NA", "high", "low"])
    flags = ["in.parquet", "--null-value=NA"]
    assert command.output("sort", *flags, "--by=k").split() == ["k", "low", "mid", "high", "NA"]
    assert command.output("select", *flags, "--where=k>=mid").split() == ["k", "mid", "high"]


def test_a_key_has_the_order_of_all_inputs_before_any_row_is_dropped(command, monkeypatch):
    """Only the last file says which of the first two rows is the better."""
    monkeypatch.setattr(reading, "TABLE_BYTES", 1)
    write_levels("1.parquet", ["low", "high"], ["high"])
    write_levels("2.parquet", ["low", "mid"], ["mid"] * 9)
    write_levels("3.parquet", ["mid", "high"], ["high"])
    flags = ["--by=k", "--limit=1", "--memory-limit=1GB"]
    assert command.output("sort", ".", *flags) == "k\nmid\n"


def test_orders_may_conflict_where_none_is_asked_for(command):
    write_levels("1.parquet", ["a", "B"], ["B", "a"])
    write_levels("2.parquet", ["B", "a"], ["B", "a"])
    assert command.output("select", ".", "--where=k=a").split() == list("kaa")
    assert "conflicting orders" in command.error("sort", ".", "--by=k")


def test_a_bad_code_is_found_in_a_batch_whose_dictionary_was_checked(command):
    listed = pa.array(["a", "b"])
    write_batches([pa.DictionaryArray.from_arrays([code], listed, safe=False) for code in (1, 2)])
    assert "the file is damaged" in command.error("sort", "in.arrows", "--by=n")


@pytest.mark.parametrize("listed", [[None, "low", "high"], ["low", "high", "low"]])
def test_a_range_sees_categories_as_a_sort_does(command, listed):
    write_batches([pa.DictionaryArray.from_arrays([0, 1, 2], listed, ordered=True)])
    for condition, kept in [("k<high", "low"), ("k>low", "high")]:
        rows = command.output("select", "in.arrows", f"--where={condition}", "--columns=n")
        assert numbers_in(rows) == [row for row, value in enumerate(listed) if value == kept]


def test_a_negative_zero_among_categories_keeps_its_sign(command):
    write_batches([pa.array([value]).dictionary_encode() for value in (0.0, 0.0)])
    feather.write_feather(
        pa.table({"k": pa.array([-0.0]).dictionary_encode(), "n": [2]}), "z.arrow"
    )
    assert command.output("sort", ".", "--by=n:desc").split() == ["k,n", "-0,2", "0,1", "0,0"]


def test_batches_of_parquet_share_one_copy_of_their_categories(command):
    levels = [f"a level with a name of some length {n}" for n in range(200_000)]
    column = pa.DictionaryArray.from_arrays(np.arange(1_000_000) % 200_000, levels, ordered=True)
    pq.write_table(pa.table({"k": column}), "in.parquet", row_group_size=100_000)
    flags = ["--by=k:desc", "--limit=1", "--memory-limit=300MB", "-o", "out.csv"]
    assert spill.watch("sort", "in.parquet", *flags)["peak_bytes"] < 300e6
    assert Path("out.csv").read_text() == f"k\n{levels[-1]}\n"


def test_categories_from_polars_are_sorted_into_parquet(command):
    write_batches([pa.DictionaryArray.from_arrays([1, 0], pa.array(["a", "b"], pa.string_view()))])
    command.note("sort", "in.arrows", "--by=k", "-o", "out.parquet")
    assert pq.read_table("out.parquet")["k"].to_pylist() == ["a", "b"]


def test_dropped_copies_of_a_dictionary_do_not_pile_up(command):
    codes = np.random.default_rng(0).integers(200_000, size=1_000_000)
    column = pa.DictionaryArray.from_arrays(codes, [f"{n:028}" for n in range(200_000)])
    pq.write_table(pa.table({"k": column, "n": range(len(codes))}), "in.parquet")
    flags = ["--by=k", "--memory-limit=220MB", "-o", "out.parquet"]
    assert spill.watch("sort", "in.parquet", *flags)["peak_bytes"] < 220e6
    assert np.array_equal(pq.read_table("out.parquet")["n"], codes.argsort(kind="stable"))


def test_an_order_that_the_parquet_writer_dropped_is_noted(command):
    levels = pa.DictionaryArray.from_arrays([1, 0], ["low", "high"], ordered=True)
    pq.write_table(pa.table({"k": levels, "n": [1, 2]}), "in.parquet", use_dictionary=False)
    assert "as they first appear" in command.note("sort", "in.parquet", "--by=k")
    assert command.output("sort", "in.parquet", "--by=n", "--columns=n") == "n\n1\n2\n"


def test_an_order_that_the_parquet_reader_drops_is_noted(command):
    write_levels("in.parquet", [3, 1, 2], [1, 2, 3])
    assert "so they compare by value" in command.note("sort", "in.parquet", "--by=k")


@pytest.mark.parametrize("ordered", [False, True])
def test_a_null_category_is_written_to_parquet_as_null_rows(command, ordered):
    listed = pa.array([None, "z", None, "a"])
    write_batches([pa.DictionaryArray.from_arrays([3, 0, 1, None, 2], listed, ordered=ordered)])
    command.output("sort", "in.arrows", "--by", "n:desc", "-o", "out.parquet")
    column = pq.read_table("out.parquet")["k"].chunk(0)
    assert column.to_pylist() == [None, None, "z", None, "a"]
    assert column.dictionary.to_pylist() == ["z", "a"]


def test_runs_of_uuids_are_matched_and_spelled(command):
    tokens = [uuid.UUID(int=number << 120) for number in (255, 10)]
    stored = pa.uuid().wrap_array(pa.array([it.bytes for it in tokens], pa.binary(16)))
    write_batches([pa.RunEndEncodedArray.from_arrays([1, 3], stored)])
    found = command.output("select", "in.arrows", "--where", f"k = {tokens[1]}")
    assert found == f"k,n\n{tokens[1]},1\n{tokens[1]},2\n"


@pytest.mark.parametrize("in_lists", [False, True])
def test_categories_of_a_fixed_size_are_not_all_spelled_out_at_once(command, in_lists):
    listed = pa.array([letter * 2000 for letter in (b"b", b"a")], pa.binary(2000))
    array = pa.DictionaryArray.from_arrays(np.arange(150_000) % 2, listed)
    array = pa.ListArray.from_arrays(np.arange(0, 150_001, 50), array) if in_lists else array
    write_batches([array])
    flags = ["--by", "n:desc", "-o", "out.parquet", "--memory-limit", "220MB"]
    assert spill.watch("sort", "in.arrows", *flags)["peak_bytes"] < 220e6
    assert pq.ParquetFile("out.parquet").read_row_group(0)["k"][0].as_py() == array[-1].as_py()


def test_categories_that_are_structs_are_refused_by_name(command):
    bands = pa.DictionaryArray.from_arrays([0], pa.array([{"left": 0, "right": 9}]))
    feather.write_feather(pa.table({"band": bands}), "in.arrow")
    assert "'band' has categories that" in command.error("select", "in.arrow", "-o", "out.parquet")
    error = command.error("select", "in.arrow", "--where=band=(0, 9]", "-o", "out.arrow")
    assert "meets only 'is null'" in error


def test_a_null_category_inside_a_struct_is_refused_by_name(command):
    write_batches([pa.StructArray.from_arrays([coded(pa.array(["z", None]))], ["inner"])])
    assert "'k' lists a null" in command.error("select", "in.arrows", "-o", "out.parquet")


def test_categories_of_nulls_alone_meet_no_condition(command):
    write_batches([pa.DictionaryArray.from_arrays([0, None], pa.nulls(1))])
    assert command.output("select", "in.arrows", "--where", "k = 1") == "k,n\n"


def test_each_dropped_order_is_noted_once(command):
    levels = pa.DictionaryArray.from_arrays([0], [3], ordered=True)
    table = pa.table([["a"], levels, pa.StructArray.from_arrays([levels], ["x"])], ["r", "r", "s"])
    for name in "ab":
        pq.write_table(table, f"{name}.parquet")
    notes = command.note("select", "a.parquet", "b.parquet", "-o", "out.arrow")
    assert re.findall("ordered categories in column '(.*?)'", notes) == ["r.2", "s"]
