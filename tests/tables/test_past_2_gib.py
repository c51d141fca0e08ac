"""Columns and results too large for 32-bit offsets come back in chunks of the same type."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import strcol
from tests import oracle

MIB = 1 << 20
HEADS = [f"{row * 27 % 64:02}" for row in range(64)]


@pytest.fixture(scope="module")
def column():
    """2,112 strings of 1 MiB, in 64 MiB of memory."""
    return pa.chunked_array([pa.array([head.ljust(MIB, "x") for head in HEADS])] * 33)


def heads(strings):
    assert strings.type == pa.string()
    assert pc.unique(pc.binary_length(strings)).to_pylist() == [MIB]
    return [bytes(value.as_buffer()[:2]).decode() for value in strings]


def test_take_one_row(column, route):
    assert heads(strcol.take(column, [0], **route)) == HEADS[:1]


def test_take_from_many_chunks(column, route):
    nulls = pa.chunked_array([*column.chunks, pa.array([None, "short"])])
    result = strcol.take(nulls, [-1, 65, -2], **route)
    assert result.to_pylist() == ["short", HEADS[1].ljust(MIB, "x"), None]


def test_sort_by_a_short_key(column, route):
    table = pa.table({"key": HEADS * 33, "text": column})
    assert heads(strcol.sort(table, "key", **route)["text"]) == sorted(HEADS * 33)


def test_as_a_key(column, route):
    assert strcol.argsort(column, **route).to_pylist() == oracle.argsort(HEADS * 33)


def test_a_result_outgrows_its_array(column, route):
    result = strcol.take(column.chunk(0), [1] * 2100, **route)
    assert isinstance(result, pa.ChunkedArray)
    assert heads(result) == [HEADS[1]] * 2100


def test_within_a_list(column):
    chunk = pa.ListArray.from_arrays(list(range(65)), column.chunk(0))
    lists = pa.chunked_array([chunk] * 33)
    assert heads(pc.list_flatten(strcol.take(lists, [-1, 1]))) == [HEADS[-1], HEADS[1]]
