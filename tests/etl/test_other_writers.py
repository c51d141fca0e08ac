"""Public files from other programs go through the command, and a second reader compares them."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from strcol._files.parquet import int96
from tests import oracle
from tests.etl.files import read
from tests.etl.losses import VERBS

duckdb = pytest.importorskip("duckdb")
polars = pytest.importorskip("polars")

WRITES_FILTERS = "bloom_filter_options" in pq.ParquetWriter.__doc__
INT96_NOTE = "" if int96.is_writable() else "loses its Parquet type INT96"
# Each file, and the note that it earns.
PARQUET = {
    "formats/alltypes_plain": INT96_NOTE,
    "formats/binary_truncated_min_max": "",
    "formats/datapage_v2.snappy": "",
    "formats/delta_byte_array": "",
    "formats/sort_columns": "",
    "rewrites/data_index_bloom_encoding_with_length": "" if WRITES_FILTERS else "Bloom filters",
    "rewrites/geospatial_crs_default": "",
    "rewrites/hadoop_lz4_compressed": "LZ4_RAW takes its place",
    "rewrites/int96_from_spark": "INT96 timestamps that pyarrow misreads",
    "rewrites/shredded_variant_001": "column 'var' loses its Parquet type Variant",
}
ARROW = [
    "formats/generated_binary.arrow_file",
    "formats/generated_binary_view.arrow_file",
    "formats/generated_binary_zerolength.arrow_file",
    "formats/generated_dictionary.arrow_file",
    "rewrites/generated_primitive_0_14.stream",
]


def first_key(schema):
    texts = [f.name for f in schema if "string" in str(f.type) or "binary" in str(f.type)]
    return next(name for name in [*texts, *schema.names] if name != "var")


def seen_by_duckdb(path, columns):
    relation = duckdb.sql(f"select {columns} from read_parquet(?)", params=[str(path)])
    return list(zip(relation.columns, map(str, relation.types), strict=True)), relation.fetchall()


def test_every_file_is_listed(data_folder):
    found = [*data_folder.glob("formats/*"), *data_folder.glob("rewrites/*")]
    listed = [*(f"{name}.parquet" for name in PARQUET), *ARROW]
    assert set(found) == {data_folder / name for name in listed}


@pytest.mark.parametrize(("name", "expected"), PARQUET.items())
def test_parquet(command, data_folder, name, expected):
    path = data_folder / f"{name}.parquet"
    try:
        table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    except OSError:
        assert "cannot read" in command.error("select", path, "-o", "out.parquet")
        pytest.skip("this pyarrow refuses the file's logical type")
    key = first_key(table.schema)
    note = command.note("sort", path, "--by", f"{key}:desc", "-o", "out.parquet")
    assert expected in note
    assert bool(note) == bool(expected)

    if "hadoop" in name:  # DuckDB cannot read that codec either.
        types, _ = seen_by_duckdb("out.parquet", "*")
        assert types == [("c0", "BIGINT"), ("c1", "BLOB"), ("v11", "DOUBLE")]
        rows, columns = [tuple(row.values()) for row in table.to_pylist()], "*"
    elif "int96" in name:  # DuckDB refuses the last row, which is the one that the note is about.
        assert duckdb.read_parquet("out.parquet").types == duckdb.read_parquet(str(path)).types
        found = pq.ParquetFile("out.parquet", coerce_int96_timestamp_unit="us").read()["a"]
        counts = [column.cast(pa.int64()).to_pylist() for column in (table["a"], found)]
        assert set(counts[0][:-1]) < set(counts[1])
        return
    else:
        columns = "id" if "variant" in name else "*"
        types, rows = seen_by_duckdb(path, columns)
    order = oracle.argsort(table[key].to_pylist(), descending=True)
    found_types, found_rows = seen_by_duckdb("out.parquet", columns)
    assert found_rows == oracle.pick(rows, order)
    assert found_types == types or expected == INT96_NOTE != ""


@pytest.mark.parametrize("name", ARROW)
def test_arrow(command, data_folder, name):
    path = data_folder / name
    is_stream = path.suffix == ".stream"
    opened = pa.ipc.open_stream if is_stream else pa.ipc.open_file
    table = opened(path.read_bytes()).read_all()
    key, output = first_key(table.schema), f"out{path.suffix}"
    command.output("sort", path, "--by", f"{key}:desc", "-o", output)
    rows = oracle.pick(table.to_pylist(), oracle.argsort(table[key].to_pylist(), descending=True))
    with pa.OSFile(output) as file:
        assert opened(file).schema.equals(table.schema, check_metadata=True)
    assert (polars.read_ipc_stream if is_stream else polars.read_ipc)(output).to_dicts() == rows


@pytest.mark.parametrize("verb", VERBS)
def test_text_inside_polars_structs_goes_to_parquet(command, verb):
    """pyarrow's writer fails on them once it has more than one batch of 1,024 to write."""
    frame = polars.DataFrame({"k": [f"k{n:020}" for n in range(3000)]})
    frame = frame.with_columns(s=polars.struct("k"), l=polars.concat_list(polars.struct("k")))
    frame.write_ipc("in.arrow")
    command.output(*verb, "in.arrow", "-o", "out.parquet")
    assert polars.read_parquet("out.parquet").equals(frame)
    command.output(*verb, "out.parquet", "-o", "again.arrow")
    assert polars.read_ipc("again.arrow").equals(frame)


@pytest.mark.parametrize("codes", [pa.int8(), pa.int32(), pa.int64()])
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_polars_reads_its_nested_categories_once_merged_with_others(command, codes, names):
    own = polars.Series("v", [["a"]], dtype=polars.List(polars.Categorical))
    own.to_frame().write_parquet("a.pq")
    kind = pa.list_(pa.dictionary(codes, pa.string()))
    pq.write_table(pa.table({"v": pa.array([["b"]], kind)}), "b.pq")
    command.note("select", *(f"{name}.pq" for name in names), "-o", "out.parquet")
    assert polars.read_parquet("out.parquet")["v"].to_list() == [[name] for name in names]


def test_duckdbs_empty_map_goes_wherever_pyarrow_can_write_it(command):
    duckdb.sql("copy (select map{} m) to 'empty.parquet'")
    duckdb.sql("copy (select map{'x': 'y'} m) to 'full.parquet'")
    assert "write Arrow" in command.error("select", "empty.parquet", "-o", "out.parquet")
    command.output("select", "empty.parquet", "-o", "out.arrow")
    assert read("out.arrow")["m"].to_pylist() == [[]]
    command.output("select", "empty.parquet", "full.parquet", "-o", "out.parquet")
    assert read("out.parquet")["m"].to_pylist() == [[], [("x", "y")]]
