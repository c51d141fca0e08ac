"""A real cluster, and collections whose partitions the tests control."""

import contextlib
import itertools
import logging

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

# What pandas 3 calls "str" and infers for text. pandas 2 infers object.
STR = pd.StringDtype("pyarrow", na_value=np.nan)


@contextlib.contextmanager
def two_workers(folder, **options):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=folder,
            silence_logs=logging.CRITICAL,
            **options,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def cut(data, at):
    """A collection of `data` cut at these rows, with its index left in any order."""
    edges = itertools.pairwise([0, *at, len(data)])
    return collect([data.iloc[start:stop] for start, stop in edges])


def spread(data, count):
    return cut(data, [len(data) * n // count for n in range(1, count)])


def collect(parts):
    delayed = [dask.delayed(part, traverse=False) for part in parts]
    return dd.from_delayed(delayed, meta=parts[0].iloc[:0], verify_meta=False)


def partitions(collection):
    """The partitions themselves: `compute` would let the optimizer join them first."""
    return dask.compute(*collection.to_delayed())


def assert_holds(collection, expected):
    parts = partitions(collection)
    assert len(parts) == collection.npartitions
    check = pd.testing.assert_series_equal if expected.ndim == 1 else pd.testing.assert_frame_equal
    start = 0
    for part in parts:
        check(part, expected.iloc[start : start + len(part)], check_index_type="equiv")
        start += len(part)
    assert start == len(expected)
