"""Sorts on two worker processes."""

import os
import signal
import time

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import as_completed

import strcol
from tests import oracle
from tests.dask.clusters import STR, assert_holds, partitions, spread

pytestmark = pytest.mark.usefixtures("client")


@pytest.mark.parametrize("dtype", [STR, "object", "string[python]", "category"], ids=str)
@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({}, [2, 5, 3, 0, 1, 4]),
        ({"descending": True}, [0, 3, 5, 2, 1, 4]),
        ({"nulls_last": False}, [1, 4, 2, 5, 3, 0]),
    ],
)
def test_nulls(dtype, options, rows):
    column = pd.Series(["d", None, "a", "c", None, "b"], dtype=dtype)
    assert_holds(strcol.sort(spread(column, 3), **options), column.iloc[rows])


def test_ordered_categories_sort_as_declared():
    levels = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"level": ["high", "low", "mid", None, "low", "high"]}, dtype=levels)
    assert_holds(spread(frame, 3).col.tsort("level"), frame.iloc[[1, 4, 2, 0, 5, 3]])


@pytest.mark.parametrize(
    ("ascending", "rows"), [(True, [1, 3, 5, 7, 0, 2, 4, 6]), (False, [0, 2, 4, 6, 1, 3, 5, 7])]
)
def test_ties_keep_input_order(ascending, rows):
    frame = pd.DataFrame({"key": ["b", "a"] * 4})
    result = dd.from_pandas(frame, npartitions=4).col.tsort("key", ascending=ascending)
    assert_holds(result, frame.iloc[rows])


@pytest.mark.parametrize("common", ["500", None])
@pytest.mark.parametrize("shuffled", [False, True])
def test_skew_gives_even_partitions(common, shuffled):
    values = [common] * 9000 + [str(n) for n in range(1000)]
    if shuffled:
        np.random.default_rng(0).shuffle(values)
    column = pd.Series(values)
    parts = partitions(strcol.sort(spread(column, 8)))
    assert [len(part) for part in parts] == pytest.approx([1250] * 8, rel=0.05)
    assert pd.concat(parts).index.tolist() == oracle.argsort(values)


def test_the_other_verbs():
    values = [str(n * n % 37) for n in range(200)]
    frame = pd.DataFrame({"key": pd.array(values, STR), "row": range(200)})
    data = spread(frame, 4)
    assert_holds(data.col.top_k(9, "key"), frame.iloc[oracle.argsort(values)[:9]])
    assert_holds(
        data.col.distinct("key", keep="last"), frame.iloc[oracle.distinct([values], "last")]
    )
    assert_holds(data.col.filter(data.row % 3 == 0), frame.iloc[::3])


def test_a_worker_killed_in_mid_sort_loses_and_doubles_no_row(client):
    values = np.random.default_rng(1).integers(0, 50, 60_000).astype(str).tolist()
    result = strcol.sort(spread(pd.DataFrame({"key": values}), 12), "key")
    pids = client.run(os.getpid)

    futures = client.compute(result.to_delayed())
    first = next(as_completed(futures, loop=client.loop))
    # The victim holds one finished partition, and pieces of those to come.
    (victim, *_) = client.who_has([first])[first.key]
    # An older Dask pickles this setting for the new worker, and hangs on finding a client in it.
    with dask.config.set(scheduler="sync"):
        os.kill(pids[victim], signal.SIGKILL)
        # Until the scheduler notices, a fetch would wait on the dead worker's address.
        while victim in client.nthreads():
            time.sleep(0.01)
        client.wait_for_workers(2, timeout=60)

    parts = [future.result(timeout=60) for future in futures]
    assert pd.concat(parts).index.tolist() == oracle.argsort(values)
