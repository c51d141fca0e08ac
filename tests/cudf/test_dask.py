"""dask-cudf collections: ordered categories, and what dask-cuda can spill."""

import pytest

pytest.importorskip("dask_cudf")

import cudf
import dask
import dask.dataframe as dd
import pandas as pd
from dask.sizeof import sizeof

import strcol
from strcol._dask import blocks
from strcol._dask.blocks import Block
from tests import oracle

pytestmark = pytest.mark.gpu

LEVELS = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
RANKS = [2, 0, 1, None, None, None, 0, 2, 1, 1, 0, 2]
NAMES = [None if rank is None else LEVELS.categories[rank] for rank in RANKS]
FRAME = pd.DataFrame({"level": pd.Categorical(NAMES, dtype=LEVELS), "row": range(len(RANKS))})
VERBS = {
    "sort": (strcol.sort, oracle.argsort(RANKS)),
    "top_k": (lambda data, *by: strcol.top_k(data, 5, *by), oracle.argsort(RANKS)[:5]),
    "distinct": (strcol.distinct, oracle.distinct([RANKS])),
}


@pytest.fixture(autouse=True)
def _dtypes_as_given():
    with dask.config.set({"dataframe.convert-string": False, "scheduler": "sync"}):
        yield


def collect(parts):
    parts = [cudf.from_pandas(part) for part in parts]
    delayed = [dask.delayed(part, traverse=False) for part in parts]
    return dd.from_delayed(delayed, meta=parts[0].iloc[:0], verify_meta=False)


def in_threes(data):
    """One of the partitions is all null."""
    return collect([data.iloc[start : start + 3] for start in range(0, len(data), 3)])


def assert_holds(collection, expected):
    """Reads the partitions one by one, since `compute` would join them with `cudf.concat`."""
    parts = [part.to_pandas() for part in dask.compute(*collection.to_delayed())]
    check = pd.testing.assert_series_equal if expected.ndim == 1 else pd.testing.assert_frame_equal
    check(pd.concat(parts), expected)


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("joined_by_dask", [False, True])
def test_ordered_categories_sort_as_declared(verb, joined_by_dask):
    function, rows = VERBS[verb]
    frame, series = in_threes(FRAME), in_threes(FRAME["level"])
    if joined_by_dask:
        frame, series = frame.repartition(npartitions=2), series.repartition(npartitions=2)
    assert_holds(function(frame, "level"), FRAME.iloc[rows])
    assert_holds(function(series), FRAME["level"].iloc[rows])


def test_payloads_and_the_index_stay_ordered():
    frame = FRAME.assign(payload=FRAME["level"]).dropna().set_index("level")
    assert_holds(strcol.sort(in_threes(frame), "row", descending=True), frame.iloc[::-1])


def test_levels_of_a_multiindex_stay_ordered():
    part = cudf.from_pandas(FRAME.assign(other=7)).set_index(["level", "other"])
    joined = blocks.concat([part, part]).reset_index().to_pandas()
    expected = pd.concat([FRAME.assign(other=7)] * 2, ignore_index=True)
    pd.testing.assert_frame_equal(joined, expected[["level", "other", "row"]])


def test_unordered_categories_sort_by_value():
    series = FRAME["level"].cat.as_unordered()
    assert_holds(strcol.sort(in_threes(series)), series.iloc[oracle.argsort(NAMES)])


def test_plain_values_under_a_declared_categorical_sort_as_they_would_in_memory():
    plain = cudf.DataFrame({"level": NAMES})
    meta = cudf.from_pandas(FRAME[["level"]].iloc[:0])
    data = dd.from_delayed([dask.delayed(plain, traverse=False)], meta=meta, verify_meta=False)
    assert_holds(strcol.sort(data), plain.to_pandas().iloc[oracle.argsort(NAMES)])


def test_partitions_that_declare_different_orders_are_refused():
    reverse = FRAME.astype({"level": pd.CategoricalDtype(LEVELS.categories[::-1], ordered=True)})
    with pytest.raises(TypeError, match="declare different categories"):
        strcol.sort(collect([FRAME, reverse]), "level").compute()


@pytest.fixture
def worker_data(tmp_path):
    """Where a dask-cuda worker keeps its results, here with room on the GPU for one block."""
    module = pytest.importorskip("dask_cuda.device_host_file")
    return module.DeviceHostFile(tmp_path, device_memory_limit=sizeof(block(0)) + 100)


def block(first):
    rows = range(first, first + 1000)
    return Block.of(cudf.DataFrame({"key": [f"{row:0100}" for row in rows]}), first)


def test_blocks_spill_from_the_gpu_and_come_back(worker_data):
    worker_data["alone"] = block(0)
    worker_data["in a list"] = [block(1000)]
    worker_data["on the host"] = Block.of(FRAME, 0)
    assert worker_data.device_keys == {"alone", "in a list"}
    assert set(worker_data.device) == {"in a list"}
    assert sizeof(worker_data.host["alone"]) > 100_000

    fetched = worker_data["alone"]
    assert set(worker_data.device) == {"alone"}
    assert fetched.data["key"].to_arrow().to_pylist() == [f"{row:0100}" for row in range(1000)]
    assert fetched.numbers.tolist() == list(range(1000))


def test_blocks_are_left_to_cudf_if_it_does_the_spilling(worker_data, spill_manager):
    worker_data["block"] = block(0)
    assert set(worker_data.others) == {"block"}
