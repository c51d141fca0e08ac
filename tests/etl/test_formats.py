"""Parquet and Arrow files, folders and globs."""

import datetime
import gzip
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from strcol._cli import planning
from strcol._cli.request import Request
from strcol._files import parquet, reading, writing
from tests import oracle
from tests.etl.files import read

SCHEMA = pa.schema(
    [
        pa.field("point", pa.struct([("x", pa.int8()), ("y", pa.int8())])),
        pa.field("name", pa.string(), nullable=False, metadata={"unit": "none"}),
        pa.field("count", pa.int16()),
        pa.field("share", pa.float32()),
        pa.field("code", pa.large_string()),
    ],
    metadata={"owner": "sales"},
)
TABLE = pa.table(
    [
        [{"x": 1}, None, {"y": 2}],
        ["b", "a", "b"],
        [1, None, 3],
        [0.5, 1.5, None],
        ["10", "9", None],
    ],
    SCHEMA,
)


def row_group(path):
    return pq.read_metadata(path).row_group(0)


@pytest.mark.parametrize("codec", ["none", "snappy", "zstd", "gzip", "lz4", "brotli"])
def test_parquet_keeps_its_schema_tags_and_codec(command, codec):
    with pq.ParquetWriter("in.parquet", SCHEMA, compression=codec) as writer:
        writer.write(TABLE)
        writer.add_key_value_metadata({"footer": "only"})
    command.output("sort", "in.parquet", "--by", "name", "-o", "out.parquet")
    expected = TABLE.take([1, 0, 2]).replace_schema_metadata({"owner": "sales", "footer": "only"})
    result = read("out.parquet")
    assert result.equals(expected)
    assert result.schema.metadata == expected.schema.metadata
    assert result.field("name").metadata == {b"unit": b"none"}
    assert (
        row_group("out.parquet").column(0).compression
        == row_group("in.parquet").column(0).compression
    )


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--by=name", "--by=count:num:desc:nulls-first"], [(2, False, False), (3, True, True)]),
        (["--by=name", "--by=code:num", "--by=count"], [(2, False, False)]),
        (["--by=name", "--columns=count,name"], [(1, False, False)]),
        (["--by=name", "--by=count", "--columns=count"], []),
        (["--by=name:casefold"], []),
        (["--by=share"], []),
        (["--by=name", "--null-value=a"], []),
    ],
)
def test_sorting_columns_are_declared_only_when_true(command, flags, expected):
    pq.write_table(TABLE, "in.parquet", sorting_columns=[pq.SortingColumn(5)])
    command.output("sort", "in.parquet", *flags, "-o", "out.parquet")
    declared = row_group("out.parquet").sorting_columns
    assert [(c.column_index, c.descending, c.nulls_first) for c in declared] == expected


def test_pandas_labels_never_land_on_the_wrong_row(command):
    for index, labels in [(pd.RangeIndex(10, 12), [11, 10]), (pd.Index(["x", "y"]), ["y", "x"])]:
        pd.DataFrame({"k": ["b", "a"]}, index).to_parquet("in.parquet")
        command.output("sort", "in.parquet", "--by", "k", "-o", "out.parquet", "--overwrite")
        assert pd.read_parquet("out.parquet").index.tolist() == labels


@pytest.mark.parametrize("verb", [["select"], ["sort", "--by=k"]])
@pytest.mark.parametrize("name", ["out.arrow", "out.parquet"])
def test_dictionaries_that_differ_between_inputs(command, verb, name):
    for number, values in enumerate([["b", "a"], ["c", None, "a"]]):
        pq.write_table(pa.table({"k": pa.array(values).dictionary_encode()}), f"{number}.parquet")
    command.output(*verb, "0.parquet", "1.parquet", "-o", name)
    column = read(name)["k"]
    assert pa.types.is_dictionary(column.type)
    expected = ["b", "a", "c", None, "a"] if verb == ["select"] else ["a", "a", "b", "c", None]
    assert column.to_pylist() == expected


def test_two_million_rows_as_ordered_parts(command, monkeypatch):
    monkeypatch.setattr(parquet.writing, "ROW_GROUP_ROWS", 150_000)
    monkeypatch.setattr(writing, "PART_BYTES", 1)
    ids = np.arange(2_000_000)
    words = pa.array([f"w{number:03}" for number in range(1000)]).take(ids * 7 % 1000)
    table = pa.table({"id": ids, "word": words})
    pq.write_table(table, "in.parquet")
    command.output("sort", "in.parquet", "--by", "word", "-o", "out/")
    parts = sorted(Path("out").iterdir())
    assert len(parts) == 14
    expected = table.take(np.argsort(ids * 7 % 1000, kind="stable"))
    assert pa.concat_tables(map(read, parts)).equals(expected)
    assert [row_group(parts[0]).column(n).has_dictionary_page for n in (0, 1)] == [False, True]


@pytest.mark.parametrize("name", ["in.parquet", "in.arrow", "in.arrows", "in.csv"])
def test_streaming_is_bounded_and_complete(command, name):
    table = pa.table({"k": [f"{number:0100}" for number in range(5000)]})
    pq.write_table(table, "seed.parquet")
    command.output("select", "seed.parquet", "-o", name)
    with planning.plan(Request([name], format="arrow"), sorts=False) as job:
        pieces = list(reading.Stream(job, 50_000))
    assert max(piece.nbytes for piece in pieces) < 60_000
    assert pa.concat_tables(pieces).equals(table)


def test_no_rows_still_give_the_schema(command):
    pq.write_table(TABLE, "in.parquet")
    command.output("sort", "in.parquet", "--by", "name", "--where", "name=z", "-o", "out")
    assert pq.read_table("out").equals(TABLE[:0])


@pytest.mark.parametrize(
    "inputs", [["in"], ["in/*.csv"], ["in/**/part*"], ["in/part-2.csv", "in/part-10.csv"]]
)
def test_folders_and_globs_are_read_in_natural_order(command, save, inputs):
    save("k,v\na,two\n", "in/part-2.csv")
    save("v;k\nten, really;a\n", "in/part-10.csv")
    for stray in ("_SUCCESS", ".part-1.csv", "README.txt"):
        save("not data", f"in/{stray}")
    assert command.output("sort", *inputs, "--by", "k") == 'k,v\na,two\na,"ten, really"\n'


def test_partition_folders_give_back_their_column(command):
    table = pa.table({"n": [1, 2, 3], "city": ["São Paulo", None, "a/b"]})
    pq.write_to_dataset(table, "in", ["city"])
    assert command.output("sort", "in", "--by", "n") == "n,city\n1,São Paulo\n2,\n3,a/b\n"
    assert command.output("select", "in", "--where=city^=a", "--columns=city") == "city\na/b\n"


def test_inputs_are_widened_to_one_schema_or_refused(command, save):
    pq.write_table(pa.table({"k": pa.array([1], pa.int8())}), "a.parquet")
    pq.write_table(pa.table({"k": [-1000]}), "b.parquet")
    assert command.output("sort", "a.parquet", "b.parquet", "--by", "k") == "k\n-1000\n1\n"
    error = command.error("select", "a.parquet", save("k\n1\n"))
    assert "in.csv does not match the inputs before it, from a.parquet on" in error
    assert "only in.csv has 'v'" in command.error("select", "a.parquet", save("k,v\n1,2\n"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--by=point", "-o", "out.parquet"], "has no order"),
        (["--by=name"], "'point' (struct<x: int8, y: int8>) cannot be written as CSV"),
        (["--by=count:casefold"], "are for text"),
        (["--by=name", "--where=share>much", "-o", "out.parquet"], "cannot compare column 'share'"),
        (["--by=name", "--where=share=much", "-o", "out.parquet"], "give a number"),
    ],
)
def test_types_that_do_not_suit_the_job(command, flags, cause):
    pq.write_table(TABLE, "in.parquet")
    assert cause in command.error("sort", "in.parquet", *flags)


@pytest.mark.parametrize("name", ["in", "in.csv"])
@pytest.mark.parametrize("key", ["ARRONDISSEMENT", "ARROW1", "PAR1", "PAR1é"])
def test_a_header_is_not_taken_for_magic_bytes(command, save, key, name):
    assert command.output("sort", save(f"{key}\nb\na\n", name), "--by", key) == f"{key}\na\nb\n"


@pytest.mark.parametrize(("true", "given"), list(permutations(["csv", "parquet", "arrow"], 2)))
def test_a_wrong_suffix_is_named_as_the_cause(command, save, true, given):
    command.output("select", save("name,city\nb,c\n"), "-o", f"true.{true}")
    Path(f"true.{true}").rename(f"named.{given}")
    assert command.error("select", f"named.{given}").endswith(f" .{true}\n")


@pytest.mark.parametrize(
    ("content", "is_utf8"),
    [
        ("\ufeffname,city\né,c\n", True),
        ("name,city\n" + "a,b\n" * 30_000 + "Müller,Köln\n", True),
        (gzip.compress("name,city\nMüller,Köln\n".encode(), mtime=0), True),
        ("name,city\nMüller,Köln\nÉ»,c\n".encode("cp1252"), False),
        ("name,city\na,b\n", False),
    ],
    ids=["marked", "late", "packed", "cp1252", "ascii"],
)
def test_utf8_that_is_read_as_another_encoding_gets_a_note(command, save, content, is_utf8):
    notes = command.note("select", save(content), "--encoding=cp1252", "-o", "out.csv")
    assert notes.count("looks like UTF-8") == is_utf8


@pytest.mark.parametrize("start", [b"PAR1", b"ARROW1", b"\xff" * 4])
def test_a_file_that_ends_after_its_magic_bytes_is_no_header(command, save, start):
    assert "cannot read in" in command.error("select", save(start, "in"))


@pytest.mark.parametrize("header", ["PAR1\x01b", "ÿÿÿÿ\x01name"])
def test_other_dialects_are_not_taken_for_magic_bytes(command, save, header):
    save(f"{header}\nx\x01y\n".encode("cp1252"))
    found = command.output("select", "in.csv", "--delimiter=\x01", "--encoding=cp1252")
    assert found == f"{header}\nx\x01y\n"


@pytest.mark.parametrize("name", ["in.parquet", "in.arrow", "in.csv.gz"])
def test_a_truncated_file_is_named(command, save, name):
    command.output("select", save("k\n" + "".join(f"a{n}\n" for n in range(999))), "-o", name)
    save(Path(name).read_bytes()[:-20], name)
    assert f"cannot read {name}" in command.error("sort", name, "--by", "k")


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view(), pa.binary()])
@pytest.mark.parametrize("key", ["k", "k:num", "k:natural"])
def test_few_valued_strings_keep_their_type_and_true_statistics(command, monkeypatch, kind, key):
    if kind == pa.string_view() and pa.cpp_version_info.major < 21:
        pytest.skip("this pyarrow cannot write views to Parquet")
    monkeypatch.setattr(parquet.writing, "ROW_GROUP_ROWS", 1000)
    values = ["3", None, "2"] * 400 + ["1", "4", "2"] * 600
    schema = pa.schema([pa.field("k", kind, metadata={"a": "b"}), ("id", pa.int64())])
    pq.write_table(pa.table([values, range(3000)], schema), "in.parquet", row_group_size=1000)
    with planning.plan(Request(["in.parquet"], format="parquet"), sorts=False) as job:
        assert parquet.reading.small_dictionaries(job.inputs[0]) == {"k"}
    assert command("sort", "in.parquet", "--by", key, "-o", "out.parquet").status == 0
    order = oracle.argsort(values)
    assert read("out.parquet").equals(pa.table([oracle.pick(values, order), order], schema))
    assert read("out.parquet").schema.equals(schema, check_metadata=True)
    statistics = row_group("out.parquet").column(0).statistics
    assert (statistics.min_raw, statistics.max_raw) == (b"1", b"2")


def test_values_of_dropped_rows_stay_out_of_the_file(command):
    pq.write_table(pa.table({"k": ["public", "secret"] * 999}), "in.parquet", compression="none")
    command.output("sort", "in.parquet", "--by=k", "--where=k=public", "-o", "out.parquet")
    assert b"secret" not in Path("out.parquet").read_bytes()


def test_spark_timestamps_outside_the_range_of_nanoseconds(command):
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(2024, 1, 1, 0, 0, 0, 7), None]
    table = pa.table({"t": days})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    for verb, expected in [(["sort", "--by=t"], [days[1], days[0], None]), (["select"], days)]:
        command.note(*verb, "in.parquet", "-o", "out.parquet", "--overwrite")
        result = pq.ParquetFile("out.parquet", coerce_int96_timestamp_unit="us").read()
        assert result["t"].to_pylist() == expected
