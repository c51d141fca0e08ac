"""What the simulated device has been asked to do, and how long simulating that took."""

import collections
import functools
import time

# "operators" are torch's that would launch a kernel, and "waits" are of the host for the device.
counts = collections.Counter()
simulating_seconds = 0.0
_depth = 0


def off_the_clock(function):
    """Add the time in `function` to `simulating_seconds`, so that a caller can leave it out."""

    @functools.wraps(function)
    def timed(*args, **kwargs):
        global _depth, simulating_seconds
        _depth, start = _depth + 1, time.perf_counter()
        try:
            return function(*args, **kwargs)
        finally:
            _depth -= 1
            if _depth == 0:
                simulating_seconds += time.perf_counter() - start

    return timed
