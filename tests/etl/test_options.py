"""Codecs, headerless text, dates, locales, unique rows, groups and files that gain a column."""

import bz2
import datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strcol._files import reading
from tests import oracle
from tests.etl.files import read

DAYS = "id,day\na,02.01.2024\nb,31.12.2023\nc,\nd,1.2.2023\n"


def ids(text):
    return "".join(line[0] for line in text.splitlines()[1:])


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


@given(
    st.lists(st.none() | st.datetimes(datetime.datetime(1000, 1, 1)), max_size=8),
    st.sampled_from(
        [
            "%d.%m.%Y",
            "%m/%d/%Y %H:%M:%S",
            "%d %b %y",
            "%H:%M",
            "%Y%j %S.%f",
            "%c",
            "%Y-%W-%a",
            "%a %b %d %Y %I%p",
        ]
    ),
)
def test_dates_sort_as_strptime_reads_them(command, moments, format):
    texts = [moment and moment.strftime(format) for moment in moments]
    pq.write_table(pa.table({"at": pa.array(texts, pa.string())}), "in.parquet")
    key = f"--by=at:date={format}:desc"
    command.output("sort", "in.parquet", key, "-o", "out.parquet", "--overwrite")
    parsed = [text and datetime.datetime.strptime(text, format).isoformat() for text in texts]
    expected = oracle.pick(texts, oracle.argsort(parsed, descending=True))
    assert read("out.parquet")["at"].to_pylist() == expected


@pytest.mark.parametrize(
    ("clock", "early", "late"),
    [("%H:%M", "0:01", "23:59"), ("%I:%M:%S %p", "12:00:01 AM", "11:59:59 PM")],
)
def test_a_day_alone_among_times_is_its_midnight(command, save, clock, early, late):
    save(f"id,at\na,1/15/2024 {early}\nb,1/15/2024\nc,1/14/2024 {late}\n")
    key = f"at:date=%m/%d/%Y {clock}"
    assert key in command.note("sort", "in.csv", "--by=at")
    assert ids(command.output("sort", "in.csv", f"--by={key}")) == "cba"
    assert "no date" in command.error("select", "in.csv", f"--where={key}=1/15/2024")
    assert "no date" in command.error("sort", save("at\n1/15/2024 10\n"), f"--by={key}")


def test_offsets_count(command, save):
    save("id,at\na,10:00+0000\nb,11:00+0200\nc,08:30-01\nd,15:15+05:30\n")
    assert ids(command.output("sort", "in.csv", "--by=at:date=%H:%M%z")) == "bcda"


@pytest.mark.parametrize("format", ["%Y-%m-%d %H:%M:%S.%f%z", "%F %T%.f%:z"])
def test_a_fraction_may_be_left_out_or_padded(command, save, format):
    times = ["02:10:00+01", "02:30:00.5+02", "02:30:00+02", "02:30:00.000005000+02:00"]
    rows = "".join(f"{id},2024-10-27 {time}\n" for id, time in zip("abcd", times, strict=True))
    key = f"--by=at:date={format}"
    assert ids(command.output("sort", save(f"id,at\n{rows}"), key)) == "cdba"
    assert "'at:date=%Y-%m-%d %H:%M:%S.%f%z'" in command.note("sort", "in.csv", "--by=at")
    finer = save("at\n2024-10-27 02:30:00.000000001+02\n")
    assert "finer than microseconds" in command.error("sort", finer, key)


@pytest.mark.parametrize(
    ("format", "early", "late"),
    [
        ("%-m/%-d/%y", "9/2/24", "10/1/24"),
        ("%D %R", "12/31/23 9:05", "01/01/24 8:00"),
        ("%b %e %T", "Jan  9 23:00:00", "Jan 10 01:00:00"),
        ("%d.%m.%Y %S.%f", "2.1.2024 09", "2.1.2024 09.1"),
        ("%Y%m%d.%H%M%S%f", "20240101.123010500", "20240101.123045000"),
        ("%T%.3f", "9:00:00.500", "10:00:00.000"),
        ("%%F%d", "%F9", "%F10"),
    ],
)
def test_the_formats_of_other_tools(command, save, format, early, late):
    source = save(f"id,at\na,{late}\nb,{early}\n")
    assert ids(command.output("sort", source, f"--by=at:date={format}")) == "ba"


def test_a_format_does_not_round_stored_times(command):
    times = pd.to_datetime(["2024-03-02 09:00", "2024-03-01 17:00"])
    columns = {"id": ["a", "b"], "at": times, "day": times.date, "clock": times.time}
    pd.DataFrame(columns).to_feather("in.arrow")
    for flag in (
        "--by=at:date=%Y-%m-%d",
        "--by=day:date=%Y-%m",
        "--where=at:date=%d.%m.%Y=01.03.2024",
        "--where=at:date=%d.%m.%Y<=01.03.2024",
        "--where=at:date=%d.%m.%Y %H:%M:%S=01.03.2024 17:00:00",
    ):
        assert "does not round" in command.note("sort", "in.arrow", "--by=id", flag)
    assert "give a year" in command.error("select", "in.arrow", "--where=at:date=%H:%M>=12:00")
    assert "time of day alone" in command.error("select", "in.arrow", "--where=clock:date=%d>=02")
    for flag, rows in {
        "--by=at:date=%Y-%m-%d %H:%M:%S.%f": "ba",
        "--by=clock:date=%H:%M:%S.%f": "ab",
        "--where=at:date=%H is not null": "ab",
        "--where=at:date=%d.%m.%Y<02.03.2024": "b",
        "--where=day:date=%d.%m.%Y=02.03.2024": "a",
        "--where=clock:date=%I:%M %p>=10:00 AM": "b",
    }.items():
        assert ids(command.output("sort", "in.arrow", flag, "--by=id")) == rows


@pytest.mark.parametrize(("field", "zone"), [(" %Z", " UTC"), ("%z", "Z"), ("Z", "Z")])
def test_a_bound_in_utc_on_times_in_another_zone(command, field, zone):
    times = pd.to_datetime(["2024-03-05 11:00", "2024-03-05 12:00"]).tz_localize("Europe/Berlin")
    pq.write_table(pa.table({"id": ["a", "b"], "at": times}), "in.parquet")
    flag = f"--where=at:date=%Y-%m-%d %H:%M{field}>=2024-03-05 11:00{zone}"
    assert ids(command.output("select", "in.parquet", flag)) == "b"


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


def test_a_birthday_on_a_leap_day(command, save):
    source = save("id,born\na,01.03\nb,29.02\nc,28.02\n")
    assert ids(command.output("sort", source, "--by=born:date=%d.%m")) == "cba"
    assert ids(command.output("select", source, "--where=born:date=%d.%m>=29.02")) == "ab"


@pytest.mark.parametrize(
    ("test", "kept"),
    [(">=31.12.2023", "ab"), ("<2023-12-31", "d"), (" in 01.02.2023,2.1.2024", "ad")],
)
def test_conditions_on_dates(command, save, test, kept):
    assert ids(command.output("select", save(DAYS), f"--where=day:date=%d.%m.%Y{test}")) == kept


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--where=day:date=%d.%m.%Y>=2024-01-02+02:00", "no date in the format"),
        ("--where=day:date>=2024-01-02", "lacks a value, as in day:date=%d.%m.%Y"),
    ],
)
def test_a_bound_that_could_be_misread_is_refused(command, save, option, words):
    assert words in command.error("select", save(DAYS), option)


@pytest.mark.parametrize(("day", "is_foreign"), [("3. Januar", True), ("31. April", False)])
def test_months_are_read_in_english(command, save, day, is_foreign):
    error = command.error("sort", save(f"day\n{day} 2024\n"), "--by=day:date=%d. %B %Y")
    assert ("%B reads English names" in error) == is_foreign


@pytest.mark.parametrize("cell", ["31.02.2024", "01.13.2024", "1.1.24", "soon"])
def test_a_cell_that_is_no_date_is_named(command, save, cell):
    arguments = ["sort", save(f"{DAYS}e,{cell}\n"), "--by=day:date=%d.%m.%Y"]
    assert f"holds {cell!r}, which is no date" in command.error(*arguments)
    assert ids(command.output(*arguments, "--null-value", cell)) == "dbace"


@pytest.mark.parametrize(
    ("cell", "format"),
    [
        ("13000", "%H%M%S"),
        ("1112024", "%m%d%Y"),
        ("202411", "%Y%m%d"),
        ("20240105 15", "%Y%m%d %H%M"),
        ("2023-366", "%Y-%j"),
        ("1.2.24 130", "%d.%m.%y %H%M"),
    ],
)
def test_what_strptime_would_misread_is_refused(command, save, cell, format):
    assert "is no date" in command.error("sort", save(f"t\n{cell}\n"), f"--by=t:date={format}")


def test_a_lost_zero_that_leaves_no_doubt_is_read(command, save):
    out = command.output("sort", save("t\n103000\n93000\n013000\n"), "--by=t:date=%H%M%S")
    assert out == "t\n013000\n93000\n103000\n"


@pytest.mark.parametrize(
    ("cell", "format", "day"),
    [
        ("20249", "%Y%m", "2024-09-01"),
        ("202401 5", "%Y%m%e", "2024-01-05"),
        ("2024-366", "%Y-%j", "2024-12-31"),
        ("4050001", "%d%m%Y", "0001-05-04"),
        ("20240105010000000+01", "%Y%m%d%H%M%S%f%z", "2024-01-05"),
    ],
)
def test_fields_that_touch_are_read_where_they_are_clear(command, save, cell, format, day):
    rows = f"t\n{cell}\n"
    assert command.output("select", save(rows), f"--where=t:date={format}={day}") == rows


def test_a_bound_is_not_squeezed_into_fields_that_touch(command, save):
    save("t\n202411141200\n202411151200\n")
    out = command.output("select", "in.csv", "--where=t:date=%Y%m%d%H%M>=20241115")
    assert out == "t\n202411151200\n"
    assert "no date" in command.error("select", "in.csv", "--where=t:date=%Y%m%d%H%M>=2024111512")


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


@pytest.mark.parametrize(("cell", "is_finer"), [("infinity", False), ("01:02:03.123456789", True)])
def test_microseconds_are_blamed_only_for_a_finer_cell(command, save, cell, is_finer):
    error = command.error("sort", save(f"t\n{cell}\n"), "--by=t:date=%H:%M:%S.%f")
    assert ("microseconds" in error) == is_finer
