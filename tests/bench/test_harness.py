import itertools

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from bench import checks, columns
from bench.cpu import memory
from bench.harness import MAX_SAMPLES, Case, Contender, Settings, Trial, Unavailable, run_case


def measure(tmp_path, *contenders, **settings):
    case = Case("sort", "toy", "3", lambda: Trial(3, 9, contenders))
    return list(run_case(case, Settings(tmp_path, **{"seconds": 0} | settings)))


def raising(error):
    def run():
        raise error

    return run


def test_contenders_warm_up_and_then_alternate(tmp_path):
    calls = []
    pair = [Contender(name, lambda name=name: calls.append(name), lambda _: True) for name in "ab"]
    rows = measure(tmp_path, *pair)
    assert "".join(calls) == "ab" + "ab" + "ba" + "ab"
    assert [len(row["samples_ms"]) for row in rows] == [3, 3]
    assert all(row["median_ms"] == sorted(row["samples_ms"])[1] for row in rows)


def test_spare_time_buys_more_samples(tmp_path):
    (row,) = measure(tmp_path, Contender("a", list, lambda _: True), seconds=float("inf"))
    assert len(row["samples_ms"]) == MAX_SAMPLES


def test_one_wrong_result_forfeits_every_time(tmp_path):
    (row,) = measure(tmp_path, Contender("a", itertools.count().__next__, lambda call: call != 3))
    assert row["error"] == "wrong result"
    assert "median_ms" not in row


def test_a_failure_or_a_skip_leaves_the_others_measured(tmp_path):
    broken, absent, fine = measure(
        tmp_path,
        Contender("broken", raising(MemoryError("full")), bool),
        Contender("absent", raising(Unavailable("no such peer")), bool),
        Contender("fine", lambda: True, bool),
    )
    assert broken["error"] == "MemoryError: full"
    assert absent["skipped"] == "no such peer"
    assert len(fine["samples_ms"]) == 3


def test_nothing_starts_after_the_deadline(tmp_path):
    (row,) = measure(tmp_path, Contender("a", lambda: True, bool), deadline=0)
    assert "out of time" in row["skipped"]


def test_a_check_ignores_layout_but_not_values():
    is_right = checks.equals(pa.array(["a", "b", None]))
    assert is_right(pa.chunked_array([["a"], ["b", None]], pa.large_string()))
    for wrong in (["b", "a", None], ["a", "b", ""], ["a", "b"]):
        assert not is_right(pa.array(wrong))


@pytest.mark.parametrize("order", [[0, 1, 2], [1, 1, 0], [1, 2], [1, 1, 2, 0]])
def test_a_false_order_is_not_proven(order):
    with pytest.raises(ValueError, match="does not sort"):
        checks.proven_sorted(pa.array(["c", "a", "b"]), pa.array(order))


@pytest.mark.parametrize(
    ("name", "lengths"),
    [(columns.RANDOM, (4, 20)), (columns.PREFIXED, (35, 35)), ("100-byte URLs", (100, 100))],
)
def test_generated_columns_match_their_names(name, lengths):
    column = columns.GENERATED[name](1000)
    assert tuple(pc.min_max(pc.binary_length(column)).as_py().values()) == lengths
    assert len(column.unique()) == 1000
    assert column.equals(columns.GENERATED[name](1000))


def test_peak_memory_sees_scratch_space(tmp_path):
    # Arrow's sort holds 8 bytes of position for each row while it writes the output.
    rows = 600_000
    try:
        extra = memory.extra_bytes(columns.random_letters(rows), "arrow", Settings(tmp_path))
    except Unavailable as reason:
        pytest.skip(str(reason))
    assert 4 * rows < extra < 100 * rows
