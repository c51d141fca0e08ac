import gc
import sys
import threading

import pyarrow as pa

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


def test_streams_that_are_cut_differently_are_joined_row_by_row():
    table = pa.table({"a": range(9), "b": list("abcdefghi")})
    left = (table.select(["a"])[slice(*it)] for it in [(0, 5), (5, 6), (6, 9)])
    right = (table.select(["b"])[slice(*it)] for it in [(0, 2), (2, 7), (7, 9)])
    assert pa.concat_tables(streams.side_by_side(left, right)).equals(table)
