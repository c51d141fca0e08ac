"""What `pytest --simulate` adds to a run."""

import collections

import pytest

from tests import simulation

DEVICE_ONLY = "only a device can show"

# What a `needs_device` mark would say, for tests whose `gpu` mark comes with a parameter.
_NEED_A_DEVICE = {
    "test_past_2_gib.py": "work on 2 GiB in reasonable time",
    "test_script[gpu_cluster.py": "a dask-cuda cluster",
    "test_uncompiled_contenders_are_right": "the times that the benchmarks take",
}


class Simulation:
    """Skips what needs a device, and counts the `gpu` tests."""

    def __init__(self):
        simulation.install()
        self._outcomes = {}

    def pytest_collection_modifyitems(self, items):
        for item in items:
            if item.get_closest_marker("gpu"):
                item.user_properties.append(("gpu", True))
                needs = [what for part, what in _NEED_A_DEVICE.items() if part in item.nodeid]
                for what in [*needs, *(mark.args[0] for mark in item.iter_markers("needs_device"))]:
                    item.add_marker(pytest.mark.skip(f"{DEVICE_ONLY} {what}"))

    def pytest_runtest_logreport(self, report):
        if ("gpu", True) in report.user_properties and (report.when == "call" or not report.passed):
            outcome = report.outcome
            if report.skipped:
                outcome = "need a device" if DEVICE_ONLY in str(report.longrepr) else "skipped"
            self._outcomes[report.nodeid] = outcome

    def _falls_short(self, config):
        passed = sum(outcome == "passed" for outcome in self._outcomes.values())
        required = config.getoption("simulated_share") * max(1, len(self._outcomes))
        return passed < required

    def pytest_sessionfinish(self, session):
        is_worker = hasattr(session.config, "workerinput")  # It sees only part of the run.
        if not is_worker and session.exitstatus == 0 and self._falls_short(session.config):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter, config):
        counts = collections.Counter(self._outcomes.values())
        parts = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
        terminalreporter.line(f"Simulated, with no GPU: {counts.total()} gpu tests ({parts})")
        if self._falls_short(config):
            share = config.getoption("simulated_share")
            terminalreporter.line(f"FAILED: fewer than {share:.0%} of them passed", red=True)
