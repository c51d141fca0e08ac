"""Lets Inductor generate its Triton code for CUDA, and run it on the simulated device."""

import torch
import wrapt

from tests.simulation.cuda import runtime


def install():
    # The code that Inductor writes imports these, which only a CUDA build has.
    torch._C._cuda_getCurrentRawStream = lambda device: runtime.DefaultStream.cuda_stream
    torch._C._dynamo.guards._empty_strided_cuda = lambda shape, strides, dtype: torch.empty_strided(
        shape, strides, dtype=dtype, device="cuda"
    )
    # Inductor takes seconds to import, and most processes never need it.
    wrapt.register_post_import_hook(_configure, "torch._inductor.config")
    wrapt.register_post_import_hook(_never_tune, "torch._inductor.runtime.triton_heuristics")


def _configure(config):
    config.compile_threads = 1  # Worker processes would have no device.
    config.use_static_cuda_launcher = False  # It bypasses Triton's driver.


def _never_tune(heuristics):
    """Tuning times each block size on the device. With no times to compare, the first serves."""
    tune = heuristics.cached_autotune

    def first_only(size_hints, configs, *args, **kwargs):
        return tune(size_hints, configs[:1], *args, **kwargs)

    heuristics.cached_autotune = first_only
