"""The checks of test_proxy.py. Import this only once cudf.pandas is installed."""

import cudf
import pandas as pd
import pytest
from cudf.pandas import is_proxy_object

import strcol
from tests import oracle

JOBS = ["b", None, "a", "b", ""]
ORDER = oracle.argsort(JOBS)


def _frame():
    columns = {"job": JOBS, "n": range(5), "kind": pd.Categorical(list("zyxzy"))}
    return pd.DataFrame(columns, index=list("vwxyz"))


def accessor():
    frame = _frame()
    result = frame.col.tsort("job")
    assert is_proxy_object(result)
    pd.testing.assert_frame_equal(result, frame.take(ORDER))
    pd.testing.assert_series_equal(frame.job.tsort(), frame.job.take(ORDER))
    assert frame.col.tsort(["kind", "job"], ignore_index=True).n.tolist() == [2, 4, 1, 0, 3]
    positions = frame.col.argsort("job")
    assert is_proxy_object(positions)
    assert positions.tolist() == ORDER


def selection():
    frame = _frame()
    assert frame.col.filter(frame.n > 2).n.tolist() == [3, 4]
    assert frame.col.filter((frame.n > 2).to_numpy()).n.tolist() == [3, 4]
    assert frame.col.take(frame.col.argsort("job")).n.tolist() == ORDER
    assert frame.col.distinct("job").n.tolist() == [0, 1, 2, 4]
    with pytest.raises(KeyError, match="no column 'pay'"):
        frame.col.tsort("pay")


def answers():
    frame = _frame()
    assert frame.assign(rank=frame.col.rank("job"))["rank"].tolist() == [3, 5, 2, 3, 1]
    codes, uniques = frame.col.factorize("job")
    assert is_proxy_object(uniques)
    assert (codes.tolist(), uniques.job.tolist()) == ([0, -1, 1, 0, 2], ["b", "a", ""])
    assert frame.col.top_k(1, frame.columns[1:2], per="kind").n.tolist() == [0, 1, 2]
    assert frame.col.tsort("job").col.searchsorted(frame.job, "job").tolist() == [2, 4, 1, 2, 0]


def column_called_col():
    frame = pd.DataFrame({"col": JOBS})
    assert frame.col.tsort().index.tolist() == ORDER
    frame.col = list("edcba")
    assert frame["col"].tolist() == list("edcba")


def bytes_stay_in_pandas():
    series = pd.Series([b"\xff", b"a"], name="blob")
    assert strcol.explain(series).engine == "arrow"
    assert series.tsort().tolist() == [b"a", b"\xff"]
    with pytest.raises(TypeError, match="column 'mixed' cannot be a key"):
        pd.Series(["a", 1], name="mixed").tsort()


def reaches_the_gpu():
    assert strcol.explain(_frame(), "job").engine == "native"
    assert isinstance(_frame().col.tsort("job")._fsproxy_wrapped, cudf.DataFrame)
