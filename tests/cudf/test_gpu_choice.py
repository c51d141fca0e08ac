"""cuDF works only on the current GPU, so `device="cuda:N"` must never be passed over."""

import pytest

pytest.importorskip("cudf")

import cudf
import pyarrow as pa
import torch
from cuda.bindings import runtime

import strcol
from strcol import _routing
from strcol._core.options import Options
from strcol._interop import libraries
from tests import oracle

pytestmark = pytest.mark.gpu

VALUES = ["pear" * 20, None, "fig"]
COLUMN = pa.array(VALUES)


@pytest.fixture
def make_current(monkeypatch):
    """Have CUDA report a GPU as current, so that one GPU can play the other."""

    def report(index):
        answer = runtime.cudaError_t.cudaSuccess, index
        monkeypatch.setattr(runtime, "cudaGetDevice", lambda: answer)

    return report


def test_the_current_gpu_may_be_named():
    order = strcol.argsort(COLUMN, engine="cudf", device="cuda:0")
    assert order.to_pylist() == oracle.argsort(VALUES)
    assert strcol.explain(COLUMN, device="cuda:0").engine == "cudf"


@pytest.mark.parametrize("make", [pa.array, cudf.Series])
def test_the_engine_refuses_another_gpu(make):
    with pytest.raises(RuntimeError, match=r"'cuda:1' is not available.*CUDA_VISIBLE_DEVICES"):
        strcol.sort(make(VALUES), engine="cudf", device="cuda:1")


def test_so_does_the_automatic_route_if_torch_has_no_cuda(monkeypatch):
    monkeypatch.setattr(libraries, "torch_sees_gpu", lambda: False)
    with pytest.raises(RuntimeError, match="'cuda:1' is not available to cuDF"):
        strcol.sort(cudf.Series(VALUES), device="cuda:1")


def test_long_keys_for_another_gpu_are_sorted_there_natively(make_current):
    make_current(1)
    plan = strcol.explain(COLUMN, device="cuda:0")
    assert plan.engine == "native"
    assert "cuDF is on another GPU" in plan.reason
    assert strcol.argsort(COLUMN, device="cuda:0").to_pylist() == oracle.argsort(VALUES)


def test_work_that_fills_another_gpu_does_not_move_to_the_current_one(make_current):
    def work(engine):
        attempts.append(type(engine).__name__)
        raise torch.OutOfMemoryError("CUDA out of memory")

    attempts = []
    make_current(1)
    with pytest.raises(torch.OutOfMemoryError):
        _routing.choose([], Options(device="cuda:0"), on_gpu=False).run(work)
    assert attempts == ["NativeEngine"]
