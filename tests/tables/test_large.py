"""Columns long enough for sampling, dictionaries, pivots and threads to take part."""

import functools

import numpy as np
import pyarrow as pa
import pytest

import strcol
from strcol._core import sampling, tuning
from strcol._verbs.top_k import pivot_sample
from tests import oracle

ROWS = 20_000
THREADED_ROWS = 2 * tuning.CPU_ROWS_PER_THREAD + 11


def draw(values, rows):
    return oracle.pick(values, np.random.default_rng(0).integers(len(values), size=rows).tolist())


def scattered(rows):
    return [f"{row * 2654435761 % 2**32:x}" for row in range(rows)]


def misleading(rows):
    """Every row that a sample could see holds the least value; the others are distinct."""
    values = scattered(rows)
    for sample in (sampling.sample_rows(rows, -(-rows // 128)), pivot_sample(rows, 120)):
        for row in sample:
            values[row] = ""
    return values


SHAPES = {
    "few values": lambda rows: draw(["pear", "", None, "fig", "Fig", "é", "\0", "fig\0"], rows),
    "hundreds of values": lambda rows: draw(scattered(300), rows),
    "thousands of values": lambda rows: draw([*scattered(5000), *[None] * 500], rows),
    "distinct": scattered,
    "shared prefix": lambda rows: ["https://example/" + value for value in scattered(rows)],
    "ties after a few bytes": lambda rows: draw(
        [head + tail for head in scattered(rows // 8) for tail in ("", "\0", "a", "é")], rows
    ),
    "short, with nulls": lambda rows: draw(
        [v[:4] for v in scattered(rows)] + [None, ""] * 99, rows
    ),
    "mostly null": lambda rows: [v if v[-2:] == "00" else None for v in scattered(rows)],
    "all null": lambda rows: [None] * rows,
    "all empty": lambda rows: [""] * rows,
    "empty at the end": lambda rows: [*scattered(rows - 50), *[""] * 50],
    "sorted": lambda rows: sorted(scattered(rows)),
    "sorted but for the last": lambda rows: [*sorted(scattered(rows - 1)), "0"],
    "misleading sample": misleading,
}


@functools.cache
def case(shape, rows, descending, nulls_last):
    values = SHAPES[shape](rows)
    return pa.array(values, pa.string()), oracle.argsort(values, descending, nulls_last)


def check(column, order, options):
    expected = column.take(order)
    assert strcol.argsort(column, **options) == pa.array(order)
    assert strcol.sort(column, **options) == expected
    assert strcol.is_sorted(expected, **options)
    assert strcol.is_sorted(column, **options) == (order == sorted(order))
    table = pa.table({"key": column, "row": np.arange(len(column))})
    for k in (1, 120, len(column) // 9):
        assert strcol.top_k(table, k, **options)["row"].to_pylist() == order[:k]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("descending", "nulls_last"), [(False, True), (True, False)])
def test_one_key(shape, descending, nulls_last, route):
    column, order = case(shape, ROWS, descending, nulls_last)
    if descending:
        column = pa.chunked_array([column[:7001], column[:0], column[7001:]])
    check(column, order, {"descending": descending, "nulls_last": nulls_last, **route})


@pytest.mark.parametrize(
    "shape", ["few values", "thousands of values", "shared prefix", "short, with nulls"]
)
@pytest.mark.parametrize("descending", [False, True])
def test_on_several_threads(shape, descending, route):
    column, order = case(shape, THREADED_ROWS, descending, descending)
    check(column, order, {"descending": descending, "nulls_last": descending, **route})


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("nulls_last", [False, True])
def test_nulls_beside_the_least_and_greatest_bytes(descending, nulls_last, route):
    extremes = [None, b"", b"\0" * 9, b"\xff" * 9, b"\xff"] * 20
    values = draw([*map(str.encode, scattered(8000)), *extremes], 9000)
    order = oracle.argsort(values, descending, nulls_last)
    column = pa.array([b"skipped", *values], pa.large_binary())[1:]
    check(column, order, {"descending": descending, "nulls_last": nulls_last, **route})


@pytest.mark.parametrize("shape", ["few values", "distinct", "mostly null"])
@pytest.mark.parametrize("keep", ["first", "last"])
def test_distinct(shape, keep, route):
    values = SHAPES[shape](ROWS)
    result = strcol.distinct(pa.array(values), keep=keep, **route)
    assert result.to_pylist() == oracle.pick(values, oracle.distinct([values], keep))


@pytest.mark.parametrize("collation", ["casefold", "natural_casefold"])
def test_values_that_a_collation_ties_keep_their_order(collation, route):
    pool = ["ß1", "SS01", "ss1", "a10", "A9", "b" * 500, None]
    values = draw(pool, ROWS)  # More bytes than are transformed at a time.
    ranks = {value: value and oracle.sort_key(value, collation) for value in pool}
    order = oracle.argsort([ranks[value] for value in values])
    result = strcol.sort(pa.array(values), collation=collation, **route)
    assert result.to_pylist() == oracle.pick(values, order)


@pytest.mark.parametrize("first", ["few values", "hundreds of values"])
@pytest.mark.parametrize("flag", [False, True])
def test_several_keys(first, flag, route):
    numbers = [None if flag and row % 11 == 0 else row * 7 % 5 / 2 for row in range(ROWS)]
    keys = [SHAPES[first](ROWS), numbers, scattered(ROWS // 2) * 2]
    table = pa.table([*keys, np.arange(ROWS)], names=["a", "b", "c", "row"])
    options = {"descending": [flag, not flag, flag], "nulls_last": [not flag, flag, True]}
    order = oracle.argsort_table(keys, **options)
    options |= {"by": ["a", "b", "c"], **route}
    result = strcol.sort(table, **options)
    assert result == table.take(order)
    assert strcol.is_sorted(result, **options)
    assert strcol.top_k(table, 50, **options) == result[:50]
    assert strcol.distinct(table, ["a", "b"], **route) == table.take(oracle.distinct(keys[:2]))


@pytest.mark.parametrize("row", [0, 255, 256, 2303, 2304, 8447, 8448, ROWS - 2])
def test_is_sorted_finds_one_swap_anywhere(row, route):
    order = np.arange(ROWS)
    order[[row, row + 1]] = row + 1, row
    assert not strcol.is_sorted(case("sorted", ROWS, False, True)[0].take(order), **route)


def test_is_sorted_stops_early_beside_any_payload():
    """Only a look at every row would find the offsets that decrease."""
    offsets = np.arange(ROWS + 1, dtype=np.int32)
    offsets[-2] = 0
    key = pa.Array.from_buffers(
        pa.string(), ROWS, [None, *map(pa.py_buffer, (offsets, b"ba" * ROWS))]
    )
    payloads = pa.array([[1]] * ROWS), pa.array(["x"] * ROWS).dictionary_encode()
    table = pa.table([key, *(pa.chunked_array([it[:9], it[9:]]) for it in payloads)], list("abc"))
    assert not strcol.is_sorted(table, "a", collation="natural")
    with pytest.raises(ValueError, match="malformed"):
        strcol.sort(table, "a", collation="natural")
