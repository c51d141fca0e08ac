"""Keys, conditions and options of the commands."""

import datetime
import uuid
import zoneinfo
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pyarrow import feather

import strcol
from strcol._files import reading
from tests import oracle

PEOPLE = 'id,name,age\n0,McKay,9\n1,"Lee, Ann",30\n2,,41\n3,mcgee,\n4,"",100\n5,O\'Neil,30.0\n'
TOKENS = [uuid.uuid5(uuid.NAMESPACE_OID, name) for name in "abc"]
VALUES = st.sampled_from([None, "", "f2", "F2", "f10", "f02", "é", "a\0"])


def ids(out):
    return [int(line.partition(",")[0]) for line in out.splitlines()[1:]]


@given(
    st.lists(st.tuples(VALUES, st.none() | st.integers(-3, 11)), max_size=25),
    st.sampled_from(["bytes", "casefold", "natural", "natural_casefold"]),
    st.tuples(st.booleans(), st.booleans()),
    st.tuples(st.booleans(), st.booleans()),
    st.none() | st.integers(0, 6),
    st.booleans(),
)
def test_sort_agrees_with_the_oracle(
    command, route, rows, collation, descending, nulls_last, limit, unique
):
    words, counts = [row[0] for row in rows], [row[1] for row in rows]
    columns = {"w": pa.array(words, pa.string()), "n": pa.array(counts, pa.int8()).cast("string")}
    pq.write_table(
        pa.table({"id": pa.array(range(len(rows)), pa.int64()), **columns}), "in.parquet"
    )
    names = ["w" + f":{collation}".replace("_", ":").replace(":bytes", ""), "n:num"]
    flags = [f"--{name}={value}" for name, value in route.items()]
    for name, down, last in zip(names, descending, nulls_last, strict=True):
        flags.append(f"--by={name}{':desc' * down}{':nulls-first' * (not last)}")
    flags += ["--unique"] * unique + [f"--limit={limit}"] * (limit is not None)

    expected = oracle.argsort_table([words, counts], descending, nulls_last, [collation, "bytes"])
    if unique:
        kept = oracle.distinct([[repr(oracle.sort_key(w, collation)) for w in words], counts])
        expected = [row for row in expected if row in kept]
    assert ids(command.output("sort", "in.parquet", "--columns", "id", *flags)) == expected[:limit]


def test_an_exact_column_name_wins_over_the_syntax(command, save):
    save('id,a,a:desc,x>y,"p,q"\n0,a,b,a,a\n1,b,a,b,b\n2,c,c,b,c\n')
    assert ids(command.output("sort", "in.csv", "--by", "a:desc")) == [1, 0, 2]
    assert ids(command.output("sort", "in.csv", "--by", "a:desc:desc")) == [2, 0, 1]
    out = command.output(
        "select", "in.csv", "--where", "x>y=b", "--columns", "p,q", "--columns", "id"
    )
    assert out == '"p,q",id\nb,1\nc,2\n'


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        (["name=McKay"], [0]),
        (["name == 'Lee, Ann'"], [1]),
        (["name=''"], [4]),
        (["name!=McKay"], [1, 3, 4, 5]),
        (["name>=M", "name<P"], [0, 5]),
        (["name^=Mc"], [0]),
        (["name:casefold^=MC"], [0, 3]),
        (['name in mcgee , "Lee, Ann",O\'Neil'], [1, 3, 5]),
        (["name IN ('Lee, Ann', 'McKay')"], [0, 1]),
        (["name not in McKay,mcgee"], [1, 4, 5]),
        (["name is null"], [2]),
        (["age is not null"], [0, 1, 2, 4, 5]),
        (["age:num=30"], [1, 5]),
        (["age:num>9", "age:num<=41"], [1, 2, 5]),
        (["age:num in 9,1e2"], [0, 4]),
        (["name=__import__('os').getcwd()"], []),
    ],
)
def test_conditions_on_text(command, save, conditions, expected):
    flags = [f"--where={condition}" for condition in conditions]
    assert ids(command.output("select", save(PEOPLE), *flags)) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("count>9", [1]),
        ("count:num<9.5", [0]),
        ("count<1000", [0, 1]),
        ("share!=0.5", [2]),
        ("share is null", [1]),
        ("share!=nan", [0, 2]),
        ("half>0", [2]),
        ("half in 0,nan", [0]),
        ("half not in 0.1", [0]),
        ("price>=1.105", [1]),
        ("day>=2024-02-01", [1, 2]),
        ("time>=1970-01-01 10:00", [1, 2]),
        ("time=1970-01-01T02:00Z", [2]),
        ("time in 1970-01-01 09:00:00.000,1970-01-01T02:00Z", [0, 2]),
        ("summer>=2040-07-01 12:00", [1]),
        ("offset=1970-01-01 05:30", [0]),
        ("clock<09:30", [0]),
        ("spell>=1.5min", [1, 2]),
        ("spell in -1s,1h", [0, 2]),
        (f"token={TOKENS[1]}", [1]),
        (f"token not in {TOKENS[0].hex.upper()},{TOKENS[1]}", [2]),
        ("grade>=2.0", [0, 1]),
        ("grade:num>1.5", [1, 2]),
        ("nanos>1969-12-31T23:59:59.999999998", [0, 1]),
        ("nanos<2262-04-11T23:47:16.854775807", [0, 1, 2]),
        ("narrow in 1.5,2", [0, 2]),
        ("flag=true", [0]),
        ("level>low", [0, 2]),
        ("level in low,mid", [1, 2]),
        ("view^=b", [1]),
    ],
)
def test_conditions_on_typed_columns(command, condition, expected):
    table = {
        "id": [0, 1, 2],
        "count": pa.array([9, 10, None], pa.int8()),
        "share": [0.5, float("nan"), 2.0],
        "half": np.array([-0.0, np.nan, 0.1], np.float16),
        "price": [Decimal("1.10"), Decimal("1.11"), None],
        "day": [datetime.date(2024, month, 1) for month in (1, 2, 3)],
        "time": pa.array([0, 3600, 7200], pa.timestamp("s", "Asia/Tokyo")),
        "nanos": pa.array([-1, 0, -2], pa.timestamp("ns")),
        "summer": pa.array([2224749599, 2224749600, None], pa.timestamp("s", "Europe/Berlin")),
        "offset": pa.array([0, 1, 2], pa.timestamp("us", "+05:30")),
        "clock": pa.array([34199, 34200, None], pa.time32("s")),
        "spell": pa.array([-1000, 90_000, 3_600_000], pa.duration("ms")),
        "token": pa.uuid().wrap_array(pa.array([it.bytes for it in TOKENS], pa.binary(16))),
        "grade": pa.DictionaryArray.from_arrays([2, 1, 0], [2.5, 2.0, 1.0], ordered=True),
        "narrow": pa.array([Decimal("1.5"), None, Decimal(2)], pa.decimal32(5, 2)),
        "flag": [True, False, None],
        "level": pa.DictionaryArray.from_arrays([2, 0, 1], ["low", "mid", "high"], ordered=True),
        "view": pa.array(["a", "bc", None], pa.string_view()),
    }
    with pa.ipc.new_file("in.arrow", pa.table(table).schema) as writer:
        writer.write(pa.table(table))
    kept = command.output("select", "in.arrow", "--where", condition, "--columns=id")
    assert ids(kept) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("t<9999-12-31", [0, 1, 2]),
        ("t>=2262-04-11T23:00", []),
        ("t>1600-01-01", [0, 1, 2]),
        ("t=0001-01-01", []),
        ("t not in 9999-12-31,1970-01-01T00:00Z", [0, 2]),
    ],
)
def test_a_bound_may_lie_beyond_what_nanoseconds_can_hold(command, condition, expected):
    times = pa.array([1 - 2**63, 0, 2**63 - 1, None], pa.timestamp("ns", "America/New_York"))
    pq.write_table(pa.table({"id": range(4), "t": times}), "in.parquet")
    kept = command.output("select", "in.parquet", "--where", condition, "--columns=id")
    assert ids(kept) == expected


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        (pa.timestamp("s", "UTC"), "2024-01", "write it as in 2024-01-31"),
        (pa.timestamp("s", "UTC"), "2024-02-30", "is not valid"),
        (pa.timestamp("s", "UTC"), "2024-01-01+02:00", "is not valid"),
        (pa.timestamp("s", "Europe/Berlin"), "2024-10-27 02:30", "add an offset, as +0200"),
        (pa.timestamp("s", "Mars/Gale"), "2024-01-01", "not installed"),
        (pa.timestamp("s"), "2024-01-01 10:00Z", "the column has no zone"),
        (pa.time64("us"), "9:00", "'9:00' is not valid; write it as in 09:30"),
        (pa.duration("s"), "90", "as in 90s"),
        (pa.uuid(), "550e", "give a whole one"),
    ],
)
def test_a_value_that_its_column_cannot_hold_is_refused(command, kind, value, cause):
    feather.write_feather(pa.table({"v": pa.nulls(1, kind)}), "in.arrow")
    assert cause in command.error("select", "in.arrow", f"--where=v>={value}")


def test_a_value_that_no_time_of_its_column_can_equal_is_refused(command):
    feather.write_feather(pa.table({"v": pa.nulls(1, pa.timestamp("s"))}), "in.arrow")
    assert "finer than" in command.error("select", "in.arrow", "--where=v=2024-01-01 10:00:00.5")


@given(
    st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2200, 1, 1)),
    st.sampled_from(["UTC", "America/Santiago", "Asia/Kathmandu"]),
)
def test_a_time_is_found_as_its_zone_spells_it(command, moment, zone):
    moment = moment.replace(tzinfo=datetime.UTC)
    times = [moment + datetime.timedelta(microseconds=step) for step in (-1, 0, 1)]
    table = pa.table({"id": [0, 1, 2], "t": pa.array(times, pa.timestamp("ns", zone))})
    pq.write_table(table, "in.parquet")
    local = moment.astimezone(zoneinfo.ZoneInfo(zone))
    assume(local.replace(fold=1 - local.fold).utcoffset() == local.utcoffset())
    condition = f"--where=t={local.replace(tzinfo=None)}"
    assert ids(command.output("select", "in.parquet", condition, "--columns=id")) == [1]


def test_a_uuid_becomes_its_usual_text(command):
    stored = pa.array([TOKENS[0].bytes, None, bytes(16)], pa.binary(16))
    feather.write_feather(pa.table({"u": pa.uuid().wrap_array(stored)}), "in.arrow")
    assert command.output("select", "in.arrow") == f"u\n{TOKENS[0]}\n\n{uuid.UUID(int=0)}\n"


def test_a_period_is_compared_with_a_note(command):
    pd.DataFrame({"p": pd.period_range("2023", periods=2, freq="Y")}).to_parquet("in.parquet")
    flags = ["--where=p=2024", "-o", "out.parquet"]
    assert "compares its stored integers" in command.note("select", "in.parquet", *flags)


@pytest.mark.parametrize(
    ("option", "outcome"),
    [
        ("--encoding=cp1252", "written as UTF-8"),
        ("--skip-rows=1", "no row is skipped"),
        ("--drop-empty-rows", "rows of nulls are kept"),
    ],
)
def test_an_option_for_text_with_none_to_read_earns_a_note(command, option, outcome):
    pq.write_table(pa.table({"k": [None, "é"]}), "in.parquet")
    status, out, err = command("select", "in.parquet", option)
    assert (status, out.decode()) == (0, "k\n\né\n")
    assert f"{option.partition('=')[0]} is for CSV inputs" in err
    assert outcome in err


def test_a_decimal_comma_is_not_written(command):
    pq.write_table(pa.table({"k": ["1,5"], "price": [2.5]}), "in.parquet")
    job = ["sort", "in.parquet", "--by=k:num", "--decimal-comma"]
    status, out, err = command(*job)
    assert (status, out, "written with a point" in err) == (0, b'k,price\n"1,5",2.5\n', True)
    for no_points in ("--columns=k", "--output=out.parquet", "--check"):
        command.output(*job, no_points)


def test_text_that_spells_the_same_number_is_another_value(command, save):
    status, out, err = command("select", save(PEOPLE), "--where=age=30")
    assert (status, ids(out.decode()), "'30.0'" in err) == (0, [1], True)


def test_an_unquoted_empty_value_is_the_empty_string(command, save):
    status, out, _ = command("select", save(PEOPLE), "--where", "name=")
    assert (status, ids(out.decode())) == (0, [4])


def test_a_hexadecimal_bound_does_not_wrap_around(command):
    pq.write_table(pa.table({"n": pa.array([5], pa.int8())}), "in.parquet")
    assert command.output("select", "in.parquet", "--where=n<0x7F") == "n\n5\n"
    assert "'0xFF'" in command.error("select", "in.parquet", "--where=n<0xFF")


@pytest.fixture
def small_tables(monkeypatch):
    monkeypatch.setattr(reading, "TABLE_BYTES", 8)


@pytest.mark.usefixtures("small_tables")
def test_select_stops_reading_at_its_limit(command, save):
    save("id,k\n" + "".join(f"{n},{'ab'[n % 2]}\n" for n in range(40)) + "bad row\n")
    assert ids(command.output("select", "in.csv", "--where", "k=b", "--limit", 3)) == [1, 3, 5]


@pytest.mark.usefixtures("small_tables")
@given(st.lists(st.integers(8, 12), max_size=12).map(sorted), st.integers(8, 12), st.booleans())
def test_check_names_the_first_row_out_of_order(command, save, values, stray, unique):
    values.insert(len(values) // 2, stray)
    save("n\n" + "".join(f"{value}\n" for value in values))
    faults = [row + 1 for row in range(1, len(values)) if values[row] < values[row - 1] + unique]
    status, out, err = command("sort", "in.csv", "--by", "n:num", "--check", *["--unique"] * unique)
    assert (status, out) == (int(bool(faults)), b"")
    assert f"data row {faults[0]} " in err if faults else err == ""


@pytest.mark.parametrize(
    ("rows", "place"), [("a\nd\n", "3 (number 1 in 3.csv)"), ("d\nf\ne\n", "5 (number 3 in 3.csv)")]
)
def test_check_names_the_file_among_several(command, save, rows, place):
    inputs = [save("k\nb\nc\n", "1.csv"), save("k\n", "2.csv"), save(f"k\n{rows}", "3.csv")]
    status, _, err = command("sort", *inputs, "--by=k", "--check")
    assert (status, f"data row {place} belongs" in err) == (1, True)


@pytest.mark.parametrize("key", ["k", "k:num"])
@pytest.mark.parametrize("kind", [pa.string(), pa.binary()])
def test_check_sees_the_last_row_of_each_file_beside_a_null_value(command, kind, key):
    for name, cells in {"a": ["1", "2", "7"], "b": ["3"], "c": ["8", "NA"]}.items():
        pq.write_table(pa.table({"k": pa.array(cells, kind)}), f"{name}.parquet")
    flags = [f"--by={key}", "--check", "--null-value=NA"]
    assert command("sort", "a.parquet", "b.parquet", *flags).status == 1
    assert command("sort", "a.parquet", "c.parquet", *flags).status == 0


def test_explain(command, save):
    out = command.output("explain", save(PEOPLE), "--by", "name:desc", "--where", "age:num<40")
    assert out.splitlines() == [
        "input: 1 file(s), 3 rows to sort",
        "key: name (string, descending, nulls last)",
        "engine: arrow",
        "reason: the data is on the CPU",
        "longest key: 8 bytes",
    ]


def test_demo_runs_both_cpu_engines(command):
    out = command.output("demo", "--rows", 2000)
    assert [line.split()[0] for line in out.splitlines() if " cpu " in line] == ["arrow", "native"]
    assert "agree" in out


def test_demo_notices_a_wrong_result(command, monkeypatch):
    monkeypatch.setattr(strcol, "sort", lambda table, *_, **__: table)
    assert "disagrees" in command.error("demo", "--rows", 100)


def test_version(command):
    assert command.output("--version") == f"strcol {strcol.__version__}\n"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "--by"),
        (["--by", "nope:desc"], "no column 'nope'; the columns are 'id', 'name', 'age'"),
        (["--by", "Names"], "no column 'Names'"),
        (["--by", "name,age"], "repeat the option for each column"),
        (["--by", "age DESC"], "age:desc"),
        (["--by=-age"], "age:desc"),
        (["--by", "name:date"], ":date=%d.%m.%Y"),
        (["--by", "name", "--where", "age=1 or age=5"], "list alternatives with 'in'"),
        (["--by", "name:down"], "unknown modifier ':down'"),
        (["--by", "age:num:natural"], "both :num and :natural"),
        (["--by", "name", "--limit", "-1"], "--limit"),
        (["--by", "name", "--columns", "id,nope"], "no column 'nope'"),
        (["--by", "name", "--columns", "id,id"], "twice"),
        (["--by", "name", "--where", "name"], "not a condition"),
        (["--by", "name", "--where", "age>1 and age<5"], "repeat --where"),
        (["--by", "name", "--where", "age=>5"], "not one condition"),
        (["--by", "name", "--where", "age:num>old"], "'old'"),
        (["--by", "name", "--engine", "quick"], "'arrow', 'native', 'cudf'"),
        (["--by", "name", "--device", "tpu"], "'tpu'"),
        (["--by", "name", "--delimiter", "::"], "one ASCII character"),
        (["--by", "name", "--encoding", "klingon"], "--encoding 'klingon'"),
        (["--by", "name", "--thousands", "."], "--decimal-comma"),
        (["--by", "name", "--check", "-o", "out.csv"], "leave out -o"),
        (["--by", "name", "-o", "out.xlsx"], "--format"),
        (["--by", "name", "-o", "nowhere/out.csv"], "no folder"),
        (["--by", "name", "--tmp-dir", "nowhere"], "--tmp-dir"),
        (["--by", "name", "absent.csv"], "absent.csv: no such file"),
        (["--by", "name", "-o", ""], "-o is empty"),
        (["--by", "name", "--fast"], "--fast"),
        (["--by", "name", "--desc"], "--by name:desc"),
        (["--by", "name", "age"], "repeat the option"),
        (["--by", "name", "--format", "json"], "--format takes parquet"),
    ],
)
def test_a_wrong_command_is_refused_in_one_line(command, save, flags, cause):
    assert cause in command.error("sort", save(PEOPLE), *flags)
    assert [path.name for path in Path().iterdir()] == ["in.csv"]
