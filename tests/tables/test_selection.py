"""take, filter and partition accept their selectors from any library."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch

import strcol

COLUMN = pa.array(["a", None, "c", "d"])

INDICES = {
    "list": [3, -3, 3],
    "tuple": (3, 1, -1),
    "numpy scalars": [np.int8(3), np.int64(1), np.int32(-1)],
    "int8": np.array([3, -3, -1], np.int8),
    "uint64": np.array([3, 1, 3], np.uint64),
    "big-endian": np.array([3, 1, 3], ">i8"),
    "strided": np.array([3, 9, 1, 9, 3])[::2],
    "objects": np.array([3, 1, 3], object),
    "arrow slice": pa.array([None, 3, 1, -1], pa.int16())[1:],
    "arrow chunks": pa.chunked_array([[3], [], [1, 3]]),
    "series": pd.Series([3, 1, 3], index=[7, 8, 9], dtype="Int32"),
    "index": pd.Index([3, 1, 3]),
    "tensor": torch.tensor([3, 1, -1], dtype=torch.int32),
}
MASKS = {
    "list": [False, True, False, True],
    "list with a null": [None, True, False, True],
    "strided": np.array([0, 1, 1, 1, 0, 1, 1, 1], bool)[::2],
    "masked": np.ma.array([True] * 4, mask=[1, 0, 1, 0]),
    "arrow slice": pa.array([True, None, True, False, True])[1:],
    "arrow chunks": pa.chunked_array([[False], [True, None, True]]),
    "series": pd.Series([None, True, False, True], dtype="boolean"),
    "objects": pd.Series([np.nan, True, False, True]),
    "tensor": torch.tensor([False, True, False, True]),
}


@pytest.mark.parametrize("kind", INDICES)
def test_take(kind, route):
    assert strcol.take(COLUMN, INDICES[kind], **route).to_pylist() == ["d", None, "d"]


@pytest.mark.parametrize("kind", [pa.decimal32(9), pa.decimal64(9)])
def test_filter_narrow_decimals(kind, route):
    column = pa.array(range(100), kind)
    assert strcol.filter(column, np.arange(100) > 0, **route).equals(column[1:])


def test_take_a_range(route):
    assert strcol.take(COLUMN, range(-1, -5, -2), **route).to_pylist() == ["d", None]


def test_narrow_negative_indices_reach_the_end_of_a_long_column(route):
    column = pa.array(map(str, range(1000)))
    assert strcol.take(column, np.array([-1], np.int8), **route).to_pylist() == ["999"]


@pytest.mark.parametrize(
    "indices",
    [[], (), range(0), np.array([]), pa.array([])],
    ids=lambda empty: type(empty).__name__,
)
def test_take_nothing(indices, route):
    assert strcol.take(COLUMN, indices, **route) == pa.array([], pa.string())


def test_the_indices_are_not_written_to(route):
    indices = np.array([-1, 0])
    strcol.take(COLUMN, indices, **route)
    assert indices.tolist() == [-1, 0]


@pytest.mark.parametrize("kind", MASKS)
def test_masks(kind, route):
    assert strcol.filter(COLUMN, MASKS[kind], **route).to_pylist() == [None, "d"]
    runs = strcol.partition(COLUMN, MASKS[kind], [True, True, None, False], **route)
    assert [run.to_pylist() for run in runs] == [[None, "d"], ["a"], ["c"]]


def test_a_mask_of_nothing_but_nulls(route):
    assert strcol.filter(COLUMN, [None] * 4, **route) == pa.array([], pa.string())


def test_top_k_is_stable_and_counts_nulls(route):
    table = pa.table({"key": ["b", "a"] * 20, "row": range(40)})
    assert strcol.top_k(table, 5, **route)["row"].to_pylist() == [1, 3, 5, 7, 9]
    series = pd.Series(["b", None, "a"])
    for k in (3, np.int8(4), 10**30):
        assert strcol.top_k(series, k, **route).index.tolist() == [2, 0, 1]


@pytest.mark.parametrize("kept", [[], [0], [3], [0, 3]])
@pytest.mark.parametrize("chunks", [[["b", "a", "z", "y"]], [["b", "a"], [], ["z", "y"]]])
def test_a_filter_keeps_the_categories_of_chunks_that_it_empties(chunks, kept, route):
    column = pa.chunked_array(pa.array(it, pa.string()).dictionary_encode() for it in chunks)
    result = strcol.filter(column, [row in kept for row in range(4)], **route)
    assert result.to_pylist() == ["bazy"[row] for row in kept]
    assert list(result.to_pandas().cat.categories) == list("bazy")


@pytest.mark.parametrize("flags", [[None, True, False, True], [None, True, None, True]])
def test_a_mask_cut_from_one_with_nulls(flags, route):
    mask = pa.array(flags)
    mask = pa.Array.from_buffers(mask.type, 3, mask.buffers(), offset=1)
    column = pa.chunked_array([["a"], ["b", "c"]])
    assert strcol.filter(column, mask, **route).to_pylist() == ["a", "c"]
