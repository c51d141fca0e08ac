import pytest


@pytest.fixture
def host_memory(simulated):
    """For tests that build and read cuDF's buffers through `host`."""


@pytest.fixture
def spill_manager():
    """Make every cuDF buffer that the test creates spillable."""
    from cudf.core.buffer import spill_manager

    before, manager = spill_manager.get_global_manager(), spill_manager.SpillManager()
    spill_manager.set_global_manager(manager)
    yield manager
    manager._buffers.clear()
    spill_manager.set_global_manager(before)
