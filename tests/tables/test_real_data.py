"""Every string column of the public data sets, against the oracle."""

import functools

import pyarrow as pa
import pyarrow.csv
import pyarrow.ipc
import pyarrow.parquet
import pytest

import strcol
from strcol._interop.arrow.keys import holds_strings
from tests import oracle


@functools.cache
def read(path):
    if path.suffix == ".csv":
        return pyarrow.csv.read_csv(path, parse_options=pyarrow.csv.ParseOptions(delimiter=";"))
    if path.suffix == ".parquet":
        return pyarrow.parquet.ParquetFile(path).read()
    return pyarrow.ipc.open_file(path.read_bytes()).read_all()


def keys_of(table):
    return [
        field.name
        for field in table.schema
        if holds_strings(field.type) or pa.types.is_dictionary(field.type)
    ]


@functools.cache
def expected_order(path, name, descending):
    return pa.array(oracle.argsort(read(path)[name].to_pylist(), descending), pa.int64())


@pytest.mark.parametrize(
    "file", ["bank-additional-full.csv", "cities.parquet", "mdn_features.parquet", "words.parquet"]
)
@pytest.mark.parametrize("descending", [False, True])
def test_data_sets(data_folder, file, descending, route):
    table = read(data_folder / file)
    assert keys_of(table)
    for name in keys_of(table):
        column, order = table[name], expected_order(data_folder / file, name, descending)
        assert strcol.argsort(column, descending=descending, **route) == order
        assert strcol.sort(column, descending=descending, **route) == column.take(order)
        assert strcol.top_k(column, 100, descending=descending, **route) == column.take(order[:100])


def test_bank_through_the_accessor(data_folder, route):
    frame = read(data_folder / "bank-additional-full.csv").to_pandas()
    assert frame.col.tsort("job", **route).equals(frame.sort_values("job", kind="stable"))


def test_files_of_each_format(data_folder, route):
    paths = sorted((data_folder / "formats").iterdir())
    assert paths
    for path in paths:
        table = read(path)
        rows = table.to_pylist()
        assert keys_of(table)
        for name in keys_of(table):
            for descending in (False, True):
                order = expected_order(path, name, descending).to_pylist()
                result = strcol.sort(table, name, descending=descending, **route)
                assert result.schema.equals(table.schema, check_metadata=True)
                assert result.to_pylist() == oracle.pick(rows, order), (path.name, name)
