"""The adaptive sort on numba's kernels and on plain torch's, down each of its paths."""

import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._core import sampling, threads, tuning
from strcol._core.order import Key, Order
from strcol._engines.native import NativeEngine
from strcol._interop.arrow import buffers
from strcol._kernels import adaptive, comparing
from strcol._kernels.numba import sharing
from strcol._kernels.numba.launchers import CpuKernels
from strcol._kernels.on_tensors import TorchKernels
from strcol._verbs.top_k import by_pivot, pivot_sample
from tests import oracle, strings
from tests.native.tracing import Traced


@pytest.fixture
def torch_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def load(kernels, array):
    return kernels.adopt(buffers.to_strings(array))


@pytest.mark.parametrize("kind", strings.KINDS)
def test_each_kind_of_data(kernels, kind):
    # Enough rows for several threads, or for the dictionary. Plain torch compares slowly.
    rows = 20_000 if isinstance(kernels, CpuKernels) else 300 if kind == "prefix chain" else 4_200
    for order, nulls in ((Order(), 0), (Order(True, False), 0.1)):
        values = strings.generate(kind, rows, nulls)
        found = adaptive.argsort(kernels, load(kernels, strings.build(values, skip=5)), order)
        assert found.tolist() == oracle.argsort(values, *order)


THRESHOLDS = st.fixed_dictionaries(
    {
        "DICTIONARY_MIN_ROWS": st.sampled_from([1, 10**9]),
        "FEW_VALUES_SHARE": st.just(1),
        "MAX_ROUNDS": st.sampled_from([0, 1, 12]),
        "CPU_ROWS_PER_THREAD": st.sampled_from([1, 10]),
        "CPU_SMALL_TIE_ROWS": st.sampled_from([1, 4, 1024]),
        "GPU_SMALL_TIE_ROWS": st.sampled_from([1, 4]),
        "GPU_ADAPTIVE_MIN_ROWS": st.sampled_from([0, 10**9]),
        "CPU_DICTIONARY_VALUES": st.sampled_from([2, 64]),
        "GPU_DICTIONARY_VALUES": st.sampled_from([2, 64]),
    }
)


@given(strings.arrays((1, 9, 24, 200), 1, 150), strings.orders, THRESHOLDS, st.integers(1, 5))
def test_no_threshold_or_thread_count_changes_an_answer(kernels, array, order, limits, count):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharing, "thread_limit", lambda: count)
        for name, value in limits.items():
            patch.setattr(tuning, name, value)
        values, column = array.to_pylist(), load(kernels, array)
        wanted, keys = oracle.argsort(values, *order), [Key(column, order)]
        positions = adaptive.argsort(kernels, column, order)
        assert positions.tolist() == wanted
        assert comparing.is_sorted(kernels, keys) == (wanted == sorted(wanted))
        assert comparing.is_sorted(kernels, [Key(kernels.gather(column, positions), order)])
        engine = NativeEngine("cpu", kernels)
        assert by_pivot(engine, keys, 1).tolist() == wanted[:1]
        assert engine.unique_rows(keys, "first").tolist() == oracle.distinct([values])


@pytest.mark.parametrize(
    ("kind", "rounds", "ranked"),
    [("sorted", 0, False), ("few", 0, True), ("shared prefix", 1, False)],
)
def test_only_the_work_that_the_data_needs(kernels, kind, rounds, ranked):
    traced, values = Traced(kernels), strings.generate(kind, 5_000)
    adaptive.argsort(traced, load(kernels, strings.build(values)), Order())
    if not ranked:
        assert traced.calls.count("sort_leading_bytes") == rounds
    assert ("sort_codes" in traced.calls) == ranked


def test_a_misleading_sample_is_given_up(kernels):
    rows = 40_000
    values = [b"%d" % (row * 7919 % rows) for row in range(rows)]
    for row in sampling.sample_rows(rows, tuning.SAMPLE_ROWS):
        values[row] = b"decoy"
    traced = Traced(kernels)
    found = adaptive.argsort(traced, load(kernels, strings.build(values)), Order())
    assert found.tolist() == oracle.argsort(values)
    assert (traced.calls.count("encode"), traced.calls.count("sort_codes")) == (1, 0)


@pytest.mark.parametrize(("values", "ranked"), [(2_000, True), (16_384, True), (400_000, False)])
def test_the_dictionary_serves_as_many_values_as_it_holds(values, ranked):
    numbers = np.random.default_rng(0).integers(values, size=600_000)
    array = pa.array(numbers).cast(pa.string())
    for kernels in (CpuKernels(), TorchKernels("cpu")):
        column = load(kernels, array)
        assert adaptive.shows_few_values(kernels, Key(column, Order())) == ranked
        assert not ranked or kernels.encode(column) is not None


def test_torch_thread_count_is_respected(torch_threads, monkeypatch):
    array = strings.build(strings.generate("any bytes", 100_000))
    pool, uses = threads._pool, []
    monkeypatch.setattr(threads, "_pool", lambda: uses.append(threading.get_ident()) or pool())
    for count in (1, 3):
        torch_threads(count)
        strcol.sort(array, engine="native")
        assert bool(uses) == (count > 1)
        assert sharing.threads_for(10**9) == count


def native_order(values):
    return strcol.argsort(pa.array(values, pa.binary()), engine="native").to_pylist()


def test_several_python_threads_at_once():
    columns = [strings.generate(kind, 40_000) for kind in ("few", "any bytes", "hierarchy")]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(native_order, columns * 4)) == list(map(oracle.argsort, columns)) * 4


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    values = strings.generate("any bytes", 40_000)
    wanted = oracle.argsort(values)
    assert native_order(values) == wanted
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(native_order, [values]).get(timeout=120) == wanted


def test_a_thread_that_outlives_the_main_one():
    program = """
import threading, pyarrow as pa, strcol
column = pa.array([str(row * 7919 % 200_000) for row in range(200_000)])
def work():
    threading.main_thread().join()
    print(strcol.sort(column, engine="native").equals(column.sort()))
threading.Thread(target=work).start()
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "True\n", result.stderr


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
