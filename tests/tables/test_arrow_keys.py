"""Every Arrow layout as a key."""

import itertools

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import strcol
from strcol._core import tuning
from strcol._core.options import COLLATIONS
from tests import oracle
from tests.tables.layouts import OTHER_KEYS, STRING_LAYOUTS, WORDS, cuts

ORDERS = list(itertools.product([False, True], repeat=2))


def spelled(values):
    """NaN differs from itself and -0.0 equals 0.0, but their spellings compare exactly."""
    return list(map(repr, values))


def check_every_verb(column, route):
    values = column.to_pylist()

    def check(result, rows):
        result.validate(full=True)
        assert (type(result), result.type) == (type(column), column.type)
        assert spelled(result.to_pylist()) == spelled(oracle.pick(values, rows))

    for descending, nulls_last in ORDERS:
        options = {"descending": descending, "nulls_last": nulls_last, **route}
        order = oracle.argsort(values, descending, nulls_last)
        assert strcol.argsort(column, **options).equals(pa.array(order, pa.int64()))
        result = strcol.sort(column, **options)
        check(result, order)
        check(strcol.top_k(column, 3, **options), order[:3])
        assert strcol.is_sorted(result, **options) is True
        assert strcol.is_sorted(column, **options) is (order == sorted(order))
    for keep in ("first", "last"):
        check(strcol.distinct(column, keep=keep, **route), oracle.distinct([values], keep))


@pytest.mark.parametrize("layout", STRING_LAYOUTS)
def test_string_layouts(layout, route):
    for column in cuts(STRING_LAYOUTS[layout], WORDS).values():
        check_every_verb(column, route)


@pytest.mark.parametrize("kind", [pa.decimal128(38), pa.decimal256(76)])
@pytest.mark.parametrize("edge", [2**63 - 1, 2**63, -(2**63), -(2**63) - 1, 2**64 + 1])
def test_decimals_on_either_side_of_one_word(kind, edge, route):
    check_every_verb(pa.array([7, 1, None, edge, -1, 1], kind)[1:], route)


def test_decimals_that_differ_only_in_their_high_words(route):
    check_every_verb(pa.array([2**192, 0, 2**128, -(2**128)], pa.decimal256(76)), route)


@pytest.mark.parametrize("column", OTHER_KEYS, ids=lambda column: str(column.type))
def test_other_types_order_by_value(column, route):
    check_every_verb(column[1:], route)
    check_every_verb(pa.chunked_array([column[:4], column[4:]]), route)
    check_every_verb(pa.chunked_array([], column.type), route)


def test_every_byte_value(route):
    values = [bytes([high, low]) for high in (255, 0, 128, 127) for low in range(255, -1, -5)]
    check_every_verb(pa.array([*values, b"", b"\0", b"\xff"]), route)


def test_trailing_nuls_count(route):
    column = pa.array(["a\0c", "a", "a\0b", "a\0"])
    assert strcol.argsort(column, **route).to_pylist() == [1, 3, 2, 0]


def test_a_slice_keeps_its_offset(route):
    column = pa.array(["z", None, "y", "d", None, "b", "c"]).slice(3, 4)
    assert strcol.sort(column, **route).to_pylist() == ["b", "c", "d", None]


@pytest.mark.parametrize("collation", COLLATIONS)
def test_offsets_that_do_not_start_at_zero(collation, route):
    parts = [None, pa.py_buffer(np.array([4, 7, 9, 9, 11])), pa.py_buffer(b"skipB10b9a0")]
    column = pa.Array.from_buffers(pa.large_string(), 4, parts)
    values = ["B10", "b9", "", "a0"]
    expected = oracle.pick(values, oracle.argsort(values, collation=collation))
    assert strcol.sort(column, collation=collation, **route).to_pylist() == expected


def with_bytes_under_nulls(repeats):
    full = pa.array(["b", "z" * 80, "a", "\0", "b"] * repeats)
    validity = pa.array([True, False, True, False, True] * repeats).buffers()[1]
    return pa.Array.from_buffers(pa.string(), len(full), [validity, *full.buffers()[1:]])


def test_bytes_under_nulls_never_count(route):
    check_every_verb(with_bytes_under_nulls(2), route)
    assert strcol.explain(with_bytes_under_nulls(2), **route).max_bytes == 1


@pytest.mark.parametrize("repeats", [1, 2000])
def test_results_hold_only_the_bytes_of_valid_rows(repeats, route):
    column = with_bytes_under_nulls(repeats)
    every = np.ones(len(column), bool)
    table = pa.table({"key": column, "payload": column})
    results = [
        strcol.sort(column, **route),
        strcol.top_k(column, 4, nulls_last=False, **route),
        strcol.take(column, range(len(column)), **route),
        strcol.filter(column, every, **route),
        *strcol.partition(column, np.arange(len(column)) < 2, every, **route),
        strcol.distinct(column, **route),
        strcol.distinct(column, keep="last", **route),
        *strcol.sort(table, "key", **route)["payload"].chunks,
        *strcol.filter(table, every, **route)["payload"].chunks,
    ]
    for result in results:
        _, offsets, data = result.buffers()
        lengths = np.diff(np.frombuffer(offsets, np.int32, len(result) + 1))
        assert lengths.tolist() == [len(value or "") for value in result.to_pylist()]
        assert len(result) == 0 or data.size == lengths.sum()


def test_a_few_views_do_not_hold_the_whole_source():
    column = pa.array([f"{row:0100}" for row in range(1000)], pa.string_view())
    assert strcol.top_k(column, 2).get_total_buffer_size() < 1000


def ordered(codes, values):
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), values, ordered=True)


class TestDictionaries:
    def test_chunks_encoded_apart(self, route):
        chunks = [pa.array(c).dictionary_encode() for c in (["pear", "fig"], ["kiwi", None, "fig"])]
        result = strcol.sort(pa.chunked_array(chunks), **route)
        assert result.to_pylist() == ["fig", "fig", "kiwi", "pear", None]
        assert result.type == chunks[0].type

    @pytest.mark.parametrize("layout", ["string", "string_view", "extension"])
    def test_declared_order(self, layout, route):
        column = ordered([2, 0, None, 1], STRING_LAYOUTS[layout](["low", "mid", "high"]))
        assert strcol.sort(column, **route).to_pylist() == ["low", "mid", "high", None]
        falling = strcol.sort(column, descending=True, **route)
        assert falling.to_pylist() == ["high", "mid", "low", None]
        assert falling.dictionary == column.dictionary

    @pytest.mark.parametrize("layout", ["string", "string_view", "extension"])
    def test_chunks_declare_one_order_between_them(self, layout, route):
        make = STRING_LAYOUTS[layout]
        column = pa.chunked_array(
            [ordered([1, 0], make(["mid", "high"])), ordered([1, 0], make(["low", "mid"]))]
        )
        result = strcol.sort(column, **route)
        assert result.to_pylist() == ["low", "mid", "mid", "high"]
        assert strcol.is_sorted(result, **route)
        first = strcol.top_k(column, 1, **route).chunk(0)
        assert first.dictionary.to_pylist() == ["low", "mid", "high"]

    def test_the_place_of_a_null_is_no_conflict(self, route):
        chunks = ordered([2, 1], ["low", None, "high"]), ordered([2, 0], ["low", "high", None])
        assert strcol.argsort(pa.chunked_array(chunks), **route).to_pylist() == [3, 0, 1, 2]

    def test_a_late_chunk_settles_whether_the_first_rows_are_sorted(self, route):
        early = ordered([0] * 20, ["high"]), ordered([0] * 999, ["low"])
        column = pa.chunked_array([*early, ordered([0], ["low", "high"])])
        frame = pd.DataFrame({"k": pd.arrays.ArrowExtensionArray(column), "n": 1})
        for data in (pa.table({"k": column}), frame, frame.set_index("k")):
            assert strcol.is_sorted(data, "k", descending=True, **route)

    def test_conflicting_orders_are_refused(self, route):
        column = pa.chunked_array([ordered([0], ["a", "b"]), ordered([0], ["b", "a"])])
        with pytest.raises(ValueError, match="conflicting orders"):
            strcol.sort(column, **route)

    @pytest.mark.parametrize("listed", [["b", "a", "b"], [7, 5, 7], [0.0, -1.0, -0.0]])
    def test_a_value_listed_twice_ties_with_itself(self, listed, route):
        assert strcol.argsort(ordered([2, 1, 0], listed), **route).to_pylist() == [0, 2, 1]

    def test_a_declared_nan_is_a_null(self, route):
        column = ordered([0, 2, 1], [float("nan"), 2.0, 1.0])
        assert strcol.argsort(column, **route).to_pylist() == [2, 1, 0]

    def test_more_values_than_one_chunk_can_code(self, route):
        kind = pa.dictionary(pa.int8(), pa.string())
        parts = [[f"{row:03}" for row in range(start, 300, 3)] for start in range(3)]
        result = strcol.sort(pa.chunked_array(parts, kind), **route)
        assert result.to_pylist() == [f"{row:03}" for row in range(300)]
        assert result.type == kind


@pytest.mark.parametrize("collation", ["bytes", "casefold"])
@pytest.mark.parametrize("descending", [False, True])
def test_many_categories_with_nulls_and_repeats(collation, descending, route):
    listed = [None if n % 97 == 0 else f"{'aA'[n % 2]}{n * n % 6007}" for n in range(9000)]
    codes = [None if n % 89 == 0 else n * 7 % len(listed) for n in range(12_000)]
    column = pa.DictionaryArray.from_arrays(codes, listed)
    order = strcol.argsort(column, descending=descending, collation=collation, **route)
    expected = oracle.argsort_table([column.to_pylist()], [descending], [True], [collation])
    assert order.to_pylist() == expected


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("zero", [0.0, -0.0])
@pytest.mark.parametrize("descending", [False, True])
def test_floats_are_read_where_they_lie_and_left_as_they_are(dtype, zero, descending, route):
    numbers = np.tile(np.array([0.0, zero, -1.5, np.inf, np.nan, 2, 0.0], dtype), 3000)
    numbers.view(f"i{numbers.itemsize}")[3::14] += 1  # a NaN that signals
    stored = bytearray(b"x" + numbers.tobytes())  # No float is aligned.
    parts = [None, pa.py_buffer(stored)[1:]]
    column = pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), parts)
    wanted = oracle.argsort(numbers.tolist(), descending)
    options = {"descending": descending, **route}
    assert strcol.argsort(column, **options).to_pylist() == wanted
    table = pa.table({"key": column, "row": np.arange(len(column))})
    assert strcol.top_k(table, 5, "key", **options)["row"].to_pylist() == wanted[:5]
    assert strcol.distinct(table, "key", **route)["row"].to_pylist() == [0, 2, 3, 5, 10]
    assert stored[1:] == numbers.tobytes()


@pytest.mark.parametrize("width", [0, 1, 3])
@pytest.mark.parametrize("cuts", [[], [0, 0], [1, 7], [2, 3, 3, 6]])
def test_slices_of_bytes_of_a_fixed_size(width, cuts):
    values = [None if it == "-" else it.encode() * width for it in "zc-bca-"]
    array = pa.array(values, pa.binary(width))
    column = pa.chunked_array([array[a:b] for a, b in itertools.pairwise(cuts)], array.type)
    held = list(enumerate(column.to_pylist()))
    expected = sorted(held, key=lambda pair: (pair[1] is None, pair[1] or b""))
    assert strcol.argsort(column).to_pylist() == [row for row, _ in expected]


def test_a_decimal_too_wide_for_a_word_may_come_late(monkeypatch):
    monkeypatch.setattr(tuning, "CPU_BLOCK_ROWS", 2)
    values = [3, -1, 2, 0, 5, 2**64 + 1]
    assert strcol.sort(pa.array(values, pa.decimal128(30))).to_pylist() == sorted(values)
