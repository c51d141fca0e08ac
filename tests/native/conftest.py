import pytest

from strcol._kernels.on_tensors import TorchKernels


@pytest.fixture(scope="module", params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def kernels(request):
    return TorchKernels(request.param)
