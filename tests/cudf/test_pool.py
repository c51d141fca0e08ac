"""`use_rmm`. It changes the whole process, so the GPU cases each run in one of their own."""

import subprocess
import sys
import textwrap

import pytest
import torch

import strcol


@pytest.mark.parametrize("size", ["8GB", 0.5, True])
def test_a_size_must_be_a_number_of_bytes(size):
    with pytest.raises(TypeError, match="pool_size must be a whole number of bytes"):
        strcol.use_rmm(size)


def test_a_size_must_not_be_negative():
    with pytest.raises(ValueError, match="must not be negative"):
        strcol.use_rmm(-1)


def test_no_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(RuntimeError, match="needs a GPU, and torch finds none"):
        strcol.use_rmm()


def test_no_rmm(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setitem(sys.modules, "rmm", None)
    with pytest.raises(RuntimeError, match="needs RMM; install strcol's cu12 or cu13 extra"):
        strcol.use_rmm()


def test_too_late(monkeypatch):
    pytest.importorskip("rmm")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    with pytest.raises(RuntimeError, match="too late"):
        strcol.use_rmm()


def run(script):
    pytest.importorskip("cudf")
    script = "import cudf, pytest, rmm, strcol, torch\n" + textwrap.dedent(script)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.gpu
@pytest.mark.needs_device("the allocators of torch and RMM")
def test_torch_and_cudf_draw_on_one_pool():
    run("""
        earlier = cudf.Series(["b", None, "a"])
        strcol.use_rmm(2**24 + 1)
        strcol.use_rmm()
        pool = rmm.mr.get_current_device_resource()
        assert pool.pool_size() == 2**24 + 256

        tensor = torch.empty(2**28, dtype=torch.uint8, device="cuda")
        grown = pool.pool_size()
        assert grown >= 2**28
        del tensor
        column = cudf.Series(range(2**24))
        assert pool.pool_size() == grown  # cuDF reused what torch freed.

        with torch.cuda.stream(torch.cuda.Stream()):
            assert earlier.tsort().to_arrow().to_pylist() == ["a", "b", None]
        with pytest.raises(RuntimeError, match="its size cannot change"):
            strcol.use_rmm(2**30)
    """)


@pytest.mark.gpu
@pytest.mark.needs_device("the allocators of torch and RMM")
def test_a_resource_that_is_already_set_is_shared():
    run("""
        counted = rmm.mr.StatisticsResourceAdaptor(rmm.mr.CudaMemoryResource())
        rmm.mr.set_current_device_resource(counted)
        with pytest.raises(RuntimeError, match="already uses a StatisticsResourceAdaptor"):
            strcol.use_rmm(2**24)
        strcol.use_rmm()
        tensor = torch.empty(2**20, dtype=torch.uint8, device="cuda")
        assert counted.allocation_counts.current_bytes >= 2**20
    """)


@pytest.mark.gpu
@pytest.mark.needs_device("the allocators of torch and RMM")
def test_a_late_call_changes_nothing():
    run("""
        torch.zeros(1, device="cuda")
        with pytest.raises(RuntimeError, match="too late"):
            strcol.use_rmm()
        assert isinstance(rmm.mr.get_current_device_resource(), rmm.mr.CudaMemoryResource)
        assert torch.cuda.get_allocator_backend() != "pluggable"
    """)
