"""Whatever an input holds is in the output, or a note names it and the input is not replaced."""

import datetime
import decimal
import json
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from strcol._files.metadata import geo
from strcol._files.parquet import int96
from tests.etl.files import read, read_frame, write_arrow
from tests.etl.losses import VERBS, assert_is_noted_and_spared

duckdb = pytest.importorskip("duckdb")

needs_geometry = pytest.mark.skipif(
    pa.cpp_version_info.major < 21, reason="this pyarrow refuses the newer logical types"
)


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("output", ["out.parquet", "out.arrow", "a.parquet"])
@pytest.mark.parametrize("ordered", [False, True])
def test_category_codes_widen(command, verb, output, ordered):
    values = [f"{letter}{number:03}" for letter in "ab" for number in range(100)]
    for name, half in (("a.parquet", values[:100]), ("b.parquet", values[100:])):
        pd.DataFrame({"k": pd.Categorical(half, ordered=ordered)}).to_parquet(name)
    command.output(*verb, "a.parquet", "b.parquet", "-o", output, "--overwrite")
    column = read_frame(output)["k"]
    assert (column.tolist(), column.cat.ordered) == (values, ordered)
    assert column.cat.categories.tolist() == values


def test_codes_that_fit_stay_narrow_and_nested_ones_widen(command):
    def coded(values):
        return pa.array(values).cast(pa.dictionary(pa.int8(), pa.string()))

    words = [[f"{letter}{number}" for number in range(100)] for letter in "ab"]
    tables = [
        pa.table({"k": coded(["x"]), "tags": pa.ListArray.from_arrays([0, 100], coded(each))})
        for each in words
    ]
    with pa.ipc.new_stream("in.arrows", tables[0].schema) as stream:
        stream.write_table(pa.concat_tables(tables))
    command.output("sort", "in.arrows", "--by=k", "-o", "out.arrow")
    result = read("out.arrow")
    assert result["tags"].to_pylist() == words
    assert result["k"].type.index_type == pa.int8()
    assert result["tags"].type.value_type.index_type == pa.int16()


@pytest.mark.parametrize("values", [pa.large_string(), pa.string_view()])
def test_categories_from_pandas_and_polars_go_from_arrow_to_parquet(command, values):
    column = pa.DictionaryArray.from_arrays([1, 0], pa.array(["z", "a"], values), ordered=True)
    write_arrow(pa.table({"k": column}), "in.arrow")
    command.output("sort", "in.arrow", "--by=k", "-o", "out.parquet")
    result = read_frame("out.parquet")["k"]
    assert (result.tolist(), result.cat.ordered) == (["z", "a"], True)


@pytest.mark.parametrize("key", [b"geo", b"pandas"])
@pytest.mark.parametrize(
    "value",
    [b"\xff", b"[1]", b'{"columns": null}', b'{"columns": ["k"]}', b'{"columns": {"k": 1}}'],
)
def test_metadata_that_only_shares_a_known_key_is_passed_on(command, key, value):
    pq.write_table(pa.table({"k": ["b", "a"]}, metadata={key: value}), "in.parquet")
    command.output("sort", "in.parquet", "--by=k", "-o", "out.parquet")
    assert pq.read_metadata("out.parquet").metadata[key] == value


@pytest.mark.parametrize("verb", [*VERBS, ["explain", "--by=k"], ["sort", "--by=k", "--check"]])
def test_the_library_has_no_cause_to_warn_of_an_index(command, verb):
    """The second file keeps the range of the longer frame that it was cut from."""
    table = pa.table(pd.DataFrame({"k": ["a", "b"]}, pd.RangeIndex(10, 12)))
    for rows in (table, table[:1]):
        pq.write_table(rows, "in.parquet")
        notes = command.note(*verb, "in.parquet", "--where=k!=x").splitlines()
        assert all("row labels" in note for note in notes)


@pytest.mark.parametrize("name", ["id", "k", None])
@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
def test_a_range_index_follows_its_rows(command, name, suffix):
    frame = pd.DataFrame({"k": ["c", "a", "b"]}, pd.RangeIndex(105, 99, -2, name=name))
    (pq.write_table if suffix == ".parquet" else write_arrow)(pa.table(frame), f"in{suffix}")
    command.output("select", f"in{suffix}", "--where=k!=a", "-o", f"out{suffix}")
    pd.testing.assert_frame_equal(read_frame(f"out{suffix}"), frame.iloc[[0, 2]])
    command.output("sort", f"in{suffix}", "--by=k", "-o", f"in{suffix}", "--overwrite")
    pd.testing.assert_frame_equal(read_frame(f"in{suffix}"), frame.iloc[[1, 2, 0]])


@pytest.mark.parametrize("verb", VERBS)
def test_the_indexes_of_several_files_are_joined(command, verb):
    frame = pd.DataFrame({"k": list("abcdefg")})
    for number, rows in enumerate([frame[:3], frame[3:5]]):
        rows.to_parquet(f"{number}.parquet", row_group_size=2)
    frame[5:].to_parquet("2.parquet", index=True)
    command.output(*verb, "?.parquet", "-o", "out.parquet")
    pd.testing.assert_frame_equal(read_frame("out.parquet"), frame)


def test_an_index_is_a_column_like_any_other(command):
    pd.DataFrame({"k": ["b", "a"]}, pd.RangeIndex(101, 103, name="id")).to_parquet("in.parquet")
    assert command.output("sort", "in.parquet", "--by=id:desc") == "k,id\na,102\nb,101\n"
    assert_is_noted_and_spared(command, "in.parquet", "index 'id'", "--columns=k")
    assert read_frame("elsewhere.parquet").to_dict() == {"k": {0: "b", 1: "a"}}


@pytest.mark.parametrize("verb", VERBS)
def test_dask_opens_a_result_that_left_categories_out(command, verb):
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"k": ["a", "b"], "n": [1, 2], "c": pd.Categorical(["x", "y"])})
    frame.to_parquet("in.parquet")
    command.output(*verb, "in.parquet", "--columns=k,n", "-o", "out.parquet")
    assert dd.read_parquet("out.parquet").compute()["n"].tolist() == [1, 2]


def test_dask_opens_categories_that_came_from_folders(command):
    dd = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame({"k": ["b", "a"], "c": pd.Categorical([1, 2])})
    frame.to_parquet("in", partition_cols=["c"])
    command.note("sort", "in", "--by=k", "-o", "out.parquet")
    assert dd.read_parquet("out.parquet").compute()["c"].tolist() == ["2", "1"]


def test_an_index_that_another_input_lacks_is_noted(command):
    pq.write_table(pa.table({"k": ["a"]}), "plain.parquet")
    pd.DataFrame({"k": ["b"]}, pd.RangeIndex(7, 8)).to_parquet("in.parquet")
    assert_is_noted_and_spared(command, "in.parquet", "index of in.parquet", "plain.parquet")


def test_pandas_reads_a_widened_column_in_its_new_type(command):
    pd.DataFrame({"k": pd.array([1], "Int8")}).to_parquet("a.parquet")
    pd.DataFrame({"k": pd.array([1000, None], "Int64")}).to_parquet("b.parquet")
    command.output("select", "a.parquet", "b.parquet", "-o", "out.parquet")
    assert read_frame("out.parquet")["k"].tolist() == [1, 1000, pd.NA]


def test_a_type_that_gives_way_to_another_input_is_noted(command):
    pq.write_table(pa.table({"k": [decimal.Decimal("0.1")]}), "in.parquet")
    pq.write_table(pa.table({"k": [0.5]}), "other.parquet")
    assert_is_noted_and_spared(command, "in.parquet", "becomes double", "other.parquet")


def test_metadata_of_a_later_input_is_noted(command):
    for name in "ab":
        field = pa.field("k", pa.string(), metadata={"unit": name})
        pq.write_table(pa.table([["x"]], pa.schema([field], {"by": name, "v": "1"})), f"{name}.pq")
    note = command.note("select", "a.pq", "b.pq", "-o", "a.pq", "--overwrite")
    assert ("'by'" in note, "'unit' of column 'k'" in note, "'v'" in note) == (True, True, False)


@pytest.mark.parametrize(
    ("columns", "lost"),
    [
        ("interval 1 day as v", "Interval"),
        ("[interval 1 day] as v", "Interval"),
        ("'10:00:00+00'::timetz as v, '10:00:00'::time as w", "Time"),
    ],
)
def test_duckdb_types_that_cannot_be_written(command, columns, lost):
    duckdb.sql(f"copy (select {columns}) to 'in.parquet'")
    assert_is_noted_and_spared(command, "in.parquet", f"loses its Parquet type {lost}")
    assert f"'v' loses its Parquet type {lost}" in command.note(
        "select", "in.parquet", "-o", "out.arrow"
    )


@pytest.mark.parametrize(
    "value", ["'10:00:00+00'::timetz", "uuid()", "'{}'::json", "1.5::decimal(5,2)", "map{1:[2]}"]
)
def test_duckdb_types_are_kept_or_named(command, value):
    duckdb.sql(f"copy (select 'a' as k, {value} as v) to 'in.parquet'")
    note = command.note("sort", "in.parquet", "--by=k", "-o", "out.parquet")
    before, after = (duckdb.read_parquet(name).types for name in ("in.parquet", "out.parquet"))
    assert ("column 'v' loses" in note) == (before != after)
    assert before == after or pa.cpp_version_info.major < 22


@needs_geometry
def test_an_unknown_logical_type_is_noted(command, save):
    pq.write_table(pa.table({"k": ["a"]}), "in.parquet", store_schema=False)
    # The logical type String becomes one with a number that the format does not use.
    save(Path("in.parquet").read_bytes().replace(b"\x4c\x1c\0\0", b"\x4c\x9c\0\0"), "in.parquet")
    assert_is_noted_and_spared(command, "in.parquet", "does not know")


def test_an_arrow_type_that_parquet_lacks_is_noted(command):
    write_arrow(pa.table({"t": pa.array([1], pa.timestamp("s"))}), "in.arrow")
    assert_is_noted_and_spared(command, "in.arrow", "timestamp[ms]", "--format=parquet")


def test_csv_never_replaces_a_typed_input(command):
    Path("data").mkdir()
    pq.write_table(pa.table({"k": [1]}), "data/a.parquet")
    assert "no types" in command.error(
        "select", "data", "-o", "data", "--format=csv", "--overwrite"
    )
    assert [path.name for path in Path("data").iterdir()] == ["a.parquet"]


def points(count=1):
    return pa.table({"k": ["a"] * count, "g": [struct.pack("<bIdd", 1, 1, 3, 4)] * count})


def write_geometry(name, description):
    table = geo.typed(points(500), {"g": json.dumps(description).encode()})
    pq.write_table(table, name, store_schema=False)


@needs_geometry
@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ({"crs": "srid:5070"}, "Geometry(crs=srid:5070)"),
        ({"crs": "OGC:CRS84", "edges": "spherical"}, "Geography(crs=, algorithm=spherical)"),
    ],
)
def test_geometry_types_are_kept(command, description, expected):
    write_geometry("in.parquet", description)
    command.output("sort", "in.parquet", "--by=k", "-o", "in.parquet", "--overwrite")
    assert str(pq.read_metadata("in.parquet").schema.column(1).logical_type) == expected
    assert pq.read_table("in.parquet").equals(points(500))
    command.output("select", "in.parquet", "-o", "out.arrow")
    tags = read("out.arrow").schema.field("g").metadata
    assert json.loads(tags[b"ARROW:extension:metadata"]) == description

    write_geometry("other.parquet", {"crs": "srid:3857"})
    assert "CRS" in command.error("select", "in.parquet", "other.parquet", "-o", "both.parquet")


def write_geoparquet(name, **column):
    tag = {
        "version": "1.1.0",
        "primary_column": "g",
        "columns": {"g": {"encoding": "WKB"} | column},
    }
    pq.write_table(points().replace_schema_metadata({"geo": json.dumps(tag)}), name)


@pytest.mark.parametrize(
    ("box", "union"),
    [([5, -1, 6, 0], [0, -1, 6, 1]), (None, None), ([170, 0, -170, 1], None), ([0] * 6, None)],
)
def test_geoparquet_describes_the_rows_of_every_input(command, box, union):
    write_geoparquet("a.pq", bbox=[0, 0, 1, 1], geometry_types=["Point"])
    default = {"id": {"authority": "OGC", "code": "CRS84"}}
    write_geoparquet("b.pq", bbox=box, geometry_types=["Polygon"], crs=default)
    command.output("sort", "a.pq", "b.pq", "--by=k", "-o", "out.pq")
    column = json.loads(pq.read_metadata("out.pq").metadata[b"geo"])["columns"]["g"]
    assert (column.get("bbox"), column["geometry_types"]) == (union, ["Point", "Polygon"])
    command.output("select", "a.pq", "--columns=k", "-o", "bare.pq")
    assert b"geo" not in pq.read_metadata("bare.pq").metadata


@pytest.mark.parametrize("crs", [None, {"id": {"authority": "EPSG", "code": 3857}}])
def test_geoparquet_in_two_reference_systems_is_refused(command, crs):
    write_geoparquet("a.pq")
    write_geoparquet("b.pq", crs=crs)
    assert "differ in the CRS" in command.error("sort", "a.pq", "b.pq", "--by=k", "-o", "out.pq")


def test_bloom_filters_are_written_again_or_noted(command):
    duckdb.sql("copy (select 'v' || i % 9 as k, i from range(9999) t(i)) to 'in.parquet'")
    note = command.note("sort", "in.parquet", "--by=k", "-o", "out.parquet")
    probe = "select bloom_filter_excludes from parquet_bloom_probe('out.parquet', 'k', '{}')"
    excluded = [duckdb.sql(probe.format(value)).fetchall()[0][0] for value in ("v3", "v3x")]
    assert excluded == [False, "Bloom filters are not kept" not in note]
    assert not note or "bloom_filter_options" not in pq.ParquetWriter.__doc__


@pytest.mark.parametrize("indexed", [False, True])
def test_page_indexes_and_the_codec_of_each_column_are_kept(command, indexed):
    codecs = {"k": "zstd", "l.list.element": "gzip"}
    table = pa.table({"k": ["b", "a"], "l": [[1], [2]]})
    pq.write_table(table, "in.parquet", compression=codecs, write_page_index=indexed)
    command.output("sort", "in.parquet", "--by=k", "--columns=l,k", "-o", "out.parquet")
    chunks = map(pq.read_metadata("out.parquet").row_group(0).column, range(2))
    found = [(chunk.compression, chunk.has_column_index) for chunk in chunks]
    assert found == [("GZIP", indexed), ("ZSTD", indexed)]


@pytest.mark.parametrize("is_checked", [False, True])
def test_checksums_are_written_again(command, save, is_checked):
    table = pa.table({"k": ["pear", "fig"]})
    pq.write_table(table, "in.parquet", compression="none", write_page_checksum=is_checked)
    command.output("sort", "in.parquet", "--by=k", "-o", "out.parquet")
    save(Path("out.parquet").read_bytes().replace(b"pear", b"bear", 1), "out.parquet")
    assert ("checksum" in command("select", "out.parquet").err) == is_checked


def test_int96_is_written_again_in_a_unit_that_suits_every_input(command):
    days = [datetime.datetime(2024, 1, 1, 0, 0, 0, 7), datetime.datetime(9999, 12, 31)]
    for name, day in zip(["a.parquet", "b.parquet"], days, strict=True):
        table = pa.table({"t": [day], "l": [[day]]})
        pq.write_table(table, name, use_deprecated_int96_timestamps=True, store_schema=False)
    note = command.note("sort", "a.parquet", "b.parquet", "--by=t:desc", "-o", "out.parquet")
    assert duckdb.read_parquet("out.parquet").fetchall() == [(day, [day]) for day in days[::-1]]
    is_kept = pq.read_metadata("out.parquet").schema.column(0).physical_type == "INT96"
    assert is_kept == int96.is_writable() == ("coerce_int96_timestamp_unit" in note)


def test_int96_nanoseconds_that_are_cut_are_noted(command):
    stamps = {"n": pa.array([1], pa.timestamp("ns")), "far": [datetime.datetime(9999, 1, 1)]}
    pq.write_table(pa.table(stamps), "in.parquet", use_deprecated_int96_timestamps=True)
    assert_is_noted_and_spared(command, "in.parquet", "column 'n' of in.parquet has INT96")


@pytest.mark.parametrize(
    ("codec", "magic"), [("zstd", b"\x28\xb5\x2f\xfd"), ("lz4", b'\x04"M\x18')]
)
@pytest.mark.parametrize("output", ["out.arrow", "out.arrows"])
def test_arrow_keeps_its_codec(command, codec, magic, output):
    write_arrow(pa.table({"k": ["pear" * 20, "fig"] * 5000}), "in.arrow", compression=codec)
    command.output("sort", "in.arrow", "--by=k", "-o", output)
    command.output("select", output, "-o", "again.arrow")
    assert magic in Path("again.arrow").read_bytes()
    assert Path("again.arrow").stat().st_size < 1.5 * Path("in.arrow").stat().st_size


def test_arrow_metadata_outside_the_schema(command):
    if not hasattr(pa.ipc.RecordBatchFileReader, "metadata"):
        pytest.skip("this pyarrow cannot write the metadata of a footer")
    batch = pa.record_batch({"k": ["a"]})
    with pa.ipc.new_file("in.arrow", batch.schema, metadata={"owner": "sales"}) as file:
        file.write_batch(batch, custom_metadata={"part": "1"})
    assert "single Arrow batches" in command.note("select", "in.arrow", "-o", "out.arrow")
    assert read("out.arrow").schema.metadata == {b"owner": b"sales"}


@pytest.mark.parametrize("verb", [["select", "--where=a.2=x"], ["sort", "--by=a.2", "--limit=1"]])
def test_columns_that_share_a_name(command, verb):
    table = pa.table([np.array([1, 2]), ["y", "x"], [0.5, 1.5]], ["a", "a", "b"])
    write_arrow(table, "in.arrow")
    pq.write_table(table, "in.parquet")
    command.output(*verb, "in.arrow", "-o", "out.arrow")
    command.output(*verb, "in.parquet", "-o", "out.parquet")
    assert read("out.arrow").equals(table[1:])
    assert read("out.parquet").equals(table[1:])
    assert "written as 'a.1', 'a.2'" in command.note(*verb, "in.arrow", "-o", "other.parquet")
