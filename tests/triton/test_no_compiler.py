"""Triton builds a C extension on first use, and slim containers have no compiler."""

import subprocess
import sys

PROGRAM = """
import os, sys, pyarrow as pa, torch, strcol
if not torch.cuda.is_available():
    from tests.simulation.cuda import runtime, tensors  # The device, with Triton's own driver.
    runtime.install()
    tensors.install()
os.environ.pop("CC", None)
os.environ.update(PATH="", TRITON_CACHE_DIR=sys.argv[1], TRITON_LIBCUDA_PATH=sys.argv[1])
for _ in range(2):
    print(strcol.sort(pa.array(["pear", None, "fig"]), device="cuda").to_pylist())
"""


def test_cuda_data_is_sorted_with_one_warning(device, tmp_path, pytestconfig):
    command = [sys.executable, "-W", "always::RuntimeWarning", "-c", PROGRAM, tmp_path]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.stdout == "['fig', 'pear', None]\n" * 2, done.stderr
    assert done.stderr.count("RuntimeWarning: Triton cannot start") == 1
