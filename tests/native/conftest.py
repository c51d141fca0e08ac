import pytest

from strcol._core import tuning
from strcol._kernels.numba.launchers import CpuKernels
from strcol._kernels.on_tensors import TorchKernels


@pytest.fixture(
    scope="module", params=["numba", "torch", pytest.param("cuda", marks=pytest.mark.gpu)]
)
def kernels(request):
    if request.param == "numba":
        return CpuKernels()
    return TorchKernels("cpu" if request.param == "torch" else "cuda")


@pytest.fixture(autouse=True)
def _share_small_columns_between_threads(monkeypatch):
    monkeypatch.setattr(tuning, "CPU_ROWS_PER_THREAD", 4096)
