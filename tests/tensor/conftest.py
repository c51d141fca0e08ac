import pytest

from strcol._core import tuning
from strcol._kernels import dispatch
from strcol._kernels.cpu_tensors import copying


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture(params=["without numba", "numba", "torch"])
def cpu_kernels(request, monkeypatch):
    _choose_cpu_kernels(request.param, monkeypatch)


@pytest.fixture(
    params=["without numba", "numba", "torch", pytest.param("cuda", marks=pytest.mark.gpu)]
)
def anywhere(request, monkeypatch):
    """A device, once for each set of kernels that can serve it."""
    if request.param == "cuda":
        return "cuda"
    _choose_cpu_kernels(request.param, monkeypatch)
    return "cpu"


def _choose_cpu_kernels(name, monkeypatch):
    """With numba, small columns take the paths of large ones. With torch, those of traced ones."""
    copying.numba_take.cache_clear()
    monkeypatch.setattr(tuning, "CPU_NUMBA_MIN_BYTES", 0 if name == "numba" else 2**62)
    if name == "numba":
        copying.numba_take()
        monkeypatch.setattr(tuning, "CPU_PYTHON_SORT_ROWS", 0)
        monkeypatch.setattr(tuning, "CPU_ROWS_PER_BISECTION", 0)
        monkeypatch.setattr(tuning, "CPU_HASHED_WORDS", 0)
        monkeypatch.setattr(tuning, "CPU_HASHED_WORDS_PER_ROW", 0)
    if name == "torch":
        monkeypatch.setattr(dispatch, "is_on_host", lambda tensor: False)
