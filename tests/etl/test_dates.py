"""Keys and conditions under `:date`."""

import datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import oracle
from tests.etl.files import DAYS, ids, numbers_in, read

NEAR = st.sampled_from([0, 1, 100, 999, 1000, 123_456_700, 999_999_999])  # nanoseconds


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
    finer = save("at\n2024-10-27 02:30:00.0000000001+02\n")
    assert "reads nanoseconds after a point" in command.error("sort", finer, key)


@pytest.mark.parametrize("day", ["%Y-%m-%d", "%Y %j", "%d.%m.%Y"])
@given(st.lists(st.tuples(st.sampled_from([1001, 1969, 2024, 9999]), NEAR), min_size=1))
def test_times_compare_to_the_nanosecond(command, save, day, times):
    def spelled(year, part, day=day):
        return f"{datetime.date(year, 2, 1):{day}} 10:00:05.{part:09}".rstrip("0").rstrip(".")

    save("n,at\n" + "".join(f"{n},{spelled(*it)}\n" for n, it in enumerate(times)))
    key, rows = f"at:date={day} %T.%f", range(len(times))

    def found(verb, option):
        return numbers_in(command.output(verb, "in.csv", option, "--columns=n"))

    assert found("sort", f"--by={key}") == sorted(rows, key=times.__getitem__)
    for bound in (spelled(*times[0]), spelled(*times[0], "%Y-%m-%d")):
        assert found("select", f"--where={key}>={bound}") == [
            n for n in rows if times[n] >= times[0]
        ]
        assert found("select", f"--where={key} in {bound}") == [
            n for n in rows if times[n] == times[0]
        ]


def test_a_bound_keeps_its_nanoseconds_beside_stored_times(command):
    times = pa.array([99, 100, 101], pa.timestamp("ns", "UTC"))
    pq.write_table(pa.table({"n": [0, 1, 2], "at": times}), "in.parquet")
    where = "--where=at:date=%d.%m.%Y %T.%f%z>=01.01.1970 01:00:00.0000001+01:00"
    assert numbers_in(command.output("select", "in.parquet", where, "--columns=n")) == [1, 2]


@pytest.mark.parametrize(
    ("operator", "kept"), [("<", [0, 1]), ("<=", [0, 1]), (">", [2]), (">=", [2])]
)
@pytest.mark.parametrize("modifier", ["", ":date=%F %T.%f"])
def test_a_bound_may_lie_between_two_stored_times(command, modifier, operator, kept):
    times = pa.array([-2, -1, 0], pa.timestamp("us"))
    pq.write_table(pa.table({"n": [0, 1, 2], "at": times}), "in.parquet")
    where = f"--where=at{modifier}{operator}1969-12-31 23:59:59.9999999"
    assert numbers_in(command.output("select", "in.parquet", where, "--columns=n")) == kept


def test_a_bound_is_not_cut_short(command, save):
    where = "--where=at:date=%F %T.%f<2024-01-05 10:00:00.1234567891"
    assert "is no date" in command.error("select", save("at\n2024-01-05 10:00:00\n"), where)


@pytest.mark.parametrize("ends", [(".1234567+02:00", ".1234567+01:00"), ("Z", ".5Z")])
def test_times_that_dotnet_and_go_write_earn_a_hint(command, save, ends):
    save("at\n" + "".join(f"2024-10-27T02:45:00{end}\n" for end in ends))
    assert "'at:date=%Y-%m-%dT%H:%M:%S.%f%z'" in command.note("sort", "in.csv", "--by=at")


@pytest.mark.parametrize(("cell", "is_foreign"), [("9:00 CET", True), ("9:00:30 UTC", False)])
def test_a_zone_is_blamed_only_if_it_is_another(command, save, cell, is_foreign):
    error = command.error("sort", save(f"t\n{cell}\n"), "--by=t:date=%H:%M %Z")
    assert ("only UTC and GMT" in error) == is_foreign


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
    assert command.output("select", save(rows), f"--where=t:date={format}={day}T00:00") == rows


def test_a_bound_is_not_squeezed_into_fields_that_touch(command, save):
    save("t\n202411141200\n202411151200\n")
    out = command.output("select", "in.csv", "--where=t:date=%Y%m%d%H%M>=20241115")
    assert out == "t\n202411151200\n"
    assert "no date" in command.error("select", "in.csv", "--where=t:date=%Y%m%d%H%M>=2024111512")


@pytest.mark.parametrize(("cell", "is_finer"), [("infinity", False), ("1:02:03.1234567891", True)])
def test_nanoseconds_are_blamed_only_for_a_finer_cell(command, save, cell, is_finer):
    error = command.error("sort", save(f"t\n{cell}\n"), "--by=t:date=%H:%M:%S.%f")
    assert ("nanoseconds" in error) == is_finer


@pytest.mark.parametrize(
    ("test", "is_noted"),
    [
        ("=2024-01-01", True),
        ("<=2024-01-01", True),
        (">=2024-01-01", False),
        ("=2024-01-01 09:00", False),
    ],
)
def test_a_day_alone_beside_times_earns_a_note(command, save, test, is_noted):
    notes = command.note("select", save("at\n2024-01-01 09:00\n"), f"--where=at:date=%F %R{test}")
    assert ("its midnight" in notes) == is_noted
