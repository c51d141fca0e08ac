"""cuDF data on a device: every verb on every engine, side streams and spilling."""

from decimal import Decimal

import pytest

pytest.importorskip("cudf")

import cudf
import numpy as np
import pandas as pd
import pyarrow as pa
import pylibcudf as plc
import rmm
import torch
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._interop.cudf import layout
from tests import oracle, strings

pytestmark = pytest.mark.gpu

ENGINES = pytest.mark.parametrize("engine", ["auto", "native", "cudf", "arrow"])
VALUES = ["pear", None, "", "é", "a\0", "pear", None, "a\0b", "zz", "a"]
ORDER = oracle.argsort(VALUES)

TEXTS = st.none() | st.builds(str.__add__, st.sampled_from(["", "p" * 54]), st.text("aB1\0é"))
FLOATS = st.sampled_from([None, np.nan, -np.inf, -0.0, 0.0, 1.5])
FLAGS = st.sampled_from([None, False, True])


def listed(data):
    return data.to_arrow().to_pylist()


def series_of(values, kind):
    return cudf.Series(pa.array(values, kind), nan_as_null=False)


@ENGINES
@given(
    rows=st.lists(st.tuples(TEXTS, FLOATS), max_size=80),
    descending=st.tuples(st.booleans(), st.booleans()),
    nulls_last=st.tuples(st.booleans(), st.booleans()),
    collation=st.sampled_from(["bytes", "bytes", "casefold", "natural_casefold"]),
    skipped=st.integers(0, 9),
    k=st.integers(0, 8),
)
def test_ordering_verbs(engine, rows, descending, nulls_last, collation, skipped, k):
    texts, floats = [row[0] for row in rows], [row[1] for row in rows]
    frame = cudf.DataFrame({"t": series_of(texts, "string"), "x": series_of(floats, "float64")})
    frame = frame.iloc[skipped:].reset_index(drop=True)
    values, by = [texts[skipped:], floats[skipped:]], ["t", "x"]
    order = list(oracle.argsort_table(values, descending, nulls_last, [collation] * 2))
    options = {
        "descending": descending,
        "nulls_last": nulls_last,
        "collation": collation,
        "engine": engine,
    }

    result = strcol.sort(frame, by, **options)
    assert listed(result.index) == order
    assert listed(result["t"]) == oracle.pick(values[0], order)
    assert listed(strcol.argsort(frame, by, **options)) == order
    assert listed(strcol.top_k(frame, k, by, **options).index) == order[:k]
    assert strcol.is_sorted(result, by, **options)
    assert strcol.is_sorted(frame, by, **options) == (order == sorted(order))
    for keep in ("first", "last"):
        kept = strcol.distinct(frame, by, keep=keep, engine=engine)
        assert listed(kept.index) == oracle.distinct(values, keep)


@ENGINES
@given(rows=st.lists(st.tuples(TEXTS, FLAGS, FLAGS), max_size=40))
def test_selection_verbs(engine, rows):
    texts, first, second = ([row[field] for row in rows] for field in range(3))
    series = series_of(texts, "string")
    masks = series_of(first, "bool"), series_of(second, "bool")
    runs = [[], [], []]
    for text, in_first, in_second in rows:
        runs[0 if in_first else 1 if in_second else 2].append(text)

    assert listed(strcol.filter(series, masks[0], engine=engine)) == runs[0]
    assert [listed(run) for run in strcol.partition(series, *masks, engine=engine)] == runs
    backwards = series_of([-1 - row for row in range(len(rows))], "int32")
    for indices in (backwards, backwards.values, listed(backwards)):
        assert listed(strcol.take(series, indices, engine=engine)) == texts[::-1]


def mixed_frame():
    frame = cudf.DataFrame(
        {
            "job": ["c", None, "a", "c"],
            "kind": cudf.Series(pd.Categorical(["x", "z", None, "y"], ["z", "x", "y"])),
            "level": cudf.Series(pd.Categorical(["hi", "lo", None, "hi"], ["lo", "hi"], True)),
            "when": pd.to_datetime([3, 1, None, 2], unit="D", utc=True).tz_convert("Europe/Paris"),
            "amount": cudf.Series(pa.array([Decimal(10**30), None, Decimal(-3), Decimal(1)])),
            "big": np.array([2**63, 1, 2**64 - 1, 0], np.uint64),
            "tags": [["p"], ["q", "r"], None, []],
            "point": [{"x": 1}, {"x": 2}, {"x": 3}, {"x": 4}],
        }
    )
    frame.index = cudf.RangeIndex(10, 2, -2, name="id")
    return frame


@ENGINES
@pytest.mark.parametrize(
    ("key", "order"),
    [
        ("job", [2, 0, 3, 1]),
        ("kind", [0, 3, 1, 2]),
        ("level", [1, 0, 3, 2]),
        ("when", [1, 3, 0, 2]),
        ("amount", [2, 3, 0, 1]),
        ("big", [3, 1, 0, 2]),
    ],
)
def test_every_dtype_and_the_index_are_kept(engine, key, order):
    frame = mixed_frame()
    result = frame.col.tsort(key, engine=engine)
    # cuDF's assert_frame_equal finds no two decimal columns equal.
    assert list(result.dtypes.items()) == list(frame.dtypes.items())
    for name in frame.columns:
        assert listed(result[name]) == oracle.pick(listed(frame[name]), order)
    assert (result.index.name, listed(result.index)) == ("id", oracle.pick([10, 8, 6, 4], order))


def test_cudf_serves_a_torch_without_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    series = cudf.Series(VALUES)
    assert strcol.explain(series).engine == "cudf"
    assert listed(series.tsort().index) == ORDER
    assert listed(strcol.filter(series, series == "pear").index) == [0, 5]
    assert listed(strcol.take(series, cudf.Series([-1, 0]))) == ["a", "pear"]


def test_host_bytes_of_any_value_sort_on_the_cudf_engine():
    values = [b"\xff", None, b"\x80\0", b"", b"\x80", b"a"]
    chunked = pa.chunked_array([values[:2], values[2:]], pa.binary())
    assert strcol.argsort(chunked, engine="cudf").to_pylist() == oracle.argsort(values)


@pytest.mark.parametrize("order", strings.ORDERS, ids=str)
def test_top_k_on_the_cudf_engine_sorts_only_what_precedes_a_pivot(monkeypatch, order):
    values = [None if row % 7 == 0 else f"{row * 7919 % 500:03}" for row in range(20_000)]
    series, sort, sorted_rows = cudf.Series(values), plc.sorting.stable_sorted_order, []

    def counting(table, *orders):
        sorted_rows.append(table.num_rows())
        return sort(table, *orders)

    monkeypatch.setattr(plc.sorting, "stable_sorted_order", counting)
    result = strcol.top_k(series, 50, **order._asdict(), engine="cudf")
    assert listed(result.index) == oracle.argsort(values, *order)[:50]
    sample, candidates = sorted_rows
    assert 50 <= min(sample, candidates) <= max(sample, candidates) < len(values) // 4


def test_device_buffers_are_shared_both_ways():
    def pointers(series):
        column, _ = series.to_pylibcudf()
        return column.child(0).data().ptr, column.data().ptr, column.null_mask().ptr

    series = cudf.Series(VALUES)
    column = strcol.StringColumn.from_cudf(series)
    shared = tuple(part.data_ptr() for part in (column.offsets, column.data, column.mask))
    assert shared == pointers(series) == pointers(column.to_cudf())
    series[0] = None
    assert column.to_arrow().to_pylist() == VALUES


def stall():
    """Occupy the current stream for some milliseconds, so that a missing wait shows."""
    torch.cuda._sleep(50_000_000)


@pytest.mark.needs_device("that streams wait for each other")
def test_a_side_stream_waits_for_what_cudf_is_writing():
    series = cudf.Series(np.zeros(1000, np.int64))
    written = torch.as_tensor(series.to_pylibcudf()[0].data(), device="cuda").view(torch.int64)
    countdown = torch.arange(1000, 0, -1, device="cuda")
    stall()
    written.copy_(countdown)  # Still queued on cuDF's stream when the sort starts.
    with torch.cuda.stream(torch.cuda.Stream()):
        positions = strcol.argsort(series)
    assert listed(positions) == list(range(999, -1, -1))


@pytest.mark.needs_device("that streams wait for each other")
def test_cudf_waits_for_what_a_side_stream_is_writing():
    with torch.cuda.stream(torch.cuda.Stream()):
        values = torch.zeros(1000, dtype=torch.int64, device="cuda")
        stall()
        series = cudf.Series.from_pylibcudf(layout.from_values(values.fill_(7)))
    assert listed(series) == [7] * 1000


@pytest.mark.needs_device("that streams wait for each other")
def test_memory_is_not_reused_while_a_side_stream_reads_it():
    previous, side = rmm.mr.get_current_device_resource(), torch.cuda.Stream()
    rmm.mr.set_current_device_resource(rmm.mr.PoolMemoryResource(previous, 2**24))
    try:
        with torch.cuda.stream(side):
            column = strcol.StringColumn.from_cudf(cudf.Series(["old"] * 1000))
            stall()
            copied = column.data.clone()
        del column
        assert len(cudf.Series(["new"] * 1000)) == 1000
        side.synchronize()
        assert copied.cpu().numpy().tobytes() == b"old" * 1000
    finally:
        rmm.mr.set_current_device_resource(previous)


@ENGINES
def test_spilled_columns_are_fetched_and_stay_spillable(engine, spill_manager):
    frame = cudf.DataFrame({"k": VALUES, "n": range(10)})
    inputs = spill_manager.buffers()
    spill_manager.spill_to_device_limit(0)
    assert {buffer.is_spilled for buffer in inputs} == {True}
    result = frame.col.tsort(engine=engine)
    assert {buffer.spillable for buffer in inputs} == {True}
    spill_manager.spill_to_device_limit(0)
    assert listed(result["n"]) == ORDER
    assert listed(result["k"]) == oracle.pick(VALUES, ORDER)
