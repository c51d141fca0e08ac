"""The CPU's sort and its search for equal rows, on both sets of kernels and down each path."""

import itertools

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import strcol
from strcol._core import sampling
from strcol._core.order import Key, Order
from strcol._interop.arrow import buffers
from strcol._kernels.cpu import grouping, ordering, presorted
from strcol._kernels.cpu.vectorized import NumpyKernels
from tests import keys, oracle, strings
from tests.cpu.conftest import THRESHOLDS, tuned

MANY = settings(max_examples=3 * settings().max_examples)


def check(arrays, orders, engine):
    values = [array.to_pylist() for array in arrays]
    descending, nulls_last = map(list, zip(*orders, strict=True))
    wanted = oracle.argsort_table(values, descending, nulls_last)
    by = [f"key{number}" for number in range(len(arrays))]
    table = pa.table([*arrays, np.arange(len(wanted))], [*by, "row"])
    options = {"by": by, "descending": descending, "nulls_last": nulls_last, "engine": engine}
    result = strcol.sort(table, **options)
    assert result["row"].to_pylist() == wanted
    assert result["key0"].to_pylist() == oracle.pick(values[0], wanted)
    assert strcol.is_sorted(table, **options) == (wanted == sorted(wanted))
    assert strcol.top_k(table, 2, **options)["row"].to_pylist() == wanted[:2]
    for keep in ("first", "last"):
        kept = strcol.distinct(table, by, keep=keep, engine=engine)
        assert kept["row"].to_pylist() == oracle.distinct(values, keep)


@MANY
@given(strings.arrays((1, 9, 24, 200), 1, 150), strings.orders, THRESHOLDS)
def test_no_threshold_or_thread_count_changes_an_answer(engine, array, order, limits):
    values = array.to_pylist()
    with tuned(**limits):
        check([array], [order], engine)
        result = strcol.sort(array, **order._asdict(), engine=engine)
    assert result.to_pylist() == oracle.pick(values, oracle.argsort(values, *order))


@MANY
@given(strings.arrays((1, 9, 24), 1, 150), strings.orders, THRESHOLDS, st.data())
def test_a_few_rows_are_found_and_taken_with_no_join(engine, array, order, limits, data):
    if data.draw(st.booleans()) and array.null_count < len(array):
        array = array.drop_null()
    cuts = sorted(data.draw(st.lists(st.integers(0, len(array)), min_size=1, max_size=3)))
    spans = itertools.pairwise([0, *cuts, len(array)])
    column = pa.chunked_array(pa.concat_arrays([array[start:stop]]) for start, stop in spans)
    table, values = pa.table({"key": column, "row": range(len(array))}), array.to_pylist()
    with tuned(**limits, ARROW_JOINED_ROWS_PER_CHUNK=1, ARROW_JOINED_ROWS_PER_INDEX=0):
        best = strcol.top_k(table, 3, "key", **order._asdict(), engine=engine)
    wanted = oracle.argsort(values, *order)[:3]
    assert best.to_pydict() == {"key": oracle.pick(values, wanted), "row": wanted}
    assert not any(
        np.diff(buffers.offsets_of(it))[~buffers.valid_flags(it)].any() for it in best["key"].chunks
    )


@MANY
@given(keys.tables(), THRESHOLDS)
def test_any_mix_of_keys(engine, table, limits):
    with tuned(**limits):
        check(*table, engine)


@pytest.mark.parametrize("kind", strings.KINDS)
@pytest.mark.parametrize(
    ("large", "threads"), [(500, 2), (10**9, 2), (10**9, 1)], ids=["split", "shared", "whole"]
)
def test_each_kind_of_data(engine, kind, large, threads):
    limits = {"CPU_ROWS_PER_THREAD": 1000, "CPU_BATCH_ROWS": 300, "CPU_BLOCK_ROWS": 2000}
    limits |= {"ARROW_VIEWED_ROWS": 1000, "ARROW_CACHED_BYTES": 0}
    with tuned(threads, **limits, CPU_LARGE_TIE_ROWS=large):
        for order, nulls in ((Order(), 0), (Order(True, False), 0.1)):
            check([strings.build(strings.generate(kind, 6000, nulls), skip=5)], [order], engine)


@pytest.mark.parametrize("kind", strings.KINDS)
@pytest.mark.parametrize("threads", [2, 7])
def test_numba_shares_one_batch_among_threads(kind, threads):
    columns = [strings.build(strings.generate(it, 6000, 0.1)) for it in (kind, "skewed")]
    with tuned(threads, CPU_TIED_ROWS_PER_THREAD=500, FEW_VALUES_SHARE=0, CPU_FEW_VALUES=0):
        check(columns, [Order(descending=threads == 7), Order()], "native")


@pytest.mark.parametrize("kind", strings.KINDS)
@pytest.mark.parametrize("order", [Order(), Order(True, False)])
def test_arrow_compares_one_batch_in_halves(kind, order):
    first = strings.build(strings.generate(kind, 2000, 0.1 * order.descending), skip=5)
    second = strings.build(strings.generate("skewed", 2000, 0))
    with tuned(ARROW_COMPARED_ROWS_PER_THREAD=100):
        check([first, second], [order, order], "arrow")


@pytest.mark.parametrize("order", [Order(), Order(descending=True)])
def test_numba_counts_out_a_tie_of_every_size(order):
    # Words with the top bit set and clear, since some CPUs compare vectors only as signed.
    pool = [start + b"%d" % end for start in (b"", b"\x7f", b"\xff" * 7) for end in range(40)]
    draw = np.random.default_rng(0).integers
    for rows in range(2, 131):
        values = [pool[pick] for pick in draw(len(pool), size=rows)]
        found = strcol.argsort(pa.array(values), **order._asdict(), engine="native")
        assert found.to_pylist() == oracle.argsort(values, *order)


@pytest.mark.parametrize("order", [Order(), Order(descending=True)])
@pytest.mark.parametrize("kinds", [2, 8, 9, 95, 96, 97, 300])
def test_numba_ranks_the_words_of_a_tie_while_they_are_few(order, kinds):
    random = np.random.default_rng(kinds)
    folders = [random.bytes(7) for _ in range(kinds)]
    picks = [0] * 5 + random.permutation(4 * kinds + 100).tolist()
    values = [folders[pick % kinds] + b"%d" % (pick % 3) for pick in picks]
    found = strcol.argsort(pa.array(values), **order._asdict(), engine="native")
    assert found.to_pylist() == oracle.argsort(values, *order)


def test_ties_that_hold_every_row_in_another_order(engine):
    groups = pa.array(np.arange(700) % 7)
    check([groups, strings.build([b"%d" % row for row in range(700)])], [Order()] * 2, engine)


@pytest.mark.parametrize("order", [Order(), Order(descending=True)])
@pytest.mark.parametrize("threads", [1, 5])
def test_long_rows_that_part_at_every_depth(engine, order, threads):
    stem = b"\x00\x7f\xff" * 110
    ends = [b"", b"\x00", b"\x80", b"\xff" * 6, b"\xff" * 7, b"\x01" * 200]
    values = [stem[:depth] + end for depth in range(len(stem)) for end in ends] * 2
    shuffle = np.random.default_rng(0).permutation(len(values))
    with tuned(threads, CPU_TIED_ROWS_PER_THREAD=500):
        check([strings.build(oracle.pick(values, shuffle))], [order], engine)


@pytest.mark.parametrize("order", [Order(), Order(descending=True)])
@pytest.mark.parametrize("width", range(8, 72, 8))
def test_rows_that_end_or_part_around_the_last_byte_of_a_cell(width, order, monkeypatch):
    stems = [head + b"\x00" * size for head in (b"a", b"b") for size in range(width - 4, width + 2)]
    values = [stem + end for stem in stems for end in (b"", b"\x01", bytes([width]), b"\xff")] * 2
    shuffle = np.random.default_rng(0).permutation(len(values))
    monkeypatch.setattr(NumpyKernels, "_plan", lambda *_: (0, width))
    with tuned(DICTIONARY_MIN_ROWS=1, FEW_VALUES_SHARE=0, CPU_FEW_VALUES=0):
        check([strings.build(oracle.pick(values, shuffle))] * 2, [order] * 2, "arrow")


@pytest.mark.parametrize("large", [500, 10**9], ids=["split", "whole"])
def test_wide_numbers_that_differ_only_in_their_last_bits(engine, large):
    generator = np.random.default_rng(0)
    values = generator.choice([-(2**63), 0, 2**63 - 50], 6000) + generator.integers(50, size=6000)
    with tuned(CPU_LARGE_TIE_ROWS=large, CPU_BATCH_ROWS=300):
        check([pa.array(values)], [Order(descending=True)], engine)


def as_keys(*columns):
    return [Key(pa.chunked_array([strings.build(values)]), Order()) for values in columns]


@pytest.mark.parametrize(
    ("kind", "spread", "encoded"),
    [("sorted", False, False), ("few", False, True), ("shared prefix", True, False)],
)
def test_only_the_work_that_the_data_needs(kernels, kind, spread, encoded):
    presorted.argsort(kernels, as_keys(strings.generate(kind, 140_000)))
    assert ("spread" in kernels.calls, "encode" in kernels.calls) == (spread, encoded)


def test_ten_rows_for_each_value_earn_a_dictionary_only_if_no_long_tail_hides(kernels, engine):
    rows, generator = 400_000, np.random.default_rng(0)
    weights = np.arange(1, rows + 1) ** -0.8
    skewed = generator.choice(rows, rows, p=weights / weights.sum())
    presorted.argsort(kernels, as_keys([b"%d" % it for it in skewed]))
    assert "encode" not in kernels.calls
    presorted.argsort(kernels, as_keys([b"%d" % it for it in generator.permutation(rows) // 10]))
    assert ("encode" in kernels.calls) == (engine == "arrow")


def test_a_later_key_is_not_read_once_no_rows_tie(kernels):
    first = [b"%d" % (row * 7919 % 3000) for row in range(3000)]
    assert ordering.runs(kernels, as_keys(first, first)).rows.tolist() == oracle.argsort(first)
    assert kernels.calls.count("sort_strings") == 1


def test_a_misleading_sample_costs_only_time(engine):
    rows = 140_000
    values = [b"%d" % (row * 7919 % rows) for row in range(rows)]
    for size in (-(-rows // 128), 64):
        for row in sampling.sample_rows(rows, size):
            values[row] = b"decoy"
    assert strcol.argsort(strings.build(values), engine=engine).to_pylist() == oracle.argsort(
        values
    )


def test_hashes_that_all_collide_cost_only_time(kernels):
    values = strings.generate("skewed", 5000, nulls=0.1)
    kernels.hashes = lambda strings: np.zeros(strings.rows, np.uint64)
    with tuned(FEW_VALUES_SHARE=0, CPU_FEW_VALUES=0):
        found = grouping.classes(kernels, as_keys(values)).first_rows()
    assert found.tolist() == oracle.distinct([values])
    assert "sort_strings" in kernels.calls


def test_hashes_that_crowd_one_slot_still_share_a_class(kernels):
    hashes = np.tile(np.arange(1000, dtype=np.uint64) << np.uint64(40), 2)
    firsts = np.empty(2000, np.int64)
    kernels.first_alike(hashes, np.arange(2000), firsts)
    assert firsts[:1000].tolist() == firsts[1000:].tolist()
    assert (firsts <= np.arange(2000)).all()


@given(st.lists(st.integers(0, 40), min_size=4, max_size=4), strings.orders, st.integers(1, 7))
def test_long_runs_of_one_value_are_copied_in_blocks(engine, counts, order, block):
    kinds = [b"b", None, b"", b"a long value"]
    values = [it for it, count in zip(kinds, counts, strict=True) for _ in range(count)]
    values = [b"c", *oracle.pick(values, np.random.default_rng(0).permutation(len(values)))]
    limits = {"DICTIONARY_MIN_ROWS": 1, "FEW_VALUES_SHARE": 1, "CPU_RADIX_ONLY_ROWS": 0}
    with tuned(ARROW_REPEATED_ROWS=block, **limits):
        result = strcol.sort(pa.array(values), **order._asdict(), engine=engine)
    assert result.to_pylist() == oracle.pick(values, oracle.argsort(values, *order))
