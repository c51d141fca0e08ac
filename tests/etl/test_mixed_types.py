"""A column whose inputs give it two types, at the top of a table or inside another column."""

import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from strcol._files import lookahead, parquet, reading
from tests.etl.files import read, write_arrow
from tests.etl.losses import VERBS

NESTINGS = {
    "plain": lambda values, _: values,
    "list": lambda values, name: pa.ListArray.from_arrays(
        range(len(values) + 1), values, pa.list_(pa.field(name, values.type))
    ),
    "map": lambda values, _: pa.MapArray.from_arrays(
        range(len(values) + 1), pa.repeat("key", len(values)), values
    ),
    "struct": lambda values, name: pa.StructArray.from_arrays(
        [values, pa.repeat(1, len(values))][:: 1 if name == "a" else -1],
        ["x", "n"][:: 1 if name == "a" else -1],
    ),
}


@pytest.fixture(params=[(nesting, order) for nesting in NESTINGS for order in ("ab", "ba")])
def join(request, command):
    """Gives the values of two files in one column, and the notes that the command had."""
    nesting, order = request.param
    if nesting == "struct" and pa.cpp_version_info.major == 19:
        pytest.skip("this pyarrow cannot put the fields of a struct in another order")

    def run(first, second):
        for name, values in (("a", first), ("b", second)):
            table = pa.table({"k": [name] * len(values), "v": NESTINGS[nesting](values, name)})
            write_arrow(table, f"{name}.arrow")
        said = command.note("sort", *(f"{it}.arrow" for it in order), "--by=k", "-o", "out.arrow")
        joined = read("out.arrow")["v"].combine_chunks()
        if nesting == "struct":
            assert joined.field("n").type == pa.int64()
            return joined.field("x"), said
        if nesting == "map":
            return joined.items, said
        return joined.flatten() if nesting == "list" else joined, said

    return run


@pytest.mark.parametrize("kind", ["int8", "int32", "int64", "uint64"])
@pytest.mark.parametrize("decimal", [pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256])
def test_integers_widen_beside_decimals(join, kind, decimal):
    ends = [np.iinfo(kind).min, np.iinfo(kind).max]
    joined, _ = join(pa.array(ends, kind), pa.array([Decimal("1.25")], decimal(3, 2)))
    assert joined.to_pylist() == [*ends, Decimal("1.25")]


@pytest.mark.parametrize("kind", ["int8", "int32", "int64", "uint64"])
@pytest.mark.parametrize("inputs", ["ab", "ba"])
def test_integers_and_decimals_from_parquet_sort_as_one_key(command, kind, inputs):
    ends = [np.iinfo(kind).min, np.iinfo(kind).max]
    pq.write_table(pa.table({"v": pa.array(ends, kind)}), "a.parquet")
    pq.write_table(pa.table({"v": [Decimal("1.25")]}), "b.parquet")
    command.note("sort", *(f"{it}.parquet" for it in inputs), "--by=v", "-o", "out.parquet")
    assert read("out.parquet")["v"].to_pylist() == [ends[0], Decimal("1.25"), ends[1]]


@pytest.mark.parametrize("kind", ["float32", "float64"])
def test_a_decimal_becomes_the_nearest_double(join, kind):
    prices = [*(Decimal(cents).scaleb(-2) for cents in range(2000)), Decimal("1234567.89")]
    joined, said = join(pa.array([*prices, None]), pa.array([0.5], kind))
    assert joined.to_pylist() == [*map(float, prices), None, 0.5]
    assert "becomes" in said


@pytest.mark.parametrize(
    ("whole", "kind"),
    [
        (10**36 - 1, pa.decimal128(38, 2)),
        (10**36, pa.decimal256(40, 2)),
        (2**128 // 100 + 10**35, pa.decimal256(40, 2)),  # In 128 bits, it would wrap round.
        (2**129 // 100 + 10**35, pa.decimal256(40, 2)),
    ],
)
def test_decimals_keep_to_38_digits_if_their_values_do(join, whole, kind):
    first = pa.array([Decimal(whole)], pa.decimal128(38))
    joined, said = join(first, pa.array([Decimal("1.25")], pa.decimal128(38, 2)))
    assert (joined.type, joined.to_pylist()) == (kind, [whole, Decimal("1.25")])
    assert ("not every program" in said) == (kind.precision > 38)


def test_small_integers_fit_beside_a_fine_scale(join):
    joined, _ = join(pa.array([2]), pa.array([Decimal("0.5")], pa.decimal128(38, 20)))
    assert (joined.type, joined.to_pylist()) == (pa.decimal128(38, 20), [2, Decimal("0.5")])


@pytest.mark.parametrize("order", ["abc", "acb", "cba"])
def test_three_kinds_of_number_in_any_order(command, order):
    for name, value, kind in zip(
        "abc", (1, 2, 3), (pa.uint64(), pa.int32(), pa.decimal128(9, 2)), strict=True
    ):
        write_arrow(pa.table({"v": pa.array([value], kind)}), f"{name}.arrow")
    command.note("sort", *(f"{it}.arrow" for it in order), "--by=v", "-o", "out.arrow")
    assert read("out.arrow")["v"].to_pylist() == [1, 2, 3]


def test_lists_of_nulls_take_the_type_of_another_file(command):
    pq.write_table(pa.table({"v": [[None, None]]}), "a.parquet")
    pq.write_table(pa.table({"v": [[1.5]]}), "b.parquet")
    command.output("select", "a.parquet", "b.parquet", "-o", "out.parquet")
    assert read("out.parquet")["v"].to_pylist() == [[None, None], [1.5]]


@pytest.mark.parametrize("text", [pa.string(), pa.string_view()])
@pytest.mark.parametrize("verb", VERBS)
def test_a_field_that_is_never_filled_goes_to_parquet(command, monkeypatch, text, verb):
    monkeypatch.setattr(reading, "TABLE_BYTES", 100)
    item = pa.struct({"name": text, "never": pa.null(), "none": pa.list_(pa.null())})
    cell = {"name": "longer than twelve bytes", "never": None, "none": [None] * 3}
    rows = [[cell, None, cell], None, [], [cell]] * 5
    pairs = [row and [(f"key{n}", it) for n, it in enumerate(row)] for row in rows]
    columns = range(20), pa.array(rows, pa.list_(item)), pa.array(pairs, pa.map_(text, item))
    write_arrow(table := pa.table(list(map(pa.array, columns)), ["k", "list", "map"]), "in.arrow")
    command.note(*verb, "in.arrow", "-o", "out.parquet")
    assert read("out.parquet").to_pylist() == table.to_pylist()


def test_a_wide_decimal_stays_wide(join):
    joined, said = join(*(pa.array([1], kind) for kind in (pa.decimal256(50), pa.decimal128(5))))
    assert (joined.type, said) == (pa.decimal256(50), "")


def test_times_in_two_zones_become_utc(join):
    times = [datetime.datetime(2024, 7, 1, hour, tzinfo=datetime.UTC) for hour in (1, 2)]
    kinds = pa.timestamp("ms", "Europe/Paris"), pa.timestamp("us", "+05:30")
    joined, said = join(pa.array(times[:1], kinds[0]), pa.array(times[1:], kinds[1]))
    assert (joined.type, joined.to_pylist()) == (pa.timestamp("us", "UTC"), times)
    assert "Europe/Paris" in said


def test_pandas_reads_the_instants_of_two_zones(command):
    times = pd.to_datetime(["2024-07-01 02:00Z", "2024-07-01 01:00Z"])
    pd.DataFrame({"t": times[:1].tz_convert("Europe/Paris")}).to_parquet("a.parquet")
    pd.DataFrame({"t": times[1:].tz_convert("Asia/Tokyo")}).to_parquet("b.parquet")
    job = "sort", "a.parquet", "b.parquet", "--by=t", "-o"
    command.note(*job, "out.parquet")
    found = pd.read_parquet("out.parquet").t
    assert (found.tolist(), str(found.dt.tz)) == (times[::-1].tolist(), "UTC")
    assert "write elsewhere" in command.error(*job, "a.parquet", "--overwrite")


def test_a_time_with_no_zone_has_no_place_among_instants(command):
    for name, zone in (("a", "UTC"), ("b", None)):
        write_arrow(pa.table({"t": pa.array([0], pa.timestamp("s", zone))}), f"{name}.arrow")
    assert "convert it to one type" in command.error("sort", "a.arrow", "b.arrow", "--by=t")


def test_a_type_that_gives_way_is_no_loss(command):
    pq.write_table(pa.table({"t": pa.array([5], pa.timestamp("us"))}), "a.parquet")
    write_arrow(pa.table({"t": pa.array([0], pa.timestamp("s"))}), "b.arrow")
    command.output("sort", "a.parquet", "b.arrow", "--by=t", "-o", "a.parquet", "--overwrite")
    assert read("a.parquet")["t"].cast(pa.int64()).to_pylist() == [0, 5]


def test_the_codes_of_categories_inside_a_map_widen(command):
    values = [f"value{number}" for number in range(200)]
    for name, half in (("a", values[:100]), ("b", values[100:])):
        coded = pa.DictionaryArray.from_arrays(np.arange(100, dtype=np.int8), half)
        write_arrow(pa.table({"v": NESTINGS["map"](coded, name)}), f"{name}.arrow")
    command.note("select", "a.arrow", "b.arrow", "-o", "out.parquet")
    assert pq.read_table("out.parquet")["v"].to_pylist() == [[("key", it)] for it in values]


def test_only_small_columns_are_read_ahead_together(command):
    large = np.arange(1_000_000)
    pq.write_table(pa.table({"a": large % 2, "b": large % 3, "c": large, "d": large}), "in.parquet")
    sources = [parquet.describe(Path("in.parquet"), "in")]
    assert list(lookahead.together(sources, "abcd")) == [["a", "b"], ["c"], ["d"]]


def test_floats_that_widen_earn_a_note_and_may_still_be_replaced(command):
    Path("in").mkdir()
    for name, kind in {"a": pa.float32(), "b": pa.float64()}.items():
        pq.write_table(pa.table({"k": [name], "p": pa.array([19.99], kind)}), f"in/{name}.parquet")
    assert command.output("select", "in", "--columns=k") == "k\na\nb\n"
    assert "widens to double" in command.note("select", "in", "--where=p>=19.99")
    assert "widens to double" in command.note("sort", "in", "--by=k", "-o", "in", "--overwrite")


@pytest.mark.parametrize("nesting", ["plain", "list"])
@pytest.mark.parametrize("inputs", ["ab", "ba"])
def test_a_required_field_that_one_struct_lacks_is_null_there(command, nesting, inputs):
    for name, value in (("a", {"x": 1}), ("b", {"x": 2, "y": 3})):
        kind = pa.struct([pa.field(it, pa.int64(), nullable=False) for it in value])
        column = NESTINGS[nesting](pa.array([value], kind), "item")
        pq.write_table(pa.table({"k": [name], "v": column}), f"{name}.parquet")
    command.output("sort", *(f"{it}.parquet" for it in inputs), "--by=k", "-o", "out.parquet")
    values = read("out.parquet")["v"].combine_chunks()
    values = values.flatten() if nesting == "list" else values
    assert values.to_pylist() == [{"x": 1, "y": None}, {"x": 2, "y": 3}]
    assert [it.nullable for it in values.type] == [False, True]
