"""A stand-in for a GPU, on which the `gpu` tests run where there is none: `pytest --simulate`.

ptx/      runs the PTX that Triton compiles, and checks every access
cuda/     gives torch and Triton a CUDA device over host memory
libcudf/  answers libcudf's kernels with pyarrow, under the real cuDF
"""

import functools
import importlib.util


@functools.cache
def install():
    """Give this process the simulated device, for good."""
    import torch

    from tests.simulation.cuda import runtime, tensors

    if torch.version.cuda:
        raise RuntimeError(
            f"the simulated device needs the CPU build of torch, not {torch.__version__}; "
            "install that from PyTorch's CPU index"
        )
    runtime.install()
    tensors.install()
    if importlib.util.find_spec("triton"):
        from tests.simulation.cuda import inductor, triton_driver

        triton_driver.install()
        inductor.install()
    if importlib.util.find_spec("cudf"):
        from tests.simulation import libcudf

        libcudf.install()
