"""Ranks, ids, look-ups and groups on cuDF frames, beside the same calls on pandas."""

import pytest

pytest.importorskip("cudf")

import cudf
import numpy as np
import pandas as pd

import strcol

pytestmark = [pytest.mark.gpu, pytest.mark.parametrize("engine", ["auto", "cudf", "arrow"])]

FLAT = pd.DataFrame(
    {
        "city": ["b", "a", None, "a", "B", None],
        "day": [1, 2, 1, 0, 2, 2],
        "job": ["y", None, "x", "y", "x", None],
        "kind": pd.Categorical(["q", "p", "q", None, "p", "q"]),
        "pay": [2.5, np.nan, -1.0, 2.5, 0.0, np.nan],
        "n": range(6),
    }
)
HOST = FLAT.set_index(["city", "day"])
KEYS = ["job", "kind", "pay", "city", ["job", "pay"], ["day", "job"]]


def listed(series):
    assert isinstance(series, cudf.Series)
    return series.to_arrow().to_pylist()


@pytest.mark.parametrize("by", KEYS, ids=str)
def test_each_answer(by, engine):
    frame = cudf.from_pandas(FLAT, nan_as_null=False).set_index(["city", "day"])
    ranks = frame.col.rank(by, collation="casefold", engine=engine)
    assert listed(ranks) == HOST.col.rank(by, collation="casefold").tolist()
    assert ranks.index.names == frame.index.names
    for sort in (False, True):
        codes, uniques = frame.col.factorize(by, sort=sort, engine=engine)
        expected = HOST.col.factorize(by, sort=sort)
        assert listed(codes) == expected[0].tolist()
        assert (list(uniques.columns), len(uniques)) == (list(expected[1]), len(expected[1]))
    for verb, arguments in (
        ("top_k", {"k": 1, "by": "pay", "per": by}),
        ("distinct", {"by": by, "keep": "none"}),
    ):
        result = getattr(frame.col, verb)(**arguments, engine=engine)
        assert listed(result["n"]) == getattr(HOST.col, verb)(**arguments).n.tolist()
    found = frame.col.tsort(by).col.searchsorted(frame, by, engine=engine)
    assert listed(found) == (HOST.col.rank(by) - 1).tolist()


def test_a_series_and_its_range_index(engine):
    series = cudf.Series(["b", None, "a", "b"], cudf.RangeIndex(4, name="row"), name="job")
    codes, uniques = strcol.factorize(series, engine=engine)
    assert (listed(codes), listed(uniques), uniques.name) == ([0, -1, 1, 0], ["b", "a"], "job")
    assert listed(strcol.sort(series, "row", descending=True, engine=engine)) == [
        "b",
        "a",
        None,
        "b",
    ]
    assert strcol.searchsorted(series.tsort(), "b", side="right", engine=engine) == 3
