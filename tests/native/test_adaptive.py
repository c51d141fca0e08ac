"""The adaptive sort on tensors, down each of its paths."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strcol._core import tuning
from strcol._core.order import Key, Order
from strcol._engines.native import NativeEngine
from strcol._interop.arrow import buffers
from strcol._kernels import adaptive, comparing, dispatch, rounds
from strcol._kernels.on_tensors import TorchKernels
from strcol._kernels.ties import KeyLayout
from strcol._verbs.top_k import by_pivot, pivot_sample
from tests import oracle, strings
from tests.native.tracing import Traced


@pytest.fixture(autouse=True)
def _dictionaries_at_any_size(monkeypatch):
    monkeypatch.setattr(tuning, "GPU_DICTIONARY_MIN_ROWS", 0)


def load(kernels, array):
    return kernels.adopt(buffers.to_strings(array))


@pytest.mark.parametrize("kind", strings.KINDS)
def test_each_kind_of_data(kernels, kind, monkeypatch):
    monkeypatch.setattr(tuning, "GPU_ADAPTIVE_MIN_WORDS", 0)
    rows = 4_200
    for order, nulls in ((Order(), 0), (Order(True, False), 0.1)):
        values = strings.generate(kind, rows, nulls)
        found = adaptive.argsort(kernels, load(kernels, strings.build(values, skip=5)), order)
        assert found.tolist() == oracle.argsort(values, *order)


THRESHOLDS = st.fixed_dictionaries(
    {
        "DICTIONARY_MIN_ROWS": st.sampled_from([1, 10**9]),
        "GPU_DICTIONARY_MIN_ROWS": st.sampled_from([1, 10**9]),
        "FEW_VALUES_SHARE": st.just(1),
        "ROWS_PER_VALUE": st.sampled_from([1, 16]),
        "GPU_SMALL_TIE_ROWS": st.sampled_from([1, 4]),
        "GPU_ADAPTIVE_MIN_WORDS": st.sampled_from([0, 10**9]),
        "GPU_DICTIONARY_VALUES": st.sampled_from([2, 64]),
    }
)


@given(strings.arrays((1, 9, 24, 200), 1, 150), strings.orders, THRESHOLDS)
def test_no_threshold_changes_an_answer(kernels, array, order, limits):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in limits.items():
            patch.setattr(tuning, name, value)
        values, column = array.to_pylist(), load(kernels, array)
        wanted, keys = oracle.argsort(values, *order), [Key(column, order)]
        positions = adaptive.argsort(kernels, column, order)
        assert positions.tolist() == wanted
        assert rounds.argsort(column, order).tolist() == wanted
        assert comparing.is_sorted(kernels, keys) == (wanted == sorted(wanted))
        assert comparing.is_sorted(kernels, [Key(kernels.gather(column, positions), order)])
        engine = NativeEngine("cpu", kernels)
        assert by_pivot(engine, keys, 1).tolist() == wanted[:1]
        assert engine.unique_rows(keys, "first").tolist() == oracle.distinct([values])


@pytest.fixture
def primitives(kernels, monkeypatch):
    traced = Traced(dispatch.primitives(kernels.arange(0)))
    monkeypatch.setattr(dispatch, "primitives", lambda _: traced)
    monkeypatch.setattr(kernels, "_primitives", traced)
    return traced


@pytest.mark.parametrize(
    ("kind", "large_rounds", "ranked"),
    [("sorted", 0, False), ("few", 0, True), ("shared prefix", 1, False)],
)
def test_only_the_work_that_the_data_needs(kernels, primitives, kind, large_rounds, ranked):
    traced, values = Traced(kernels), strings.generate(kind, 5_000)
    adaptive.argsort(traced, load(kernels, strings.build(values)), Order())
    calls = primitives.calls
    assert calls.count("pack_ties") - calls.count("sort_small_ties") == large_rounds
    assert ("sort_codes" in traced.calls) == ranked


@pytest.mark.parametrize("step", [1, -1, 7919])
def test_rows_that_are_each_a_prefix_of_the_next_take_few_rounds(kernels, primitives, step):
    lengths = [row * step % 3_000 for row in range(3_000)]
    found = rounds.argsort(load(kernels, pa.array([b"x" * size for size in lengths])), Order())
    assert found.tolist() == oracle.argsort(lengths)
    assert primitives.calls.count("pack_ties") <= 24


def test_input_that_is_built_against_the_pivots_takes_few_rounds(kernels, primitives):
    """Each pivot would be the row that shares least with the rest, and so divide none of them."""
    left, depths = list(range(600)), [0] * 600
    for depth, pivot in zip(range(600), rounds._pivots(), strict=False):
        depths[left.pop(len(left) * pivot >> 32)] = depth
    values = [b"a" * 8 * depth + b"b" for depth in depths]
    found = rounds.argsort(load(kernels, pa.array(values)), Order())
    assert found.tolist() == oracle.argsort(values)
    assert tuning.MAX_ROUNDS < primitives.calls.count("pack_ties") < 100


def test_a_key_with_no_room_for_bytes_is_refused(kernels):
    column = load(kernels, pa.array(["a"]))._replace(max_bytes=2**35)
    assert KeyLayout.of(column, 2**22, False).whole_bytes == 0
    with pytest.raises(ValueError, match="32 GiB"):
        KeyLayout.of(column, 2**23, False)


def test_a_misleading_sample_is_given_up(kernels, primitives):
    rows = 40_000
    values = [b"%d" % (row * 7919 % rows) for row in range(rows)]
    for row in range(0, rows, 15):
        values[row] = b"decoy"
    traced = Traced(kernels)
    found = adaptive.argsort(traced, load(kernels, strings.build(values)), Order())
    assert found.tolist() == oracle.argsort(values)
    assert (primitives.calls.count("match_slots"), traced.calls.count("sort_codes")) == (1, 0)


@pytest.mark.parametrize(("values", "ranked"), [(2_000, True), (16_384, True), (400_000, False)])
def test_the_dictionary_serves_as_many_values_as_it_holds(values, ranked):
    numbers = np.random.default_rng(0).integers(values, size=600_000)
    array = pa.array(numbers).cast(pa.string())
    kernels = TorchKernels("cpu")
    assert (kernels.encode(load(kernels, array)) is not None) == ranked


def test_top_k_survives_a_sample_of_the_least_rows(kernels):
    rows, k = 5_000, 40
    values = [b"z%d" % (row * 7919 % rows) for row in range(rows)]
    for row in pivot_sample(rows, k):
        values[row] = b"a%d" % row
    traced = Traced(kernels)
    found = by_pivot(
        NativeEngine("cpu", traced), [Key(load(kernels, strings.build(values)), Order())], k
    )
    assert found.tolist() == oracle.argsort(values)[:k]
    assert traced.calls.count("compare_to_row") == 2
