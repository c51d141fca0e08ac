"""Tables stay near their size, however little room the rows take in the file."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from strcol._cli import groups, planning
from strcol._cli.request import Request
from strcol._files import parquet, reading
from strcol._files.parquet import pages, widths
from tests.etl.files import read, write_arrow

ROWS, SIZE = 20_000, 200_000
WORDS = pa.array([f"word {n:07}" for n in range(4 * ROWS)])
NESTED = {
    "list": pa.ListArray.from_arrays(np.arange(ROWS + 1) * 4, WORDS),
    "vector": pa.FixedSizeListArray.from_arrays(WORDS, 4),
    "map": pa.MapArray.from_arrays(np.arange(ROWS + 1) * 4, WORDS, WORDS),
    "struct": pa.StructArray.from_arrays([WORDS[:ROWS], WORDS[-ROWS:]], ["a", "b"]),
}


def tables_of(name, size=SIZE):
    with planning.plan(Request([name], format="arrow"), sorts=False) as job:
        return list(reading.Stream(job, size))


@pytest.mark.parametrize("layout", ["masks", "sparse"])
def test_numbers_that_parquet_stores_in_next_to_nothing(command, layout):
    masks = pa.ListArray.from_arrays(np.arange(2001) * 512, np.ones(2000 * 512, np.int64))
    sparse = {f"c{n}": pa.nulls(ROWS, pa.float64()) for n in range(200)}
    table = pa.table({"mask": masks} if layout == "masks" else sparse)
    pq.write_table(table, "in.parquet")
    size = table.nbytes // 4
    tables = tables_of("in.parquet", size)
    assert max(it.nbytes for it in tables) <= size
    assert pa.concat_tables(tables).equals(table)


def batches_of(column, size, **options):
    pq.write_table(pa.table({"v": column}), "in.parquet", **options)
    source = parquet.describe(Path("in.parquet"), "in")
    batches = list(parquet.stream(source, ["v"], [], size))
    assert pa.concat_tables(batches)["v"].to_pylist() == column.to_pylist()
    return batches


@pytest.mark.parametrize("others", [["short", None] * ROWS, WORDS.to_pylist()], ids=["few", "many"])
@pytest.mark.parametrize(
    "long", [["x" * 300_000], ["x" * 2_000_000] * 2, ["x" * 10**6, "y" * 10**6]]
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_long_value_does_not_make_every_batch_short(command, long, others, is_nested):
    column = pa.array([long[0], *others[:500], *long[1:], *others[500:]])
    column = pa.StructArray.from_arrays([column], ["a"]) if is_nested else column
    assert len(batches_of(column, 1 << 20)) < len(column) / 200


@pytest.mark.parametrize("is_list", [False, True])
@pytest.mark.parametrize("repeats", [False, True])
def test_only_a_stretch_of_long_values_gets_short_batches(command, is_list, repeats):
    values = ["ok"] * 10 * ROWS
    values[5000:5100] = [f"{0 if repeats else n:020000}" for n in range(100)]
    batches = batches_of(
        pa.array([[it] * (1 + (it != "ok")) for it in values] if is_list else values), SIZE
    )
    assert max(it.nbytes for it in batches) < 2 * SIZE
    assert len(batches) < 600


@pytest.mark.parametrize("first", [["x" * SIZE], [None] * 100 + ["x" * 50_000, "y" * 50_000]])
def test_long_first_values_among_shared_prefixes_do_not_make_every_batch_short(command, first):
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    assert len(batches_of(pa.array([*first, *WORDS.to_pylist()]), SIZE, **options)) < 200


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("has_checksums", [False, True])
@pytest.mark.parametrize(("page_bytes", "is_whole"), [(8000, True), (100_000, False)])
def test_small_pages_are_read_in_one_go(command, version, has_checksums, page_bytes, is_whole):
    """pyarrow would copy its buffer for each: 72 MB of them took 14 GB."""
    column = pa.array(np.random.default_rng(0).integers(1 << 60, size=200_000))
    options = {"data_page_version": version, "write_page_checksum": has_checksums}
    batches_of(column, SIZE, data_page_size=page_bytes, write_batch_size=50, **options)
    chunk = pq.read_metadata("in.parquet").row_group(0).column(0)
    assert pages.outgrow_buffer(Path("in.parquet"), chunk) is is_whole
    source = parquet.describe(Path("in.parquet"), "in")
    with pq.ParquetFile("in.parquet") as file:
        plan = parquet.batches.plan(source, file, 0, ["v"], [], SIZE)
    assert (plan.buffer_bytes >= chunk.total_compressed_size) is is_whole
    assert ("v" in plan.whole) is is_whole


def test_small_pages_give_no_other_column_their_buffer(command):
    generator, rows = np.random.default_rng(0), 1 << 19
    wide = pa.array(generator.random(rows))
    columns = {"a": pa.StructArray.from_arrays([wide], ["b"]), **dict.fromkeys("stuvwxyz", wide)}
    table = pa.table({**columns, "a.b": generator.integers(100, size=rows, dtype=np.int32)})
    options = {"use_dictionary": False, "data_page_size": 1, "write_batch_size": 3000}
    pq.write_table(table, "in.parquet", **options)
    source, names, done = parquet.describe(Path("in.parquet"), "in"), table.column_names, 0
    before = pa.total_allocated_bytes()
    for batch in parquet.stream(source, names, [], SIZE):
        assert pa.total_allocated_bytes() - before < 5 << 20
        assert batch.select(names).equals(table[done : (done := done + len(batch))])
    assert done == rows


def test_long_values_may_come_again_after_the_dictionary_is_full(command, monkeypatch):
    monkeypatch.setattr(widths, "_LISTED_BYTES", 2 << 20)
    monkeypatch.setattr(widths, "_SCANNED_BYTES", 1 << 20)
    values = [f"message number {n}" for n in range(15 * ROWS)]
    values[10], values[-600:] = "x" * 5000, [f"{n:05000}" for n in range(600)]
    assert max(it.nbytes for it in batches_of(pa.array(values), 1 << 20)) < 2 << 20


@pytest.mark.parametrize("gap", [None, []])
@pytest.mark.parametrize("count", [1, 5000])
def test_long_values_in_lists_that_follow_empty_ones(command, gap, count):
    batches = batches_of(pa.array([gap] * count + [["long" * 2500]] * 500), SIZE)
    assert max(it.nbytes for it in batches) < 2 * SIZE


@pytest.mark.parametrize("short", ["", None])
def test_sparse_long_values_among_shared_prefixes(command, short):
    column = pa.array(([short] * 15 + ["long" * 2500]) * 500)
    batches = batches_of(column, SIZE, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")
    assert max(it.nbytes for it in batches) < 2 * SIZE


@pytest.mark.parametrize("every", [1, 50])
def test_a_long_value_that_repeats_late_makes_them_short_enough(command, every):
    late = ["long" * 2500 if row % every == 0 else "short" for row in range(300 * every)]
    batches = batches_of(pa.array(["short"] * 10 * ROWS + late), SIZE)
    assert max(it.nbytes for it in batches) < 2 * SIZE


@pytest.mark.parametrize("stored", ["missing", "untyped", "null"])
def test_nulls_count_for_the_room_that_they_take_once_read(command, stored):
    kind = pa.list_(pa.float32(), 256)
    columns = {"missing": {}, "untyped": {"v": pa.nulls(2000)}, "null": {"v": pa.nulls(2000, kind)}}
    if stored == "null" and pa.cpp_version_info.major < 22:
        pytest.skip("this pyarrow cannot read a null in a list of fixed size")
    pq.write_table(pa.table({"k": np.arange(2000), **columns[stored]}), "a.parquet")
    pq.write_table(pa.table({"k": [0], "v": pa.array([[1] * 256], kind)}), "b.parquet")
    request = Request(["a.parquet", "b.parquet"], format="arrow", fill_missing=True)
    with planning.plan(request, sorts=False) as job:
        tables = list(reading.Stream(job, SIZE))
    assert max(it.nbytes for it in tables) < 2 * SIZE
    assert pa.concat_tables(tables)["k"].to_pylist() == [*range(2000), 0]


@pytest.mark.parametrize("kind", NESTED)
def test_a_slice_of_one_huge_batch_holds_only_its_own_values(command, kind):
    table = pa.table({"v": NESTED[kind]})
    write_arrow(table, "in.arrow")
    tables = tables_of("in.arrow")
    assert max(it.get_total_buffer_size() for it in tables) < 2 * SIZE
    assert pa.concat_tables(tables).equals(table)


@pytest.mark.parametrize("kind", NESTED)
@pytest.mark.parametrize("offset", [-5, 0, 2**31 - 1])
def test_damage_inside_a_huge_batch_is_found(command, save, monkeypatch, kind, offset):
    monkeypatch.setattr(reading, "TABLE_BYTES", SIZE)
    write_arrow(pa.table({"v": NESTED[kind]}), "in.arrow")
    data = Path("in.arrow").read_bytes()
    right, wrong = (np.array([180_000, it], "<i4").tobytes() for it in (180_012, offset))
    assert right in data
    save(data.replace(right, wrong), "in.arrow")
    assert "damaged" in command.error("select", "in.arrow", "-o", "out.arrow")


def test_wide_rows_that_lie_together_in_an_arrow_batch(command):
    table = pa.table({"v": ["short"] * ROWS + ["long" * 2500] * 200})
    write_arrow(table, "in.arrow")
    tables = tables_of("in.arrow")
    assert max(it.nbytes for it in tables) <= 2 * SIZE
    assert pa.concat_tables(tables).equals(table)


def test_a_damaged_union_is_found_before_it_is_copied(command, save, monkeypatch):
    monkeypatch.setattr(reading, "TABLE_BYTES", SIZE)
    codes, places = pa.array([7] * ROWS, pa.int8()), pa.array(range(ROWS), pa.int32())
    union = pa.UnionArray.from_dense(codes, places, [WORDS[:ROWS]], type_codes=[7])
    write_arrow(pa.table({"v": pa.StructArray.from_arrays([union], ["u"])}), "in.arrow")
    save(Path("in.arrow").read_bytes().replace(b"\7" * 64, b"\x70" * 64, 1), "in.arrow")
    assert "damaged" in command.error("select", "in.arrow", "-o", "out.arrow")


def test_a_slice_of_nested_views_holds_only_its_own_bytes(command):
    views = pa.array([f"{n:050}" for n in range(ROWS)], pa.string_view())
    table = pa.table({"v": pa.ListArray.from_arrays(np.arange(ROWS + 1), views)})
    write_arrow(table, "in.arrow")
    tables = tables_of("in.arrow")
    assert max(it.get_total_buffer_size() for it in tables) < 2 * SIZE
    assert pa.concat_tables(tables).equals(table)


@pytest.mark.parametrize("is_nested", [False, True])
def test_slices_of_views_are_written_with_only_their_own_bytes(command, monkeypatch, is_nested):
    monkeypatch.setattr(reading, "TABLE_BYTES", SIZE)
    views = pa.array([f"{n:050}" if n % 7 else None for n in range(ROWS)], pa.string_view())
    column = pa.ListArray.from_arrays(np.arange(ROWS + 1), views) if is_nested else views
    write_arrow(pa.table({"v": column}), "in.arrow")
    command.output("select", "in.arrow", "-o", "all.arrow")
    assert read("all.arrow").equals(read("in.arrow"))
    assert Path("all.arrow").stat().st_size < 1.1 * Path("in.arrow").stat().st_size
    command.output("select", "in.arrow", "--limit=5", "-o", "five.arrow")
    assert read("five.arrow").equals(read("in.arrow")[:5])
    assert b"%050d" % 5 not in Path("five.arrow").read_bytes()


def test_wide_rows_do_not_pile_up_while_their_keys_are_checked(command):
    table = pa.table({"k": np.arange(ROWS), "v": ["wide" * 250] * ROWS})
    pq.write_table(table, "in.parquet")
    request = Request(["in.parquet"], by=["k"], unique=True, format="arrow")
    with planning.plan(request, sorts=False) as job:
        kept = list(groups.selected(job, reading.Stream(job, SIZE), adjacent=False))
    assert max(it.nbytes for it in kept) < 100 * ROWS
    assert pa.concat_tables(kept).equals(table)
