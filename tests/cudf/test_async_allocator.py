"""torch's cudaMallocAsync back end, which can be chosen only as a process starts."""

import os
import subprocess
import sys

import pytest

pytest.importorskip("cudf")

SCRIPT = """
import cudf, cupy, strcol, torch
from tests import oracle

assert torch.cuda.get_allocator_backend() == "cudaMallocAsync"
values = ["pear", None, "", "fig"]
series = cudf.Series(values)
for stream in torch.cuda.default_stream(), torch.cuda.Stream():
    with torch.cuda.stream(stream):
        # These three give cuDF the memory of RMM, of CuPy and of torch.
        assert strcol.StringColumn.from_cudf(series).to_cudf().to_arrow().to_pylist() == values
        taken = strcol.take(series, torch.as_tensor(cupy.array([3, 0])), engine="cudf")
        assert taken.to_arrow().to_pylist() == ["fig", "pear"]
        result = strcol.sort(series, engine="native")
        assert result.to_arrow().to_pylist() == oracle.pick(values, oracle.argsort(values))
"""


@pytest.mark.gpu
@pytest.mark.needs_device("torch's cudaMallocAsync allocator")
def test_memory_from_any_allocator_can_be_lent_to_cudf(pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
