"""The kernels' tests run on CUDA, or with `--simulate` on the PTX that Triton compiles for it."""

import pytest


@pytest.fixture(params=[pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    pytest.importorskip("triton")
    return request.param


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Let a few dozen rows span several programs and tiles."""
    from strcol._core import tuning

    monkeypatch.setattr(tuning, "GPU_BLOCK", 32)
    monkeypatch.setattr(tuning, "GPU_TILE_ROWS", 8)
