"""The simulated device refuses what a real one refuses, so that tests on it can fail."""

import types

import pyarrow as pa
import pytest
import torch

from tests.simulation.plugin import DEVICE_ONLY, Simulation

pytestmark = pytest.mark.usefixtures("simulated")


def test_device_and_host_tensors_are_kept_apart():
    on_host = torch.arange(3)
    on_device = on_host.cuda()
    on_host += 1
    assert (on_device * 2).tolist() == [0, 2, 4]
    with pytest.raises(RuntimeError, match="same device"):
        on_device + on_host
    with pytest.raises(TypeError, match="cuda:0 device type tensor to numpy"):
        on_device.numpy()


def test_new_tensors_hold_junk():
    assert torch.zeros(1, dtype=torch.uint8, device="cuda").new_empty(99).all()


def test_libcudf_is_called_through_its_real_signatures():
    plc = pytest.importorskip("pylibcudf")
    column, rows = (plc.Column.from_arrow(pa.array(values)) for values in (["a"], [1]))
    unchecked = plc.copying.OutOfBoundsPolicy.DONT_CHECK
    with pytest.raises(TypeError, match="incorrect type"):
        plc.copying.gather(column, rows, unchecked)
    with pytest.raises(AssertionError, match="out of bounds"):
        plc.copying.gather(plc.Table([column]), rows, unchecked)


@pytest.mark.parametrize(("passed", "skipped", "status"), [(9, 1, 0), (8, 2, 1), (0, 0, 1)])
def test_a_run_fails_if_too_few_gpu_tests_ran(passed, skipped, status):
    plugin = Simulation()
    for number, outcome in enumerate(["passed"] * passed + ["skipped"] * skipped):
        report = pytest.TestReport(
            str(number),
            ("", 0, ""),
            {},
            outcome,
            DEVICE_ONLY,
            "call",
            user_properties=[("gpu", True)],
        )
        plugin.pytest_runtest_logreport(report)
    config = types.SimpleNamespace(getoption={"simulated_share": 0.9}.get)
    session = types.SimpleNamespace(config=config, exitstatus=0)
    plugin.pytest_sessionfinish(session)
    assert session.exitstatus == status
