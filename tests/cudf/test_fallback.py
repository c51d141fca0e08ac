"""Running out of device memory on the automatic route."""

import weakref

import pytest

pytest.importorskip("cudf")

import cudf
import numpy as np
import pyarrow as pa
import torch

import strcol
from strcol import _routing
from strcol._engines.arrow.engine import ArrowEngine
from strcol._engines.cudf import CudfEngine
from strcol._engines.numba import NumbaEngine
from strcol._interop import libraries

EXHAUSTION = {
    "torch": lambda: torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB"),
    "rmm": lambda: MemoryError("std::bad_alloc: out_of_memory: RMM failure"),
    "rmm inside torch": lambda: RuntimeError("std::bad_alloc: out_of_memory: RMM failure"),
}


def run(error, *, automatic=True):
    """Run work that raises `error` on the native engine, and elsewhere returns its engine."""

    def work(engine):
        if isinstance(engine, NumbaEngine):
            raise error()
        return engine

    return _routing.Route("native", "cpu", "", automatic).run(work)


@pytest.mark.parametrize("source", EXHAUSTION)
def test_cudf_takes_over_with_a_warning(source):
    with pytest.warns(RuntimeWarning, match=r"out of GPU memory.*use_rmm"):
        assert isinstance(run(EXHAUSTION[source]), CudfEngine)


def test_a_named_engine_never_falls_back():
    with pytest.raises(torch.OutOfMemoryError):
        run(EXHAUSTION["torch"], automatic=False)


def test_other_errors_are_not_retried():
    with pytest.raises(RuntimeError, match="illegal memory access"):
        run(lambda: RuntimeError("CUDA error: an illegal memory access was encountered"))


def test_without_cudf_the_error_stands(monkeypatch):
    monkeypatch.setattr(libraries, "has_cudf", lambda: False)
    with pytest.raises(torch.OutOfMemoryError):
        run(EXHAUSTION["torch"])


def test_the_retry_starts_with_the_first_attempt_freed_and_gives_the_answer(monkeypatch):
    scratch = []

    class Exhausted(ArrowEngine):
        def sorted_values(self, key):
            return None

        def take(self, columns, positions):
            tensor = torch.empty(8)
            scratch.append(weakref.ref(tensor))
            raise EXHAUSTION["torch"]()

    def load(engine, device):
        assert [tensor() for tensor in scratch] == ([None] if engine == "cudf" else [])
        return Exhausted() if engine == "native" else ArrowEngine()

    monkeypatch.setattr(libraries, "torch_sees_gpu", lambda: True)
    monkeypatch.setattr(_routing, "_load", load)
    with pytest.warns(RuntimeWarning) as caught:
        result = strcol.sort(pa.array(["b", None, "a"]), device="cuda")
    assert result.to_pylist() == ["a", "b", None]
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.gpu
@pytest.mark.needs_device("an allocator that runs out of memory")
def test_a_real_shortage_loses_nothing():
    numbers = np.random.default_rng(0).integers(10**11, 10**12, 4_000_000)
    series = cudf.Series(numbers).astype("str")
    # There is room to measure the keys, at 4 bytes a row, but not to sort them.
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 40 * 2**20
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        with pytest.warns(RuntimeWarning, match="out of GPU memory"):
            result = series.tsort()
        with pytest.raises(torch.OutOfMemoryError):
            series.tsort(engine="native")
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert np.array_equal(result.index.to_numpy(), numbers.argsort(kind="stable"))
    assert np.array_equal(series.astype("int64").to_numpy(), numbers)
