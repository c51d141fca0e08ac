"""Whole operations through the Triton kernels equal the oracle."""

import pyarrow as pa
import pytest
import torch
from hypothesis import given, settings
from torch.utils._python_dispatch import TorchDispatchMode

from bench.columns import bank_job
from strcol import StringColumn
from strcol._core import tuning
from strcol._core.order import Key, Order
from strcol._engines.native import NativeEngine
from strcol._kernels import adaptive, dispatch
from strcol._kernels.on_tensors import TorchKernels
from strcol._verbs.top_k import by_pivot
from tests import oracle, strings
from tests.simulation.ptx.kernel import DeviceFault


@pytest.mark.parametrize("tile_sort_rows", [0, 1000], ids=["passes", "tiles"])
@settings(max_examples=10)
@given(strings.arrays(max_rows=24), strings.orders)
def test_static_sort(device, tiny_blocks, monkeypatch, tile_sort_rows, array, order):
    monkeypatch.setattr(tuning, "GPU_TILE_SORT_MAX_ROWS", tile_sort_rows)
    column, values = StringColumn.from_arrow(array, device), array.to_pylist()
    wanted = oracle.argsort(values, *order)
    assert column.argsort(*order).tolist() == wanted
    assert column.sort(*order).to_arrow().to_pylist() == oracle.pick(values, wanted)


@pytest.mark.parametrize(("number", "kind"), list(enumerate(strings.KINDS)))
def test_adaptive_sort(device, monkeypatch, number, kind):
    monkeypatch.setattr(tuning, "GPU_DICTIONARY_MIN_ROWS", 1 if number % 2 == 0 else 10**9)
    monkeypatch.setattr(tuning, "GPU_SMALL_TIE_ROWS", 4)
    monkeypatch.setattr(tuning, "GPU_ADAPTIVE_MIN_WORDS", 0)
    values = strings.generate(kind, 500, nulls=0.1 * (number < 9))
    order = strings.ORDERS[number % 4]
    column = StringColumn.from_arrow(strings.build(values, skip=5), device)._strings
    found = adaptive.argsort(TorchKernels(device), column, order)
    assert found.tolist() == oracle.argsort(values, *order)


def test_dictionary_settles_collisions_or_gives_up(device, monkeypatch):
    monkeypatch.setattr(tuning, "GPU_DICTIONARY_VALUES", 32)
    monkeypatch.setattr(tuning, "FEW_VALUES_SHARE", 1)
    monkeypatch.setattr(tuning, "ROWS_PER_VALUE", 1)
    values = [b"%d" % (row * row % 59) for row in range(300)]
    kernels, column = TorchKernels(device), StringColumn.from_arrow(strings.build(values), device)
    codes, used, examples, _ = kernels.encode(column._strings)
    example_of = dict(zip(used.tolist(), examples.tolist(), strict=True))
    assert [values[example_of[code]] for code in codes.tolist()] == values
    assert used.max() >= 4 * 32, "some values should have needed a second table"
    many = StringColumn.from_arrow(strings.build([b"%d" % row for row in range(300)]), device)
    assert kernels.encode(many._strings) is None


@pytest.mark.parametrize("length", [0, 7, 8, 47, 55])
def test_runs_of_values_that_differ_only_at_their_ends(device, length):
    """Whole warps of one value share a search, and those that span two values must not."""
    pool = [None, *(b"p" * length + tail for tail in (b"", b"\0", b"a"))]
    values = [pool[row * row // 7 % 4] for row in range(9_001)]
    column = StringColumn.from_arrow(strings.build(values), device)
    assert column.argsort(descending=True).tolist() == oracle.argsort(values, True)


def test_selection_verbs(device):
    values = strings.generate("skewed", 200, nulls=0.1)
    column = StringColumn.from_arrow(strings.build(values, skip=3), device)
    engine, keys = NativeEngine(device), [Key(column._strings, Order())]
    assert by_pivot(engine, keys, 5).tolist() == oracle.argsort(values)[:5]
    assert engine.unique_rows(keys, "last").tolist() == oracle.distinct([values], "last")
    chosen, count = column.select(column.startswith("1"))
    wanted = [value for value in values if value and value.startswith(b"1")]
    assert chosen.to_arrow().to_pylist() == wanted + [None] * (200 - int(count))


@pytest.mark.parametrize("descending", [False, True])
def test_bank_job(device, descending, monkeypatch):
    monkeypatch.setattr(tuning, "GPU_DICTIONARY_MIN_ROWS", 0)
    jobs = bank_job()
    column, values = StringColumn.from_arrow(jobs, device), jobs.to_pylist()
    wanted = oracle.argsort(values, descending)
    positions = column.argsort(descending)
    assert positions.tolist() == wanted
    assert column.take(positions).to_arrow().to_pylist() == oracle.pick(values, wanted)
    found = adaptive.argsort(TorchKernels(device), column._strings, Order(descending))
    assert found.tolist() == wanted


def test_bad_input_trips_an_assertion_before_any_stray_read(launches):
    """On a GPU, the first of these would end the process's use of the device."""
    column = StringColumn.from_arrow(pa.array(["abc", "d"]), "cuda")
    with pytest.raises(DeviceFault, match=r"assertion: .*index is out of range"):
        column.take(torch.tensor([0, 2], device="cuda"))
    with pytest.raises(DeviceFault, match=r"assertion: .*longer than max_bytes"):
        StringColumn(column.offsets, column.data, max_bytes=2).argsort()
    with pytest.raises(DeviceFault, match=r"assertion: .*outside the data"):
        StringColumn(column.offsets, column.data[:3], max_bytes=3).take([1])
    # Each valid row is sound, but the offsets go back under the null, so the rows overlap.
    offsets, mask = torch.tensor([0, 4, 0, 4]), torch.tensor([0b101], dtype=torch.uint8)
    with pytest.raises(DeviceFault, match=r"assertion: .*offsets decrease"):
        StringColumn(offsets.cuda(), column.data, mask.cuda(), max_bytes=4).sort()


class Work(TorchDispatchMode):
    """Records the ATen operators that would launch a kernel or read a value back."""

    FREE = ("empty", "new_empty", "empty_like")

    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        name = operator.overloadpacket.__name__
        if not operator.is_view and name not in self.FREE:
            self.names.append(name)
        return operator(*args, **(kwargs or {}))


@pytest.mark.parametrize(
    ("operation", "rows", "kernels", "operators"),
    [
        (lambda column, rows, mask: column.take(rows), 20, 1, []),
        (lambda column, rows, mask: column.take(rows), 70, 2, []),
        (lambda column, rows, mask: column.select(mask), 20, 3, []),
        (lambda column, rows, mask: column.partition(mask, mask), 70, 4, []),
        (lambda column, rows, mask: column.sort(), 8, 2, []),
        (lambda column, rows, mask: column.sort(), 20, 3, []),
        (lambda column, rows, mask: column.sort(), 70, 5, []),
        (lambda column, rows, mask: column.sort(), 90, 4, ["sort", "sort", "index"]),
    ],
    ids=["few", "take", "select", "partition", "one tile", "one merge", "two merges", "passes"],
)
def test_launches_per_call(launches, tiny_blocks, monkeypatch, operation, rows, kernels, operators):
    monkeypatch.setattr(tuning, "GPU_TILE_SORT_MAX_ROWS", 80)
    monkeypatch.setattr(tuning, "GPU_ONE_LAUNCH_ROWS", 64)
    monkeypatch.setattr(dispatch, "is_in_torch_dispatch_mode", lambda: False)
    column = StringColumn.from_arrow(pa.array(["entrepreneur.", None] * (rows // 2)), "cuda")
    numbers = torch.arange(rows, device="cuda")
    arguments = column, numbers, numbers % 3 == 0
    with Work() as work:
        operation(*arguments)
    assert (len(launches), work.names) == (kernels, operators)
