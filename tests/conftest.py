import importlib.util
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("STRCOL_EXAMPLES", "40")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

DATA = Path(os.environ.get("STRCOL_DATA") or Path(__file__).parents[2] / "shared" / "data")


# A GPU machine may have little besides torch, and `pytest -m gpu` must still collect there.
_NEEDS = {
    "dask": ["dask", "distributed"],
    "etl/test_cluster.py": ["distributed"],
    "etl/test_cluster_local.py": ["distributed"],
    "tables/test_capsules.py": ["duckdb", "polars"],
    "tables/test_polars.py": ["polars"],
}
collect_ignore = [
    path for path, modules in _NEEDS.items() if not all(map(importlib.util.find_spec, modules))
]


def pytest_addoption(parser):
    parser.addoption(
        "--simulate", action="store_true", help="run the gpu tests on a simulated device"
    )
    parser.addoption(
        "--simulated-share",
        type=float,
        default=0,
        help="with --simulate, fail unless this share of the gpu tests runs and passes",
    )


def pytest_configure(config):
    for marker in (
        "needs_device(what): a gpu test of something that the simulation cannot show",
        "simulated: runs only with --simulate",
        "cudf: is in tests/cudf",
    ):
        config.addinivalue_line("markers", marker)
    # Triton 3.9 announces a new default for floating point when Inductor compiles a kernel.
    config.addinivalue_line("filterwarnings", "ignore:TRITON_DEFAULT_FP_FUSION is unset")
    if config.getoption("simulate"):
        from tests.simulation.plugin import Simulation

        config.pluginmanager.register(Simulation())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "simulated" in item.fixturenames:
            item.add_marker("simulated")
        if item.path.parent.name == "cudf":
            item.add_marker("cudf")


def pytest_terminal_summary(terminalreporter):
    for path in collect_ignore:
        terminalreporter.line(f"NOT COLLECTED tests/{path}: needs {' and '.join(_NEEDS[path])}")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")


@pytest.fixture(autouse=True)
def _no_engine_override(monkeypatch):
    monkeypatch.delenv("STRCOL_ENGINE", raising=False)


@pytest.fixture
def simulated(request):
    """For tests that look inside the simulation, and so cannot run on a GPU."""
    if not request.config.getoption("simulate"):
        pytest.skip("needs the simulated device; run pytest --simulate")


@pytest.fixture
def launches(simulated):
    """A record of each kernel that the simulator has run during the test."""
    driver = pytest.importorskip("tests.simulation.cuda.triton_driver")
    driver.launches.clear()
    return driver.launches


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, which are not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent; point STRCOL_DATA at them")
    return DATA


@pytest.fixture(
    scope="module",
    params=[
        pytest.param({"engine": "arrow"}, id="arrow"),
        pytest.param({"engine": "native"}, id="native"),
        pytest.param({"engine": "native", "device": "cuda"}, id="cuda", marks=pytest.mark.gpu),
        pytest.param({"engine": "cudf"}, id="cudf", marks=pytest.mark.gpu),
    ],
)
def route(request):
    """Keyword arguments that send a call to each engine in turn."""
    if request.param["engine"] == "cudf":
        pytest.importorskip("cudf")
    return request.param
