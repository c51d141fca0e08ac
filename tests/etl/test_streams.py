import gc
import sys
import threading

from strcol._files import streams


def test_a_stream_that_a_failure_left_behind_may_be_collected_on_its_own_thread(monkeypatch):
    ignored, dropped, collected = [], threading.Event(), threading.Event()
    monkeypatch.setattr(sys, "unraisablehook", lambda it: ignored.append(it.exc_value))

    def work(number):
        if number == 1:
            dropped.wait(30)
            gc.collect()
            collected.set()

    cycle = [streams.in_threads(work, range(2), 1)]  # as a traceback holds one
    cycle.append(cycle)
    next(cycle[0])
    del cycle
    dropped.set()
    assert collected.wait(30)
    assert ignored == []
