"""`StringColumn` in eager mode, against the oracle."""

import dataclasses
import gc
import io
import operator
import pickle
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from strcol import StringColumn, Vocabulary
from strcol._core import tuning
from strcol._kernels import static
from tests import oracle, strings

any_length = strings.arrays(bounds=(0, 1, 3, 7, 8, 9, 13, 16, 55, 56, 57, 200))


def column_of(*values, device="cpu"):
    return StringColumn.from_arrow(pa.array(values, pa.string()), device)


def assert_exact(column, values):
    """Besides the values: offsets start at 0, nulls span nothing, and the padding is zero."""
    assert column.to_arrow().to_pylist() == values
    sizes = [len(value or b"") for value in values]
    assert column.offsets[0] == 0
    assert column.offsets.diff().tolist() == sizes
    assert not column.data[sum(sizes) :].any()


@given(any_length, strings.orders)
def test_sort(anywhere, array, order):
    column, values = StringColumn.from_arrow(array, anywhere), array.to_pylist()
    wanted = oracle.argsort(values, *order)
    assert column.argsort(*order).tolist() == wanted
    result = column.sort(*order)
    assert_exact(result, oracle.pick(values, wanted))
    assert (len(result.data), result.offsets.dtype) == (len(column.data), column.offsets.dtype)
    assert array.to_pylist() == values


@pytest.mark.parametrize("bound", range(58))
def test_every_bound_tells_the_last_byte_and_the_length_apart(anywhere, bound):
    stem = b"\xff" * max(0, bound - 1)
    values = [(stem + tail)[:bound] for tail in (b"\xff", b"\0", b"", b"\x7f", b"\x80")]
    values += [None, b"", bytes(bound), None]
    column = StringColumn.from_arrow(strings.build(values), anywhere)
    assert column.max_bytes == bound
    for order in strings.ORDERS:
        assert column.argsort(*order).tolist() == oracle.argsort(values, *order)


@pytest.mark.parametrize(
    ("bound", "layout"),
    [
        (0, (1, torch.int8)),
        (1, (1, torch.int16)),
        (3, (1, torch.int32)),
        (7, (1, torch.int64)),
        (8, (2, torch.int8)),
        (13, (2, torch.int64)),
        (55, (7, torch.int64)),
        (56, (8, torch.int8)),
    ],
)
def test_passes_are_as_few_and_narrow_as_the_bound_allows(bound, layout):
    assert static.key_layout(bound) == layout


@given(strings.arrays(min_rows=1), st.data())
def test_take(anywhere, array, data):
    column, rows = StringColumn.from_arrow(array, anywhere), len(array)
    picks = data.draw(st.lists(st.integers(-rows, rows - 1), max_size=12))
    flat = torch.tensor(picks, dtype=torch.int64, device=anywhere)
    for indices in (flat, flat[::2].int(), flat.expand(3, -1), flat.repeat(2, 1).T):
        taken = column.take(indices)
        wanted = oracle.pick(array.to_pylist(), indices.flatten().tolist())
        assert_exact(taken, wanted)
        assert len(taken.data) == indices.numel() * column.max_bytes
        assert_exact(taken.sort(), oracle.pick(wanted, oracle.argsort(wanted)))
    for indices in (picks, np.array(picks, np.int64)[::-1], range(rows - 1, -1, -2)):
        assert_exact(column.take(indices), oracle.pick(array.to_pylist(), indices))


@given(strings.arrays(), st.slices(45))
def test_slices(device, array, rows):
    part, wanted = StringColumn.from_arrow(array, device)[rows], array.to_pylist()[rows]
    assert part.to_arrow().to_pylist() == wanted
    assert part.is_valid().tolist() == [value is not None for value in wanted]
    assert part.argsort().tolist() == oracle.argsort(wanted)
    assert_exact(part.compact(), wanted)
    assert len(part.compact().data) == sum(len(value or b"") for value in wanted)


def test_strided_and_expanded_buffers(device):
    offsets = torch.tensor([0, 9, 3, 9, 4, 9, 6], device=device)[::2]
    data = torch.tensor([97], dtype=torch.uint8, device=device).expand(6)
    assert StringColumn(offsets, data, max_bytes=3).sort().to_arrow().to_pylist() == [
        "a",
        "aa",
        "aaa",
    ]


@given(any_length, st.data())
def test_comparisons(anywhere, array, data):
    column, values = StringColumn.from_arrow(array, anywhere), array.to_pylist()
    constants = st.one_of(strings.values(20), st.sampled_from([v or b"" for v in [None, *values]]))
    value = data.draw(constants)
    tests = {name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")}
    for name, test in (tests | {"startswith": bytes.startswith}).items():
        wanted = [row is not None and test(row, value) for row in values]
        assert getattr(column, name)(value).tolist() == wanted, name
    for size in (0, 3, 25):
        chosen = data.draw(st.lists(constants, min_size=size, max_size=size))
        assert column.isin(chosen).tolist() == [row in chosen for row in values]


@given(strings.arrays(), st.randoms(use_true_random=False))
def test_partition_and_select(anywhere, array, rng):
    column, values = StringColumn.from_arrow(array, anywhere), array.to_pylist()
    first, second = ([rng.random() < 0.4 for _ in values] for _ in range(2))
    masks = torch.tensor([first, second], dtype=torch.bool, device=anywhere)
    runs = [0 if one else 1 if two else 2 for one, two in zip(first, second, strict=True)]
    wanted, kept = oracle.pick(values, oracle.argsort(runs)), runs.count(0)

    parted, sizes = column.partition(*masks)
    assert_exact(parted, wanted)
    assert (sizes.tolist(), sizes.dtype) == ([kept, runs.count(1)], torch.int64)
    chosen, count = column.select(masks[0])
    assert_exact(chosen, wanted[:kept] + [None] * (len(values) - kept))
    assert count.tolist() == kept


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.binary(), pa.large_binary()])
def test_arrow_buffers_are_shared_both_ways(kind):
    array = pa.array(["pear", None, "fig"] * 10, kind)[11:20]
    validity, offsets, data = (buffer.address for buffer in array.buffers())
    column, wanted = StringColumn.from_arrow(array), array.to_pylist()
    assert column.data.data_ptr() == data
    assert column.offsets.data_ptr() == offsets + 11 * column.offsets.element_size()
    assert (column.mask.data_ptr(), column.mask_offset) == (validity + 1, 3)

    del array
    gc.collect()
    assert column.to_arrow().to_pylist() == wanted
    result = column.sort()
    back = result.to_arrow()
    assert back.type == kind
    tensors = result.mask, result.offsets, result.data
    assert [buffer.address for buffer in back.buffers()] == [t.data_ptr() for t in tensors]


def test_other_arrow_layouts_are_copied_in():
    for array in (
        pa.chunked_array([["b"], [], [None, "a"]]),
        pa.array(["b", None, "a"], pa.string_view()),
    ):
        assert StringColumn.from_arrow(array).sort().to_arrow().to_pylist() == ["a", "b", None]


def test_bytes_that_are_not_text_come_out_as_binary():
    column = StringColumn(torch.tensor([0, 1]), torch.tensor([255], dtype=torch.uint8), max_bytes=1)
    assert column.to_arrow().to_pylist() == [b"\xff"]


def test_offsets_widen_when_the_capacity_needs_it():
    column = column_of("x" * 1024).to("meta")
    for rows, dtype in ((2**21 - 1, torch.int32), (2**21, torch.int64)):
        assert (
            column.take(torch.empty(rows, dtype=torch.int64, device="meta")).offsets.dtype == dtype
        )


def test_is_an_immutable_value_that_can_be_saved():
    column = column_of("b", None, "a")[1:]
    with pytest.raises(dataclasses.FrozenInstanceError):
        column.max_bytes = 9
    file = io.BytesIO()
    torch.save(column.compact(), file)
    file.seek(0)
    for copy in (pickle.loads(pickle.dumps(column)), torch.load(file)):
        assert copy.to_arrow().to_pylist() == [None, "a"]


BYTES = torch.zeros(80, dtype=torch.uint8)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda c: c.take([3]), IndexError, "out of range"),
        (lambda c: c.take([-4]), IndexError, "out of range"),
        (lambda c: c[:0].take([0]), IndexError, "out of range"),
        (lambda c: c.take([0.5]), TypeError, "indices must be a tensor of"),
        (lambda c: c.take(torch.tensor([True])), TypeError, "not torch.bool"),
        (lambda c: c.take(torch.tensor([0], device="meta")), ValueError, "indices is on meta"),
        (lambda c: c.select(torch.tensor([True])), ValueError, "length 1, but the column has 3"),
        (lambda c: c.select(torch.ones(3)), TypeError, "torch.bool"),
        (lambda c: c.sort("descending"), TypeError, "True or False"),
        (lambda c: c.eq(None), TypeError, "is_valid"),
        (lambda c: c.isin("abc"), TypeError, "collection"),
        (lambda c: StringColumn.from_arrow(pa.array([1])), TypeError, "not int64"),
        (lambda c: StringColumn.from_arrow(["a"]), TypeError, "not list"),
        (lambda c: StringColumn.from_cudf(["a"]), TypeError, "cudf.Series"),
        (lambda c: StringColumn([0], c.data, max_bytes=1), TypeError, "offsets must be a tensor"),
        (lambda c: StringColumn(c.offsets[:0], c.data, max_bytes=1), ValueError, "rows \\+ 1"),
        (lambda c: StringColumn(c.offsets, c.data, BYTES[:0], max_bytes=3), ValueError, "mask"),
        (lambda c: StringColumn(c.offsets, c.data, max_bytes=-1), ValueError, "negative"),
    ],
)
def test_bad_arguments(cpu_kernels, call, kind, message):
    with pytest.raises(kind, match=message):
        call(column_of("abc", None, "d"))


@pytest.mark.parametrize(
    ("offsets", "bound"),
    [([0, 3, 4], 2), ([0, 70, 71], 60), ([0, 5, 3], 9), ([0, 79, 81], 99), ([-1, 2, 3], 9)],
)
def test_a_false_bound_or_bad_offsets_fail_every_operation(cpu_kernels, offsets, bound):
    column = StringColumn(torch.tensor(offsets), BYTES, max_bytes=bound)
    sound = column_of("a", "b")
    for call in (
        column.argsort,
        column.sort,
        column.factorize,
        column.tolist,
        lambda: column.take([0, 1]),
        lambda: column.select(torch.tensor([True, True])),
        lambda: column.eq("a"),
        lambda: column.startswith("a"),
        lambda: column.isin(["a"]),
        lambda: column.searchsorted(sound),
        lambda: sound.searchsorted(column),
        lambda: sound.isin(column),
        lambda: sound.startswith(column),
        lambda: sound < column,
        lambda: torch.cat([sound, column]),
        lambda: Vocabulary(sound)(column),
    ):
        with pytest.raises(ValueError, match="max_bytes"):
            call()


@pytest.mark.parametrize("cpu_kernels", ["without numba", "numba"], indirect=True)
def test_rows_that_overlap_under_a_null_cannot_overrun_the_result(cpu_kernels):
    mask = torch.tensor([0b101], dtype=torch.uint8)
    column = StringColumn(torch.tensor([0, 4, 0, 4]), BYTES[:4], mask, max_bytes=4)
    with pytest.raises(ValueError, match="offsets decrease"):
        column.select(column.is_valid())


def test_a_large_take_is_shared_between_threads(monkeypatch):
    monkeypatch.setattr(tuning, "CPU_NUMBA_MIN_BYTES", 0)
    monkeypatch.setattr(tuning, "CPU_ROWS_PER_THREAD", 100)
    values, rows = strings.generate("two letters", 500, nulls=0.1), range(499, -500, -1)
    column = StringColumn.from_arrow(strings.build(values, skip=3))
    assert_exact(column.take(rows), oracle.pick(values, rows))


def test_small_work_on_a_large_column_does_not_start_numba():
    script = """import sys, torch, strcol
column = strcol.StringColumn.from_list([f"row {row}" for row in range(100_000)])
batch = column.take(torch.arange(256))
batch.sort(), batch.factorize(), column[:32].sort(), torch.cat([column[:3], column[7:9]])
column == "row 7", column.isin(batch), column[7], strcol.Vocabulary(batch)(column)
sys.exit("numba" in sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("bound", [2**31, 2**32, sys.maxsize])
def test_a_bound_may_exceed_what_the_offsets_hold(device, bound):
    column = dataclasses.replace(column_of("b", "a", "b", device=device), max_bytes=bound)
    assert column.argsort().tolist() == [1, 0, 2]
    assert column.factorize()[0].tolist() == [1, 0, 1]
    assert column.isin(column[1:2]).tolist() == [False, True, False]
