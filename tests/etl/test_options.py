"""Codecs, headerless text, locales, unique rows, groups and files that gain a column."""

import bz2
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strcol._files import reading
from tests.etl.files import DAYS, ids, read


def unpacked(name):
    with pa.input_stream(name) as file:
        return file.read()


@pytest.mark.parametrize("suffix", ["gz", "zst", "bz2"])
def test_compressed_text_in_and_out(command, save, suffix):
    command.output("select", save("k\nb\na\n"), "-o", f"mid.csv.{suffix}")
    assert unpacked(f"mid.csv.{suffix}") == b"k\nb\na\n"
    command.output("sort", f"mid.csv.{suffix}", "--by=k", "-o", "parts/")
    assert unpacked(f"parts/part-000000.csv.{suffix}") == b"k\na\nb\n"

    packed = command("select", "in.csv", f"--format=csv.{suffix}").out
    assert command.output("sort", save(packed, "nameless"), "--by=k") == "k\na\nb\n"
    assert "cannot read cut" in command.error("sort", save(packed[:-4], "cut"), "--by=k")
    assert "only text" in command.error("select", "in.csv", "-o", f"out.parquet.{suffix}")


def test_every_stream_of_a_joined_file_is_read(command, save):
    save(bz2.compress(b"k\nc\n") + bz2.compress(b"b\na\n"), "in.csv.bz2")
    assert command.output("sort", "in.csv.bz2", "--by=k") == "k\na\nb\nc\n"


def test_no_header(command, save):
    save('\ufeffb;10\n"a";9\nb;2\n')
    assert "--no-header" in command.error("sort", "in.csv", "--by=2")
    assert command.output("sort", "in.csv", "--no-header", "--by=2:num") == 'b;2\n"a";9\nb;10\n'
    flags = ["--no-header", "--where=1=b", "--columns=2,1"]
    assert command.output("select", "in.csv", *flags) == "10;b\n2;b\n"
    command.output("select", "in.csv", save("", "empty.csv"), "--no-header", "-o", "out.parquet")
    assert read("out.parquet").to_pydict() == {"1": ["b", "a", "b"], "2": ["10", "9", "2"]}
    assert "by their numbers" in command.error("sort", "in.csv", "--no-header", "--by=name")


def test_empty_text_with_no_header_has_any_numbered_column(command, save):
    flags = [save(""), "--no-header", "--by=2:num", "--where=5=x"]
    assert command.output("sort", *flags, "--columns=3,1") == ""
    assert command.output("sort", *flags, "--check") == ""
    assert "no column 'name'" in command.error("sort", *flags, "--by=name")


def test_commas_in_numbers_with_no_header_need_a_delimiter(command, save):
    flags = [save("1,5\n2,5\n1,25\n"), "--no-header", "--by=1:num", "--decimal-comma"]
    assert "--delimiter ';'" in command.error("sort", *flags)
    assert command.output("sort", *flags, "--delimiter=;") == "1,25\n1,5\n2,5\n"
    save('"2,5",a\n"1,5",b\n')
    assert command.output("sort", *flags) == '"1,5",b\n"2,5",a\n'


def test_a_log_is_sorted_in_place(command, save):
    flags = ["--no-header", "--by=1", "-o", "app.log", "--overwrite"]
    command.output("sort", save("b x\na y\n", "app.log"), *flags)
    assert Path("app.log").read_text() == "a y\nb x\n"
    command.output("sort", save(bz2.compress(b"b x\na y\n"), "app.log"), *flags)
    assert bz2.decompress(Path("app.log").read_bytes()) == b"a y\nb x\n"


def test_numbered_columns_keep_their_places_before_those_of_folders(command, save):
    save("1,a\n", "data/day=mon/a.csv")
    save("3,c,x\n", "data/day=tue/a.csv")
    out = command.output("select", "data", "--no-header", "--fill-missing")
    assert out == "1,a,,mon\n3,c,x,tue\n"


def test_two_codecs_for_one_output_are_refused(command, save):
    assert "two codecs" in command.error("select", save(DAYS), "--format=csv.zst", "-oout.csv.gz")


def test_a_folder_may_be_named_for_another_codec_than_the_input_has(command, save):
    command.output("select", save(bz2.compress(DAYS.encode()), "in.csv.bz2"), "-o", "new.gz/")
    assert command.output("select", "new.gz/part-000000.csv.gz") == DAYS


@pytest.mark.parametrize(("plain", "change"), [("a", "in .csv, not"), ("c", "in .csv.bz2, not")])
def test_any_part_that_changes_its_codec_in_place_earns_a_note(command, save, plain, change):
    save(DAYS, f"data/{plain}.csv")
    save(bz2.compress(DAYS.encode()), "data/b.csv.bz2")
    assert change in command.note("select", "data", "-o", "data", "--overwrite")


def test_locales(command, save):
    pytest.importorskip("icu")
    save("name\nZander\nÄrmel\nbach\n")
    assert ids(command.output("sort", "in.csv", "--by=name:locale=de")) == "ÄbZ"
    assert ids(command.output("sort", "in.csv", "--by=name:locale=sv:desc")) == "ÄZb"
    assert ids(command.output("select", "in.csv", "--where=name:locale=de<C")) == "Äb"
    assert "xx" in command.error("sort", "in.csv", "--by=name:locale=xx")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sort --by=day:date=dd.mm.yyyy", "not a format"),
        ("sort --by=day:locale", "as in day:locale=de"),
        ("sort --by=day:date=%Y-W%W", "names no day"),
        ("sort --by=day:date=%G-W%V", "as in :date=%G-W%V-%u"),
        ("sort --by=day:date=%Y-W%V-%u", "as in :date=%G-W%V-%u"),
        ("sort --by=day:date=%a,%H:%M", "names no day"),
        ("sort --by=day:date=%H:%M%p", "both %I and %p"),
        ("sort --by=day:date=%I:%M", "both %I and %p"),
        ("sort --by=day:date=%d.%M.%Y", "the month is %m"),
        ("sort --by=day:date=%Y-%M", "the month is %m"),
        ("sort --by=day:date=%d.%m.%Y,%H:%m", "has %m twice"),
        ("sort --by=day:date=%d.%m.%Y:dsc", ":dsc is no modifier"),
        ("select --where=day:date=%d.%m>2024-03-01", "no date in the format"),
        ("sort --by=day:date=%d:num", "keep one of them"),
        ("select --where=day:date=%d.%m.%Y>soon", "no date in the format"),
        ("sort --by=day --per=id", "--per needs --limit"),
        ("select --limit=1 --per=absent", "no column 'absent'"),
        ("select --by=id", "only with --unique"),
    ],
)
def test_misuse(command, save, arguments, message):
    assert message in command.error(*arguments.split(), save(DAYS))


@given(st.lists(st.tuples(*[st.sampled_from(["", "a", "A", "b"])] * 2), max_size=30), st.data())
def test_select_keeps_first_rows_in_input_order(command, save, monkeypatch, rows, data):
    monkeypatch.setattr(reading, "TABLE_BYTES", data.draw(st.sampled_from([20, 10**6])))
    flags, key, most = data.draw(
        st.sampled_from(
            [
                (["--unique"], tuple, 1),
                (["--unique", "--by=v:casefold"], lambda row: row[1].lower(), 1),
                (["--limit=2", "--per=k"], lambda row: row[0], 2),
                (["--limit=3", "--per=k", "--per=v"], tuple, 3),
            ]
        )
    )
    keys = list(map(key, rows))
    kept = [row for number, row in enumerate(rows) if keys[:number].count(keys[number]) < most]
    typed, expected = ("k,v,w\n" + "".join(f"{k},{v},0\n" for k, v in it) for it in (rows, kept))
    assert command.output("select", save(typed), *flags) == expected


def test_unique_rows_differ_in_a_stored_index_but_not_in_a_range(command):
    for index, rows in [(pd.date_range("2024", periods=3), 3), (pd.RangeIndex(5, 8), 2)]:
        pd.DataFrame({"temp": [20, 20, 21]}, index).to_parquet("in.parquet")
        command.output("select", "in.parquet", "--unique", "-o", "out.parquet", "--overwrite")
        assert len(read("out.parquet")) == rows
    named = command.output("select", "in.parquet", "--unique", "--columns=temp,__index_level_0__")
    assert named == "temp,__index_level_0__\n20,5\n20,6\n21,7\n"


def test_unique_rows_of_a_shuffled_frame_earn_a_note(command):
    pd.DataFrame({"temp": [20, 20, 21]}, [2, 0, 1]).to_parquet("in.parquet")
    assert "row labels" in command.note("select", "in.parquet", "--unique")
    assert command.output("select", "in.parquet", "--unique", "--by=temp").count("\n") == 3
    pd.DataFrame({"temp": [20]}).to_parquet("plain.parquet")
    assert "row labels" in command.note("select", "plain.parquet", "in.parquet", "--unique")
    pd.DataFrame({"temp": [20]}, pd.Index([0], name="__null_dask_index__")).to_parquet("d.parquet")
    assert "row labels" in command.note("select", "d.parquet", "--unique")


def test_a_condition_on_a_null_marker_earns_a_note(command, save):
    job = ["select", save("x\nNA\nb\n"), "--null-value=NA"]
    assert "'is null'" in command.note(*job, "--where=x in NA,b")
    assert command.output(*job, "--where=x!=NA") == "x\nb\n"


def test_a_signed_nan_is_null(command, save):
    assert command.output("sort", save("x\n-nan\n-1\n"), "--by=x:num") == "x\n-1\n-nan\n"
    assert "NaN counts as null" in command.note("select", "in.csv", "--where=x:num!=-nan")


def test_text_named_for_its_codec_alone_can_be_replaced(command, save):
    path = save(bz2.compress(b"k\nb\na\n"), "dump.bz2")
    command.output("sort", path, "--by=k", "-o", path, "--overwrite")
    assert bz2.decompress(Path(path).read_bytes()) == b"k\na\nb\n"


def test_unique_rows_need_columns_that_compare(command):
    pq.write_table(pa.table({"k": ["a"], "tags": [[1]]}), "in.parquet")
    assert "with --by" in command.error("select", "in.parquet", "--unique", "-o", "out.parquet")


def test_the_latest_row_of_each_id_is_one_command(command, save):
    save("id,time\nb,2\na,5\nb,17\na,1\n")
    flags = ["--by=time:num:desc", "--limit=1", "--per=id"]
    assert command.output("sort", "in.csv", *flags) == "id,time\nb,17\na,5\n"


@pytest.mark.parametrize("flags", [["--unique", "--by=k:desc"], ["--limit=1", "--per=k:desc"]])
def test_a_direction_that_changes_nothing_earns_a_note(command, save, flags):
    status, out, err = command("select", save("k,n\na,1\nb,2\na,3\n"), *flags)
    assert (status, out, ":desc orders rows only" in err) == (0, b"k,n\na,1\nb,2\n", True)


def test_fill_missing_in_text(command, save):
    inputs = [save('k,v\nc,"1"\n', "old.csv"), save("w,k,v\nx,a,2\n", "new.csv")]
    assert "--fill-missing" in command.error("sort", *inputs, "--by=k")
    assert command.output("sort", *inputs, "--by=w", "--fill-missing") == 'k,v,w\na,2,x\nc,"1",\n'


@pytest.mark.parametrize("respelled", ["V", "v "])
def test_a_column_that_a_later_file_respells_earns_a_note(command, save, respelled):
    inputs = [save("k,K,v\na,b,c\n", "old.csv"), save(f"k,K,{respelled}\nd,e,f\n", "new.csv")]
    status, out, err = command("select", *inputs, "--fill-missing")
    assert (status, out.decode()) == (0, f"k,K,v,{respelled}\na,b,c,\nd,e,,f\n")
    assert err.count("\n") == 1
    assert f"'v' and {respelled!r} count as two columns" in err
    command.output("select", save("n,v\n1,2\n"), "old.csv", "--fill-missing")


@pytest.mark.parametrize(
    "flags", [["--by=v", "--unique"], ["--where=v=x"], ["--limit=1", "--per=v"]]
)
def test_a_deciding_column_that_may_be_renamed_earns_a_note(command, save, flags):
    job = ["select", "--fill-missing", save("k,v\na,x\n", "old.csv"), save("k,w\nb,x\n", "new.csv")]
    assert "new.csv lacks 'v', which counts as null there, but has 'w'" in command.note(
        *job, *flags
    )
    assert command.output(*job, "--unique", "--where=k!=c") == "k,v,w\na,x,\nb,,x\n"


def test_row_labels_are_not_taken_for_a_renamed_key(command, save):
    inputs = [save("k,v\na,x\n", "new.csv"), save(",k\n0,b\n", "old.csv")]
    assert command.output("sort", *inputs, "--fill-missing", "--by=v") == "k,v,\na,x,\nb,,0\n"


def test_a_header_that_was_skipped_is_suspected(command, save):
    job = ["select", save("Title\nk,v\na,1\n"), save("k,v\nb,2\n", "bare.csv"), "--skip-rows=1"]
    advice = "check that line 2 is its header, since --skip-rows"
    assert advice in command.error(*job)
    assert advice in command.note(*job, "--fill-missing")


def test_a_file_that_shares_no_column_earns_a_note(command, save):
    inputs = [save("id,name\n1,Ann\n", "a.csv"), save("2,Bob\n3,Cy\n", "b.csv")]
    assert "b.csv stores none of" in command.note("select", *inputs, "--fill-missing")


def test_filling_beside_columns_that_share_a_name(command, save):
    flags = [save("id,a,a\n1,x,y\n", "twice.csv"), "--fill-missing"]
    for other in ("id,a\n2,x\n", "id,a,a.1\n2,x,y\n"):
        assert "any of several" in command.error("select", *flags, save(other))
        assert command.output("select", *flags, "in.csv", "--columns=id") == "id\n1\n2\n"
    assert command.output("select", *flags, save("id\n2\n")) == "id,a,a\n1,x,y\n2,,\n"


def test_columns_with_no_name_that_cannot_be_matched_earn_a_note(command, save):
    inputs = [save("id,\n1,late\n", "one.csv"), save("id,,\n2,late,\n", "two.csv")]
    assert "stays apart" in command.note("select", *inputs, "--fill-missing")
    assert command.output("select", *inputs, "--fill-missing", "--columns=id") == "id\n1\n2\n"


@pytest.mark.parametrize("before", [[], ["old.parquet"]])
def test_a_folder_s_name_loses_its_nullable_dtype(command, before):
    pd.DataFrame({"k": ["a"]}).to_parquet("old.parquet")
    frame = pd.DataFrame({"k": ["b"], "year": pd.array([2024], "Int64")})
    frame.to_parquet("parts", partition_cols=["year"], index=False)
    assert "Int64" in command.note("select", *before, "parts", "--fill-missing", "-o", "o.parquet")
    assert pd.read_parquet("o.parquet")["year"].iloc[-1] == "2024"


def test_a_gained_column_keeps_its_nullable_dtype(command):
    pd.DataFrame({"k": ["a"]}).to_parquet("1.parquet")
    pd.DataFrame({"k": ["b"], "n": pd.array([2**53 + 1], "Int64")}).to_parquet("2.parquet")
    pd.DataFrame({"k": ["c"], "n": pd.array([7], "Int8")}).to_parquet("3.parquet")
    command.output("select", "?.parquet", "--fill-missing", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet")["n"].tolist() == [pd.NA, 2**53 + 1, 7]


@pytest.mark.parametrize("output", ["out.parquet", "out.arrow"])
def test_fill_missing_keeps_types(command, output):
    gained = {"n": pa.array([7], pa.int8()), "c": pa.array(["x"]).dictionary_encode(), "l": [[1]]}
    new = pa.table({"k": ["a"]} | gained)
    new = new.cast(pa.schema([field.with_nullable(False) for field in new.schema]))
    Path("in").mkdir()
    pq.write_table(pa.table({"k": ["b"]}), "in/1.parquet")
    pq.write_table(new, "in/2.parquet")
    command.output("sort", "in", "--by=n:nulls-first", "--fill-missing", "-o", output)
    assert read(output).schema.types == pq.read_schema("in/2.parquet").types
    assert read(output).to_pylist() == [{"k": "b"} | dict.fromkeys(gained), *new.to_pylist()]
