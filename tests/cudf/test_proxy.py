"""cudf.pandas replaces the pandas module for good, so each case runs in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("cudf")

INSTALL = "import cudf.pandas; cudf.pandas.install()"
IMPORT_ORDERS = {
    "strcol first": f"import strcol; {INSTALL}",
    "strcol last": f"{INSTALL}; import pandas, strcol",
}
CHECKS = "accessor", "selection", "answers", "column_called_col", "bytes_stay_in_pandas"


def run(imports, *checks, **environment):
    calls = "; ".join(f"checks.{check}()" for check in checks)
    script = f"{imports}; from tests.cudf import proxy_checks as checks; {calls}"
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[2],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("order", IMPORT_ORDERS)
def test_proxies_without_a_device(order):
    run(IMPORT_ORDERS[order], *CHECKS, RAPIDS_NO_INITIALIZE="1", CUDA_VISIBLE_DEVICES="")


@pytest.mark.gpu
@pytest.mark.parametrize("order", IMPORT_ORDERS)
def test_proxies_on_the_gpu(order, request):
    imports, environment = IMPORT_ORDERS[order], {}
    if request.config.getoption("simulate"):
        imports += "; from tests import simulation; simulation.install()"
        environment["RAPIDS_NO_INITIALIZE"] = "1"  # It would set up a memory pool.
    run(imports, *CHECKS, "reaches_the_gpu", **environment)
