"""CUDA alone: no synchronisation, side streams, graph replay, and large columns."""

import contextlib
import subprocess
import sys
import warnings

import numpy as np
import pyarrow as pa
import pytest
import torch

import strcol
from strcol import StringColumn
from strcol._core import tuning
from strcol._core.order import Order
from strcol._kernels import sorting
from strcol._kernels.on_tensors import TorchKernels
from strcol._tensor import graph
from tests import oracle, strings


def batch(kind, rows, device, nulls=0.1, skip=0):
    values = strings.generate(kind, rows, nulls)
    return values, StringColumn.from_arrow(strings.build(values, skip=skip), device)


def pipeline(column, rows):
    return column.select(column.ge("a"))[0].sort(), column.take(rows)


def assert_pipeline(result, values, rows):
    chosen = sorted(value for value in values if value is not None and value >= b"a")
    assert result[0].to_arrow().to_pylist() == chosen + [None] * (len(values) - len(chosen))
    assert result[1].to_arrow().to_pylist() == oracle.pick(values, rows.tolist())


@contextlib.contextmanager
def synchronisation_forbidden():
    with warnings.catch_warnings(action="ignore"):  # torch calls the mode a prototype.
        torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.gpu
@pytest.mark.parametrize("size", [100, 5_000, 100_000])
def test_static_path_never_synchronises(size):
    (values, column), rows = batch("any bytes", size, "cuda"), torch.arange(50, device="cuda")
    with synchronisation_forbidden():
        result = pipeline(column, rows)
        with pytest.raises(RuntimeError, match="synchroniz"):
            column.compact()
    assert_pipeline(result, values, rows)


@pytest.mark.gpu
def test_lookups_never_synchronise():
    (values, column), words = batch("few", 100, "cuda"), [b"value-1", b""]
    vocabulary = strcol.Vocabulary(words).cuda()
    with synchronisation_forbidden():
        _, uniques, _ = torch.cat([column, column[50:]]).factorize()
        same = uniques[uniques.searchsorted(column)] == column
        ids, present = vocabulary(column), column.isin(uniques)
    assert same.tolist() == present.tolist() == [value is not None for value in values]
    assert ids.tolist() == [words.index(value) if value in words else -1 for value in values]


@pytest.mark.gpu
@pytest.mark.needs_device("which stream a kernel runs on")
def test_work_follows_the_current_stream():
    (values, column), rows = batch("any bytes", 5_000, "cuda"), torch.arange(50, device="cuda")
    pipeline(column, rows)
    late = StringColumn(
        column.offsets, torch.zeros_like(column.data), column.mask, max_bytes=20, _binary=True
    )
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)  # A kernel on any other stream would see only zeros.
        late.data.copy_(column.data)
        assert_pipeline(pipeline(late, rows), values, rows)


@pytest.mark.gpu
@pytest.mark.parametrize("size", [100, 5_000, 100_000])
@pytest.mark.needs_device("CUDA graphs")
def test_graph_replays_on_new_data(size):
    rows = torch.arange(50, device="cuda")
    replay = strcol.capture(pipeline, batch("two letters", size, "cuda")[1], rows)
    batches = [batch("any bytes", size, "cuda", skip=3), batch("few", size, "cuda", nulls=0)]
    results = [replay(column, -rows) for _, column in batches]
    for result, (values, _) in zip(results, batches, strict=True):
        assert_pipeline(result, values, -rows)


@pytest.mark.gpu
@pytest.mark.parametrize("kind", strings.KINDS)
def test_large_columns(kind, request, monkeypatch):
    rows = 600_000
    if request.config.getoption("simulate"):  # The same path, on as many rows as time allows.
        rows = 20_000
    monkeypatch.setattr(tuning, "GPU_ADAPTIVE_MIN_WORDS", rows)
    monkeypatch.setattr(tuning, "GPU_DICTIONARY_MIN_ROWS", rows)
    values, order = strings.generate(kind, rows, nulls=0.05), Order(True, False)
    found = strcol.argsort(strings.build(values), **order._asdict(), engine="native", device="cuda")
    assert found.to_pylist() == oracle.argsort(values, *order)


@pytest.mark.gpu
@pytest.mark.needs_device("a sort of 2 GiB in reasonable time")
def test_addresses_past_32_bits():
    column = StringColumn.from_arrow(pa.array([b"b" * 50, b"a" * 50]), "cuda")
    rows = 45_000_000
    large = column.take(torch.arange(rows, device="cuda") % 2)
    assert large.offsets.dtype == torch.int64
    positions = sorting.argsort(TorchKernels("cuda"), large._strings, Order()).cpu().numpy()
    assert np.array_equal(positions, np.r_[1:rows:2, 0:rows:2])
    assert large.sort()[rows - 1 :].compact().to_arrow().to_pylist() == [b"b" * 50]


@pytest.mark.gpu
@pytest.mark.needs_device("how an assertion in a kernel reaches the caller")
@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("column.take([0, 2])", "index is out of range"),
        ("dataclasses.replace(column, max_bytes=2).sort()", "longer than max_bytes"),
    ],
)
def test_bad_input_ends_in_an_error_that_names_it(call, message):
    """The assertion ends the process's use of the device, so each has a process of its own."""
    script = f"""
import dataclasses, strcol
column = strcol.StringColumn.from_list(["abc", "d"], "cuda")
print({call}.tolist())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_a_graphs_buffers_take_any_batch_that_fits(device):
    buffers = graph.reserve(batch("two letters", 100, device)[1])
    for values, column in (
        batch("few", 100, device, nulls=0),
        batch("skewed", 100, device, skip=3),
    ):
        graph.refill(buffers, column)
        assert buffers.to_arrow().to_pylist() == values
    values, large = batch("any bytes", 2000, device)
    graph.refill(buffers, large[1900:])
    assert buffers.to_arrow().to_pylist() == values[1900:]

    for misfit in (large, batch("shared prefix", 100, device)[1], torch.zeros(100)):
        with pytest.raises(ValueError, match="cannot replay"):
            graph.refill(buffers, misfit)


def test_capture_needs_cuda():
    with pytest.raises(ValueError, match="one CUDA device, but got cpu"):
        strcol.capture(StringColumn.sort, batch("few", 5, "cpu")[1])
