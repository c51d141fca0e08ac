"""Inputs that differ from one another, and what pandas and Polars then find in the output."""

import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from strcol._files import ipc, reading
from tests.etl.files import read, read_frame, write_arrow
from tests.etl.losses import VERBS, assert_is_noted_and_spared

KEYS = ["c", "a", "b"]


@pytest.fixture
def small_tables(monkeypatch):
    monkeypatch.setattr(reading, "TABLE_BYTES", 8)


def write_ordered(**orders):
    for name, order in orders.items():
        frame = pd.DataFrame({"k": "x", "v": pd.Categorical(order, order, ordered=True)})
        frame.to_parquet(f"{name}.parquet")


@pytest.mark.parametrize("key", ["ARROW:extension:metadata", "_PL_ENUM_VALUES", "_PL_ENUM_VALUES2"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_values_that_mean_different_things_are_refused(command, key, is_nested):
    for name in "ab":
        field = pa.field("v", pa.int64(), metadata={key: name})
        field = pa.field("v", pa.list_(field)) if is_nested else field
        table = pa.table([["x"], [[1] if is_nested else 1]], pa.schema([("k", pa.string()), field]))
        write_arrow(table, f"{name}.arrow")
    assert "column 'v'" in command.error("select", "a.arrow", "b.arrow", "-o", "out.arrow")
    command.output("select", "a.arrow", "b.arrow", "--columns=k", "-o", "out.arrow")


def test_a_range_shared_by_the_parts_of_a_folder_is_noted(command):
    frame = pd.DataFrame({"k": KEYS, "year": [1, 1, 2]}, pd.RangeIndex(101, 104))
    pq.write_to_dataset(pa.table(frame), "data", partition_cols=["year"])
    assert "range(101, 104)" in command.note("select", "data", "-o", "out.parquet")
    assert "write elsewhere" in command.error("select", "data", "-o", "data", "--overwrite")


@pytest.mark.parametrize("names", [[None, None], ["a", "b"], ["k", None]])
@pytest.mark.parametrize("other", [pd.RangeIndex(4, 7), pd.Index(["x", "y", "z"])])
@pytest.mark.parametrize("step", [1, -1])
def test_the_ranges_of_a_multiindex_follow_their_rows(command, names, other, step):
    frame = pd.DataFrame({"k": KEYS}).set_index([pd.RangeIndex(3), other][::step])
    frame.index.names = names
    frame.to_parquet("in.parquet")
    try:
        read_frame("in.parquet")
    except KeyError:
        pytest.skip("this pyarrow cannot read such an index back itself")
    command.output("sort", "in.parquet", "--by=k", "-o", "in.parquet", "--overwrite")
    pd.testing.assert_frame_equal(read_frame("in.parquet"), frame.iloc[[1, 2, 0]])


def test_the_labels_of_a_slice_stay_out_of_text(command):
    pd.DataFrame({"k": KEYS})[1:].to_parquet("in.parquet")
    status, out, err = command("sort", "in.parquet", "--by=k")
    assert (status, out, "labels" in err) == (0, b"k\na\nb\n", True)
    assert command.output("select", "in.parquet", "--columns=__index_level_0__").endswith("1\n2\n")
    flags = ["--columns=k", "-o", "in.parquet", "--overwrite"]
    assert "not among --columns" in command.note("select", "in.parquet", *flags)
    assert pq.read_schema("in.parquet").names == ["k"]


@pytest.mark.usefixtures("small_tables")
@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("output", ["out.parquet", "out.arrow"])
def test_ordered_categories_take_the_order_of_all_inputs(command, verb, output):
    write_ordered(a=["low", "high"], b=["low", "mid", "high"], c=["high", "low"])
    command.output(*verb, "a.parquet", "b.parquet", "-o", output)
    column = read_frame(output)["v"]
    assert column.tolist() == ["low", "high", "low", "mid", "high"]
    assert column.cat.categories.tolist() == ["low", "mid", "high"]
    found = command.output(*verb, "a.parquet", "b.parquet", "--where=v>=mid", "--columns=v")
    assert found.split() == ["v", "high", "mid", "high"]
    error = command.error(*verb, "a.parquet", "c.parquet", "-o", output, "--overwrite")
    assert ("column 'v'" in error, "conflicting orders" in error) == (True, True)


@pytest.mark.usefixtures("small_tables")
@pytest.mark.parametrize(
    ("job", "values"),
    [
        (["sort", "--by=k", "--limit=9", "--per=k"], "mid high low high low mid high"),
        (["sort", "--by=k", "--limit=1", "--per=v"], "mid high low"),
        (["select", "--unique", "--by=v"], "mid high low"),
    ],
)
def test_orders_that_only_the_last_input_settles_are_no_conflict(command, job, values):
    write_ordered(a=["mid", "high"], b=["low", "high"], c=["low", "mid", "high"])
    assert command.output(*job, "?.parquet", "--columns=v").split() == ["v", *values.split()]


def test_orders_that_differ_inside_a_list_are_noted(command, monkeypatch):
    monkeypatch.setattr(reading, "TABLE_BYTES", 8)
    for name, order in (("a.parquet", ["low", "high"]), ("b.parquet", ["low", "mid", "high"])):
        values = pa.DictionaryArray.from_arrays([0, 1], order, ordered=True)
        pq.write_table(pa.table({"v": pa.ListArray.from_arrays([0, 2], values)}), name)
    assert_is_noted_and_spared(command, "a.parquet", "order is not kept", "b.parquet")
    assert ".arrows" in command("select", "a.parquet", "b.parquet", "-o", "out.arrow").err


@pytest.mark.parametrize("output", ["out.arrow", "out.arrows"])
def test_no_dictionary_is_written_as_a_delta(command, output):
    pl = pytest.importorskip("polars")
    for number in range(1, 21):
        column = pa.array([f"v{n}" for n in range(number, 2 * number)]).dictionary_encode()
        pq.write_table(pa.table({"k": column}), f"{number}.parquet")
    command.output("select", "*.parquet", "-o", output)
    frame = (pl.read_ipc_stream if output.endswith("s") else pl.read_ipc)(output)
    assert frame["k"].to_list() == [f"v{n}" for m in range(1, 21) for n in range(m, 2 * m)]


@pytest.mark.parametrize("dtype", ["Int64", "Int8"])
def test_a_nullable_dtype_of_a_later_input_is_kept_or_noted(command, dtype):
    pd.DataFrame({"k": [2**60 + 1]}).to_parquet("a.parquet")
    pd.DataFrame({"k": pd.array([None], dtype)}).to_parquet("b.parquet")
    command.output("select", "a.parquet", "b.parquet", "-o", "out.parquet")
    assert read_frame("out.parquet")["k"].tolist() == [2**60 + 1, pd.NA]
    pq.write_table(pa.table({"k": [1]}), "plain.parquet")
    command.output("select", "plain.parquet", "b.parquet", "-o", "after_plain.parquet")
    assert read_frame("after_plain.parquet")["k"].tolist() == [1, pd.NA]
    pq.write_table(pa.table({"k": [1.5]}), "floats.parquet")
    notes = command.note("select", "floats.parquet", "b.parquet", "-o", "floats_too.parquet")
    assert f"loses its pandas dtype {dtype}" in notes
    assert_is_noted_and_spared(command, "floats.parquet", "becomes double", "b.parquet")


PARSED_LABELS = {
    "int": pd.Index([2023, 2024], name="year"),
    "datetime": pd.to_datetime(["2023", "2024"]),
    "a MultiIndex": pd.MultiIndex.from_product([["n"], ["min", "max"]]),
}


@pytest.mark.parametrize("kind", PARSED_LABELS)
@pytest.mark.parametrize("inputs", [["a.parquet", "b.parquet"], ["b.parquet", "a.parquet"], ["in"]])
def test_pandas_opens_labels_of_mixed_kinds(command, kind, inputs):
    Path("in/k=x").mkdir(parents=True)
    for name in ("a.parquet", "in/k=x/a.parquet"):
        pd.DataFrame([[1, 2]], columns=PARSED_LABELS[kind]).to_parquet(name)
    pd.DataFrame({"k": ["x"]}).to_parquet("b.parquet")
    notes = command.note("select", *inputs, "--fill-missing", "-o", "out.parquet")
    assert f"labels of {kind}" in notes
    assert set(read_frame("out.parquet")) == {"k", *pq.read_schema("a.parquet").names}


@pytest.mark.parametrize("kind", PARSED_LABELS)
def test_labels_of_one_kind_keep_it(command, kind):
    frame = pd.DataFrame([[1, 2]], pd.Index(["x"], name="k"), PARSED_LABELS[kind])
    frame.iloc[:, :1].to_parquet("a.parquet")
    frame.to_parquet("b.parquet")
    command.output("select", "?.parquet", "--fill-missing", "-o", "out.parquet")
    pd.testing.assert_index_equal(read_frame("out.parquet").columns, frame.columns)


def test_labels_of_two_widths_stay_numbers(command):
    pd.DataFrame([[1]], columns=pd.Index([2023], "uint16")).to_parquet("a.parquet")
    added = pa.table(pd.DataFrame({2024: [2]})).append_column("2025", [[3]])
    pq.write_table(added, "b.parquet")
    notes = command.note("select", "?.parquet", "--fill-missing", "-o", "out.parquet")
    assert "become text" not in notes
    assert read_frame("out.parquet").columns.tolist() == [2023, 2024, 2025]


def test_a_level_of_text_takes_any_label(command):
    for name, label in (("a", "x"), ("b", 2024)):
        labels = pd.MultiIndex.from_tuples([("v", label)])
        pd.DataFrame([[1]], columns=labels).to_parquet(f"{name}.parquet")
    command.note("select", "?.parquet", "--fill-missing", "-o", "out.parquet")
    assert read_frame("out.parquet")["v"].columns.tolist() == ["x", "2024"]


def test_a_dtype_that_pandas_cannot_parse_is_not_taken_on(command):
    table = pa.table({"tags": [[1]]})
    pq.write_table(table, "a.parquet")
    table.to_pandas(types_mapper=pd.ArrowDtype).to_parquet("b.parquet")
    assert "loses its pandas dtype" in command.note("select", "?.parquet", "-o", "out.parquet")
    assert len(read_frame("out.parquet")) == 2
    assert_is_noted_and_spared(command, "a.parquet", "loses its pandas dtype", "b.parquet")


def test_the_name_of_a_later_input_s_columns_is_noted(command):
    for name in "ab":
        pd.DataFrame({"k": KEYS}).rename_axis(columns=name).to_parquet(f"{name}.parquet")
    assert "axis of columns" in command.note("select", "?.parquet", "-o", "out.parquet")


def test_the_attrs_of_a_later_input_are_noted(command):
    for name in "ab":
        tag = f'{{"columns": [], "index_columns": [], "attributes": {{"unit": "{name}"}}}}'
        write_arrow(pa.table({"k": KEYS}, metadata={"pandas": tag}), f"{name}.arrow")
    assert "pandas attrs" in command.note("select", "a.arrow", "b.arrow", "-o", "out.arrow")


def test_numbers_that_need_their_type_are_noted_in_text(command):
    periods = pd.period_range("2020", periods=1, freq="M")
    pd.DataFrame({"p": periods, "d": [datetime.timedelta(seconds=90)]}).to_parquet("in.parquet")
    note = command.note("select", "in.parquet")
    assert ("'p' holds pandas.period" in note, "'d' holds durations" in note) == (True, True)


def test_an_empty_first_file_does_not_choose_the_codec(command):
    table = pa.table({"k": KEYS})
    pq.ParquetWriter("a.parquet", table.schema).close()
    pq.write_table(table, "b.parquet", compression="zstd")
    command.output("select", "a.parquet", "b.parquet", "-o", "out.parquet")
    assert pq.read_metadata("out.parquet").row_group(0).column(0).compression == "ZSTD"
    pa.ipc.new_file("a.arrow", table.schema).close()
    write_arrow(table, "b.arrow", compression="zstd")
    command.output("select", "a.arrow", "b.arrow", "-o", "out.arrow")
    with pa.memory_map("out.arrow") as file:
        assert next(ipc.headers.batches(file)).codec == "zstd"


@pytest.mark.parametrize("blank", ["blank.parquet", "blank.feather"])
@pytest.mark.parametrize("flags", [[], ["--limit=3"], ["--fill-missing"]])
def test_a_file_with_no_rows_and_no_columns_is_passed_over(command, blank, flags):
    getattr(pd.DataFrame(), f"to_{Path(blank).suffix[1:]}")(blank)
    frame = pd.DataFrame({"k": KEYS}, pd.RangeIndex(1, 4, name="id"))
    frame.to_parquet("in.parquet")
    command.output("sort", blank, "in.parquet", blank, "--by=k", "-o", "out.parquet", *flags)
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), frame.sort_values("k"))
    assert "the columns are none" in command.error("sort", blank, "--by=k")


def test_a_stream_stays_one_in_place(command):
    Path("data").mkdir()
    with pa.ipc.new_stream("data/in.arrow", pa.schema({"k": pa.string()})) as stream:
        stream.write_table(pa.table({"k": KEYS}))
    command.output("sort", "data/in.arrow", "--by=k", "-o", "data/in.arrow", "--overwrite")
    result = pa.ipc.open_stream(Path("data/in.arrow").read_bytes()).read_all()
    assert result["k"].to_pylist() == sorted(KEYS)
    assert "file form" in command.note("select", "data", "-o", "data", "--overwrite")


def test_text_from_different_writers_is_joined(command):
    views = pa.array(["b"], pa.string_view())
    coded = pa.DictionaryArray.from_arrays([0], views)
    write_arrow(pa.table({"k": views, "c": coded, "d": coded}), "a.arrow")
    plain = pa.array(["a"], pa.large_string())
    pq.write_table(pa.table({"k": plain, "c": plain.dictionary_encode(), "d": plain}), "b.parquet")
    note = command.note("sort", "a.arrow", "b.parquet", "--by=k", "-o", "out.arrow")
    assert ("column 'd'" in note, note.count("\n")) == (True, 1)
    assert read_frame("out.arrow").to_dict("list") == {name: ["a", "b"] for name in "kcd"}


def test_nested_categories_from_polars_go_to_parquet(command):
    coded = pa.DictionaryArray.from_arrays([0], pa.array(["b"], pa.string_view()))
    write_arrow(pa.table({"v": pa.LargeListArray.from_arrays([0, 1], coded)}), "in.arrow")
    command.output("select", "in.arrow", "-o", "out.parquet")
    assert pq.read_table("out.parquet")["v"].to_pylist() == [["b"]]


@pytest.mark.parametrize("other", [0.5, "text"])
def test_a_column_that_cannot_widen_is_named(command, other):
    pq.write_table(pa.table({"v": [2**60 + 1]}), "a.parquet")
    pq.write_table(pa.table({"v": [other]}), "b.parquet")
    status, _, err = command("select", "a.parquet", "b.parquet")
    error = err.splitlines()[-1]
    assert (status, "column 'v'" in error, "--columns" in error) == (2, True, True)


def test_files_that_cannot_be_read_say_why(command, save):
    write_arrow(pa.table({"k": KEYS}), "in.arrow")
    assert "damaged" in command.error("select", save(Path("in.arrow").read_bytes()[:-3], "a.arrow"))
    assert "version 1" in command.error("select", save(b"FEA1" + bytes(20), "a.feather"))
    unmarked = save("k\na\n".encode("utf-16-be"))
    assert "utf-16-be" in command.error("select", unmarked, "--encoding=utf-16")


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.timestamp("ms"), pa.dictionary(pa.int8(), pa.string(), ordered=True)]
)
@pytest.mark.parametrize("inputs", ["ab", "ba"])
@pytest.mark.parametrize("flags", [[], ["--limit=3"], ["--memory-limit=2GB"]])
def test_a_column_that_one_file_leaves_empty_takes_the_others_type(command, kind, inputs, flags):
    value = pa.array(["2024-03-01"]).cast(kind)
    pd.DataFrame({"note": [float("nan")] * 2, "id": [3, 1]}).to_parquet("a.parquet")
    pq.write_table(pa.table({"note": value, "id": [2]}), "b.parquet")
    arguments = [*(f"{it}.parquet" for it in inputs), "--by=note", "--by=id", "-o", "out.parquet"]
    assert "all null in a.parquet" in command.note("sort", *arguments, *flags)
    wanted = {"note": [value[0].as_py(), None, None], "id": [2, 1, 3]}
    assert read("out.parquet").to_pydict() == wanted
    assert read("out.parquet").column_names == ["note", "id"]
    assert pd.read_parquet("out.parquet")["note"][0] == wanted["note"][0]


@pytest.mark.parametrize(
    ("dtype", "value"), [("string", 9), ("string", [1]), ("float64", 2**60 + 1), ("Int64", "x")]
)
def test_the_dtype_of_an_empty_column_is_forgotten(command, dtype, value):
    Path("in").mkdir()
    pd.DataFrame({"id": [1], "x": pd.Series([None], dtype=dtype)}).to_parquet("in/a.parquet")
    pq.write_table(pa.table({"id": [2], "x": [value]}), "in/b.parquet")
    command.note("select", "in", "--where=id=2", "-o", "in", "--overwrite")
    assert pa.array(pd.read_parquet("in")["x"]).to_pylist() == [value]


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
@pytest.mark.parametrize("inputs", ["ab", "ba"])
@pytest.mark.parametrize(
    ("made_up", "value"),
    [
        (pa.float64(), pa.array(["x"])),
        (pa.string(), pa.DictionaryArray.from_arrays(np.int32([0]), ["x"], ordered=True)),
        (pa.timestamp("ms", "UTC"), pa.array([datetime.date(2024, 3, 1)])),
        (pa.bool_(), pa.array([b"x"])),
    ],
)
def test_no_type_of_an_empty_column_stands_in_the_way(command, suffix, inputs, made_up, value):
    write = pq.write_table if suffix == "parquet" else write_arrow
    write(pa.table({"x": pa.nulls(2, made_up), "id": [3, 1]}), f"a.{suffix}")
    write(pa.table({"x": value, "id": [2]}), f"b.{suffix}")
    files = (f"{it}.{suffix}" for it in inputs)
    assert "all null in a." in command.note("sort", *files, "--by=id", "-o", "out.arrow")
    assert read("out.arrow")["x"].equals(pa.chunked_array([value.take([None, 0, None])]))


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
@pytest.mark.parametrize("inputs", ["ab", "ba"])
def test_a_file_with_no_rows_may_have_made_up_every_type(command, suffix, inputs):
    getattr(pd.DataFrame({"v": [], "w": []}), f"to_{suffix}")(f"a.{suffix}")
    getattr(pd.DataFrame({"v": ["b", "a"], "w": ["c", "d"]}), f"to_{suffix}")(f"b.{suffix}")
    command.note("sort", *(f"{it}.{suffix}" for it in inputs), "--by=v", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet").to_dict("list") == {"v": ["a", "b"], "w": ["d", "c"]}


def test_an_empty_column_keeps_the_order_that_it_declares(command):
    grades = pd.Categorical([None], ["lo", "hi"], ordered=True)
    pd.DataFrame({"v": grades, "id": [1]}).to_feather("a.arrow")
    pd.DataFrame({"v": ["hi", "lo"], "id": [2, 3]}).to_feather("b.arrow")
    assert "does not match" in command.error("sort", "a.arrow", "b.arrow", "--by=v")


@pytest.mark.parametrize("kind", [pa.timestamp("us", "Asia/Tokyo"), pa.duration("us")])
def test_categories_of_times_that_pyarrow_misreads_are_not_replaced(command, kind):
    pq.write_table(pa.table({"k": pa.array([2, 1], kind).dictionary_encode()}), "in.parquet")
    assert_is_noted_and_spared(command, "in.parquet", f"categories of {kind}")


def test_a_column_that_all_files_leave_empty_has_the_first_type(command):
    for name, kind in (("a", pa.float64()), ("b", pa.string())):
        pq.write_table(pa.table({"id": [name], "x": pa.nulls(1, kind)}), f"{name}.parquet")
    command.note("sort", "a.parquet", "b.parquet", "--by=x", "-o", "out.parquet")
    assert read("out.parquet")["x"].combine_chunks().equals(pa.nulls(2, pa.float64()))


def test_one_value_gives_a_column_its_type(command):
    pq.write_table(pa.table({"note": [None, 1.5], "id": [3, 1]}), "a.parquet", row_group_size=1)
    pq.write_table(pa.table({"note": ["late"], "id": [2]}), "b.parquet")
    assert "does not match" in command.error("sort", "a.parquet", "b.parquet", "--by=id")


@pytest.mark.parametrize("empty", ["", "\n", "\ufeff\r\n"])
def test_an_empty_csv_file_is_passed_over_beside_others(command, save, empty):
    files = save(empty, "a.csv"), save("k;v\nb;1\na;2\n", "b.csv")
    assert "empty file(s), such as a.csv" in command.note("sort", *files, "--by=k", "-o", "out.csv")
    assert Path("out.csv").read_text() == "k;v\na;2\nb;1\n"
    assert "a.csv is empty" in command.error("sort", "a.csv", "a.csv", "--by=k")
    assert "b.csv is empty below" in command.error("sort", *files, "--by=k", "--skip-rows=3")


def test_the_names_of_folders_are_decoded_and_their_fate_is_told(command):
    frame = pd.DataFrame({"Größe in m": [2, 1], "v": ["a", "b"]})
    frame.to_parquet("in", partition_cols=["Größe in m"])
    assert command.output("sort", "in", "--by=Größe in m:num") == "v,Größe in m\nb,1\na,2\n"
    said = command.note("sort", "in", "--by=v", "-o", "in", "--overwrite")
    assert "is written as text" in said
    assert "are not kept" in said
    assert pd.read_parquet("in").to_dict("list") == {"v": ["a", "b"], "Größe in m": ["2", "1"]}


@pytest.mark.parametrize("ids", [pd.RangeIndex(1, 4), pd.Index([1, 2, 3])], ids=["range", "stored"])
@pytest.mark.parametrize("step", [1, -1])
def test_ids_in_an_index_meet_those_in_a_column(command, ids, step):
    pd.DataFrame({"k": KEYS}, ids.rename("id")).to_parquet("indexed.parquet")
    pd.DataFrame({"id": [0], "k": ["z"]}).to_parquet("plain.parquet")
    pd.DataFrame({"k": ["y"]}).to_parquet("none.parquet")

    def rows(*arguments):
        command.note("sort", *arguments, "--by=id", "--unique", "--overwrite", "-o", "out.parquet")
        table = read("out.parquet")
        assert sorted(table.schema.names) == ["id", "k"]
        return list(zip(table["id"].to_pylist(), table["k"].to_pylist(), strict=True))

    indexed = list(enumerate(KEYS, 1))
    for flags in ([], ["--fill-missing"]):
        assert rows(*["indexed.parquet", "plain.parquet"][::step], *flags) == [(0, "z"), *indexed]
    filled = rows(*["indexed.parquet", "none.parquet"][::step], "--fill-missing")
    assert filled == [*indexed, (None, "y")]
    error = command.error("select", "indexed.parquet", "plain.parquet", "none.parquet")
    assert "indexed.parquet and none.parquet have different columns" in error


def test_ids_in_a_range_are_judged_as_a_column_is(command):
    Path("in").mkdir()
    pd.DataFrame({"k": KEYS}, pd.RangeIndex(1, 4, name="id")).to_parquet("in/1.parquet")
    pd.DataFrame({"id": [7.5], "k": ["z"]}).to_parquet("in/2.parquet")
    assert "becomes double" in command.error("sort", "in", "--by=k", "-o", "in", "--overwrite")
    assert "'id' becomes a pandas index" in command.note("select", "in", "-o", "out.parquet")
    pd.DataFrame({"k": ["z"]}).to_parquet("in/2.parquet")
    assert "so give --fill-missing" in command.error("sort", "in", "--by=id")
