"""The job that strcol exists for: the Bank table, as a cuDF frame, sorted by `job`."""

import pytest

pytest.importorskip("cudf")

import cudf
import pyarrow.csv

import strcol
from bench.columns import bank_table
from tests import oracle


def sort_and_check(table, **options):
    assert table.shape == (41_188, 21)
    frame = cudf.DataFrame.from_arrow(table)
    assert strcol.explain(frame, "job").engine == "native"
    result = frame.col.tsort("job", **options)

    order = oracle.argsort(table["job"].to_pylist(), not options.get("ascending", True))
    assert isinstance(result, cudf.DataFrame)
    assert list(result.dtypes.items()) == list(frame.dtypes.items())
    assert result.index.to_arrow().to_pylist() == order
    for name, values in table.to_pydict().items():
        assert result[name].to_arrow().to_pylist() == oracle.pick(values, order), name


@pytest.mark.gpu
@pytest.mark.parametrize("ascending", [True, False])
def test_the_table_rebuilt_from_its_counts(ascending):
    sort_and_check(bank_table(), ascending=ascending)


@pytest.mark.gpu
def test_the_published_table(data_folder):
    options = pyarrow.csv.ParseOptions(delimiter=";")
    path = data_folder / "bank-additional-full.csv"
    sort_and_check(pyarrow.csv.read_csv(path, parse_options=options))


def test_compiled_kernels_find_the_order(launches):
    from tests.simulation.libcudf import calls

    calls.clear()
    sort_and_check(bank_table())
    ran = {launch.name: launch for launch in launches}
    assert {"_sort_tiles_kernel", "_merge_tiles_kernel"} <= set(ran)
    # A warp's instruction serves 32 rows at most.
    assert ran["_sort_tiles_kernel"].instructions > 41_188 / 32
    assert not [name for name in calls if "sort" in name]


def test_a_whole_frame_takes_one_gather_and_one_read_back(launches):
    from tests.simulation import tally
    from tests.simulation.libcudf import calls

    frame = cudf.DataFrame.from_arrow(bank_table(2000))
    tally.counts.clear()
    calls.clear()
    frame.col.tsort("job")
    assert (calls["gather"], tally.counts["waits"], len(launches)) == (1, 1, 2)
