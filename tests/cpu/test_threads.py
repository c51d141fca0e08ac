"""The CPU's sort beside other threads and processes."""

import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
import torch

import strcol
from strcol._core import threads, tuning
from tests import oracle, strings
from tests.cpu.conftest import tuned


@pytest.fixture(autouse=True)
def _share_small_columns_between_threads(monkeypatch):
    monkeypatch.setattr(tuning, "CPU_ROWS_PER_THREAD", 4096)
    monkeypatch.setattr(tuning, "CPU_LARGE_TIE_ROWS", 4096)


@pytest.fixture
def torch_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def test_torch_thread_count_is_respected(torch_threads, monkeypatch):
    array = strings.build(strings.generate("any bytes", 100_000))
    pool, uses = threads._pool, []
    monkeypatch.setattr(threads, "_pool", lambda: uses.append(threading.get_ident()) or pool())
    for count in (1, 3):
        torch_threads(count)
        strcol.sort(array, engine="native")
        assert bool(uses) == (count > 1)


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


@pytest.mark.parametrize("threads", [2, 3])
def test_a_few_rows_of_one_column_are_taken_in_parts_and_come_back_whole(threads):
    values = [None if row % 7 == 0 else str(row) for row in range(1000)]
    rows = [row * 37 % 1000 for row in range(401)]
    with tuned(threads, ARROW_THREADED_TAKE_ROWS=1, CPU_ROWS_PER_THREAD=10):
        taken = strcol.take(pa.chunked_array([values]), rows)
    assert (taken.num_chunks, taken.to_pylist()) == (1, [values[row] for row in rows])
