"""Equal rows, groups and look-ups on the CPU, at the sizes where the shortcuts begin."""

import bisect

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import from_dtype

import strcol
from tests import oracle, strings
from tests.cpu.conftest import tuned

DICTIONARY = {"FEW_VALUES_SHARE": 1}
HASHES = {"FEW_VALUES_SHARE": 0, "CPU_FEW_VALUES": 0}


def near_misses(longest):
    """Of each length, zeros, and each string that differs from those in one byte."""
    zeros = [bytes(size) for size in range(longest + 1)]
    return zeros + [it[:at] + b"\x80" + it[at + 1 :] for it in zeros for at in range(len(it))]


@pytest.mark.parametrize("limits", [DICTIONARY, HASHES], ids=["dictionary", "hashes"])
@pytest.mark.parametrize("longest", [8, 16, 25, 64, 140])
def test_one_byte_or_the_length_tells_values_apart(engine, limits, longest):
    values = [None, *near_misses(longest)]
    # Sorted by length at first, so that equal values meet in blocks of different widths.
    values = sorted(values, key=lambda it: len(it or b"")) + values * (8 + 5000 // len(values))
    with tuned(**limits, CPU_ROWS_PER_THREAD=1000, CPU_BLOCK_ROWS=500):
        codes, uniques = strcol.factorize(strings.build(values, skip=3), engine=engine)
    numbers = {value: code for code, value in enumerate(dict.fromkeys(values), start=-1)}
    assert codes.to_pylist() == [numbers[value] for value in values]
    assert uniques.to_pylist() == list(numbers)[1:]


@pytest.mark.parametrize("k", [1, 3])
@pytest.mark.parametrize("times", ["shuffled", "rising", "tied"])
def test_large_groups_are_screened_by_a_sample_that_misses_small_ones(engine, k, times):
    generator, rows = np.random.default_rng(0), 150_000
    ids = generator.choice(["a", "b", "c"], rows)
    ids[generator.choice(rows, 8, replace=False)] = list("wxxyyyyz")
    time = {"shuffled": generator.permutation(rows), "rising": np.arange(rows), "tied": ids == "a"}
    frame = pd.DataFrame({"id": ids, "time": time[times].astype("M8[s]")})
    frame.loc[::7, "time"] = pd.NaT
    wanted = frame.sort_values("time", ascending=False, kind="stable").groupby("id").head(k)
    found = strcol.top_k(frame, k, "time", per="id", descending=True, engine=engine)
    pd.testing.assert_frame_equal(found, wanted)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("nulls_last", [False, True])
def test_the_top_of_each_group_where_a_few_rows_lack_the_prefix(engine, descending, nulls_last):
    urls = [f"https://example.com/é{n * 7919 % 10_007}" for n in range(40_000)]
    urls[::4001] = ["", "n/a", None, "a", "https://", "https://example.com/é", "z", "", None, "ht"]
    table = pa.table({"url": urls, "group": np.arange(40_000) % 13, "row": np.arange(40_000)})
    options = {"descending": descending, "nulls_last": nulls_last}
    found = strcol.top_k(table[1:], 2, "url", per="group", engine=engine, **options)
    order = pd.Series(oracle.argsort(urls[1:], **options)) + 1
    assert found["row"].to_pylist() == order.groupby(order % 13).head(2).tolist()


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("nulls", [0, 0.1])
def test_values_that_repeat_are_each_sought_once(engine, side, nulls):
    values = strings.generate("few", 9000, nulls)
    rows = sorted(value for value in strings.generate("skewed", 9000) + values[:50] if value)
    find = getattr(bisect, f"bisect_{side}")
    with tuned(CPU_ROWS_PER_THREAD=1000):
        found = strcol.searchsorted(
            pa.array(rows), pa.array(values, pa.binary()), side=side, engine=engine
        )
    assert found.to_pylist() == [len(rows) if it is None else find(rows, it) for it in values]


@given(st.data(), st.sampled_from(["i1", "i8", "u8", "f4", "f8"]), st.booleans(), st.booleans())
def test_numbers_are_sought_in_blocks(data, dtype, is_left, is_in_order):
    number = from_dtype(np.dtype(dtype), allow_nan=False) | st.integers(0, 5)
    rows, values = (np.array(data.draw(st.lists(number, max_size=40)), dtype) for _ in range(2))
    rows, values = np.sort(rows), np.sort(values) if is_in_order else values
    side = "left" if is_left else "right"
    sizes = {"CPU_STEPPED_VALUES": 3, "CPU_VALUES_PER_LANDMARK": data.draw(st.integers(1, 5))}
    with tuned(**sizes, CPU_BLOCK_ROWS=9, CPU_ROWS_PER_THREAD=4):
        found = strcol.searchsorted(pa.array(rows), pa.array(values), side=side)
    find = getattr(bisect, f"bisect_{side}")
    assert found.to_pylist() == [find(rows.tolist(), it) for it in values.tolist()]


@given(st.data(), st.sampled_from(["i1", "u8", "f8"]), st.booleans(), st.booleans())
def test_numbers_are_sought_in_any_order_with_nulls(data, dtype, descending, nulls_last):
    column = st.lists(st.none() | from_dtype(np.dtype(dtype), allow_nan=False).map(np.generic.item))
    rows, values = data.draw(column), data.draw(column)

    def key(it):
        return (it is None) == nulls_last, (it or 0) * (-1 if descending else 1)

    both = (pa.array(it, pa.from_numpy_dtype(dtype)) for it in (sorted(rows, key=key), values))
    with tuned(CPU_STEPPED_VALUES=3):
        found = strcol.searchsorted(*both, descending=descending, nulls_last=nulls_last)
    assert found.to_pylist() == [sum(key(row) < key(it) for row in rows) for it in values]


@pytest.mark.parametrize("step", [1, -1])
def test_values_that_come_in_order(engine, step):
    rows = sorted(strings.generate("skewed", 6000))
    values = sorted(strings.generate("few", 3000) + rows[::3])[::step]
    with tuned(CPU_SORTED_CHECK_ROWS=100):
        found = strcol.searchsorted(pa.array(rows), pa.array(values), engine=engine)
    assert found.to_pylist() == [bisect.bisect_left(rows, it) for it in values]


@pytest.mark.parametrize("longest", [8, 16, 25, 64, 70])
def test_rows_whose_hashes_collide_are_compared_in_every_byte(kernels, longest):
    values = near_misses(longest)
    rows = np.arange(len(values))
    for others in (rows, np.array([len(it) for it in values]), np.roll(rows, 1)):
        equal = kernels.are_equal(strings.build(values), rows, others)
        assert equal.tolist() == [a == values[b] for a, b in zip(values, others, strict=True)]


def in_runs(generator, rows):
    return generator.integers(3000, size=rows // 10).repeat(10)


def text(numbers, are_null):
    return pd.Series(numbers).astype("string").mask(are_null)


SHAPES = {
    "runs": lambda draw, rows: text(in_runs(draw, rows), in_runs(draw, rows) < 300),
    "sorted": lambda draw, rows: np.sort(in_runs(draw, rows)) / 2,
    "half null": lambda draw, rows: text(draw.integers(10**5, size=rows), draw.random(rows) < 0.5),
    "few wide integers": lambda draw, rows: draw.integers(-50, 50, rows) * 10**15,
    "few floats": lambda draw, rows: draw.choice([0.0, -0.0, np.nan, 1.5, -2], rows),
    "categories": lambda draw, rows: pd.Categorical.from_codes(
        draw.integers(-1, 4, rows), [*"dbeac"]
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("by", [["key"], ["key", "part"]], ids="+".join)
def test_each_shape_of_repeats_against_pandas(engine, shape, by):
    generator, rows = np.random.default_rng(0), 40_000
    frame = pd.DataFrame({"key": SHAPES[shape](generator, rows), "part": np.arange(rows) // 15_005})
    frame["time"] = generator.permutation(rows)
    with tuned(CPU_ROWS_PER_THREAD=1000):
        for ours, theirs in (("first", "first"), ("last", "last"), ("none", False)):
            found = strcol.distinct(frame, by, keep=ours, engine=engine)
            pd.testing.assert_frame_equal(found, frame.drop_duplicates(by, keep=theirs))
        found = strcol.top_k(frame, 2, "time", per=by, engine=engine)
        codes, _ = strcol.factorize(frame["key"], engine=engine)
    groups = frame.sort_values("time").groupby(by, dropna=False, observed=True)
    pd.testing.assert_frame_equal(found, groups.head(2))
    assert codes.tolist() == frame["key"].factorize()[0].tolist()


@pytest.mark.parametrize("method", ["min", "max", "dense"])
def test_ranks_of_sorted_rows(engine, method):
    series = SHAPES["runs"](np.random.default_rng(0), 40_000).sort_values()
    with tuned(CPU_ROWS_PER_THREAD=1000):
        ranks = strcol.rank(series, method=method, engine=engine)
    assert ranks.tolist() == series.rank(method=method, na_option="bottom").tolist()


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(
    "listed", [["a", "b", "c"], ["c", "a", "b"], ["a", "a", "b"], ["b", None, "b"]]
)
def test_a_dictionary_groups_by_its_values(engine, listed, ordered):
    column = pa.DictionaryArray.from_arrays([2, 0, None, 1, 0], listed, ordered=ordered)
    wanted, uniques = pd.Series(column.to_pylist()).factorize()
    codes, found = strcol.factorize(column, engine=engine)
    assert (codes.to_pylist(), found.to_pylist()) == (wanted.tolist(), uniques.tolist())


@pytest.mark.parametrize("by", ["ab", "abc", "cab"])
def test_keys_with_more_pairs_of_values_than_fit_32_bits(engine, by):
    """In 32 bits, the first key would count for nothing."""
    generator, rows = np.random.default_rng(0), 140_000
    frame = pd.DataFrame({"a": generator.choice([0, 2**16, 2**17], rows)})
    frame["b"] = generator.integers(2**16, size=rows)
    frame.loc[:1, "b"] = [0, 2**16 - 1]
    frame["c"] = generator.choice(["x", "y"], rows)
    found = strcol.distinct(frame, list(by), engine=engine)
    pd.testing.assert_frame_equal(found, frame.drop_duplicates(list(by)))
