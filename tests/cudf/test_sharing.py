"""Buffers pass between real cuDF classes and tensors without a copy."""

import gc
import weakref

import pytest

pytest.importorskip("cudf")

import cudf
import pyarrow as pa
import pylibcudf as plc
import torch

import strcol
from strcol._interop.cudf import layout, memory
from strcol._interop.cudf.column import DeviceColumn
from strcol._interop.torch import tensors
from tests.cudf import host

pytestmark = pytest.mark.usefixtures("host_memory")

VALUES = ["pear", None, "", "é", "apple", "pear", None, "a\0b", "zz", "a", None, "kiwi"]
WIDTHS = pytest.mark.parametrize("kind", [pa.string(), pa.large_string()], ids=str)


def addresses(column):
    return column.offsets.data_ptr(), column.data.data_ptr(), column.mask.data_ptr()


@WIDTHS
def test_all_three_buffers_are_shared_both_ways(kind):
    series = host.series(pa.array(VALUES, kind))
    column = strcol.StringColumn.from_cudf(series)
    assert addresses(column) == host.pointers(series)
    assert column.max_bytes == 5
    back = column.to_cudf()
    assert host.pointers(back) == host.pointers(series)
    assert host.read(back) == VALUES


@WIDTHS
@pytest.mark.parametrize("start", [1, 3, 8, 9])
def test_a_slice_is_shared_and_comes_back_rebased(kind, start):
    series = host.series(pa.array(VALUES, kind)[start:11])
    offsets, data, mask = host.pointers(series)
    column = strcol.StringColumn.from_cudf(series)
    width = column.offsets.itemsize
    assert addresses(column) == (offsets + start * width, data, mask + start // 8)
    assert column.to_arrow().to_pylist() == VALUES[start:11]

    back = column.to_cudf()
    assert host.pointers(back)[1] == data + int(column.offsets[0])
    assert host.read(back) == VALUES[start:11]
    host.assert_libcudf_can_read(back)


@pytest.mark.parametrize("values", [[], [None], [None, None], ["", ""], ["x"]], ids=str)
def test_columns_with_missing_buffers(values):
    column = strcol.StringColumn.from_cudf(host.series(pa.array(values, pa.string())))
    assert column.to_arrow().to_pylist() == values
    assert host.read(column.to_cudf()) == values


def test_a_column_of_no_rows_may_have_no_offsets():
    series = cudf.Series.from_pylibcudf(plc.Column(host.STRING, 0, None, None, 0, 0, []))
    assert len(strcol.StringColumn.from_cudf(series)) == 0


def test_an_arrow_mask_is_padded_and_the_rest_is_shared():
    column = strcol.StringColumn.from_arrow(pa.array(VALUES), "cuda")
    series = column.to_cudf()
    assert host.pointers(series)[:2] == addresses(column)[:2]
    assert host.read(series) == VALUES
    host.assert_libcudf_can_read(series)


def test_a_mask_that_is_not_word_aligned_is_moved():
    values = VALUES * 100
    column = strcol.StringColumn.from_cudf(host.series(pa.array(values)[8:40]))
    assert column.mask.data_ptr() % 4 == 1
    host.assert_libcudf_can_read(column.to_cudf())
    assert host.read(column.to_cudf()) == values[8:40]


def test_bytes_under_nulls_are_neither_measured_nor_handed_to_cudf():
    column = strcol.StringColumn.from_cudf(host.series(host.with_bytes_under_nulls(VALUES)))
    assert column.max_bytes == 5
    assert host.read(column.to_cudf()) == VALUES
    host.assert_libcudf_can_read(column.to_cudf())


def test_the_padding_of_a_bounded_take_is_left_out():
    taken = strcol.StringColumn.from_cudf(host.series(VALUES)).take([9, 1, 2, 9])
    series = taken.to_cudf()
    assert host.read(series) == ["a", None, "", "a"]
    assert series._column.plc_column.data().size == 2
    host.assert_libcudf_can_read(series)


def test_the_longest_row_is_found_in_any_block(monkeypatch):
    monkeypatch.setattr(tensors, "_MEASURED_ROWS", 5)
    for row in range(len(VALUES)):
        values = [*VALUES[:row], "x" * 9, *VALUES[row:]]
        assert DeviceColumn(host.column(host.with_bytes_under_nulls(values))).max_bytes == 9


def test_borrowed_memory_lives_as_long_as_the_tensor():
    series = host.series(VALUES)
    alive = weakref.ref(series._column.plc_column.data().owner.owner.obj)
    column = strcol.StringColumn.from_cudf(series)
    del series
    gc.collect()
    assert alive() is not None
    assert column.to_arrow().to_pylist() == VALUES
    del column
    gc.collect()
    assert alive() is None


def test_lent_memory_lives_as_long_as_the_series():
    values = torch.arange(5, device="cuda")
    alive = weakref.ref(values)
    series = cudf.Series.from_pylibcudf(layout.from_values(values))
    del values
    gc.collect()
    assert alive() is not None
    assert host.read(series) == [0, 1, 2, 3, 4]
    del series
    gc.collect()
    assert alive() is None


@pytest.mark.skipif(cudf.__version__ < "26.08", reason="copy-on-write is off by default")
def test_copy_on_write_counts_a_borrower():
    buffer = host.column(pa.array([1, 2])).plc_column.data()
    tensor = memory.borrow(buffer)
    assert len(buffer.owner._slices) == 2  # cuDF writes in place only when this is 1.
    del tensor
    assert len(buffer.owner._slices) == 1


def test_a_buffer_cannot_spill_while_borrowed_and_can_afterwards(spill_manager):
    series = host.series(VALUES)
    assert [buffer.spillable for buffer in spill_manager.buffers()] == [True] * 3
    column = strcol.StringColumn.from_cudf(series)
    assert [buffer.spillable for buffer in spill_manager.buffers()] == [False] * 3
    del column
    assert [buffer.spillable for buffer in spill_manager.buffers()] == [True] * 3


def test_a_sort_leaves_its_input_and_its_result_spillable(spill_manager):
    frame = host.frame({"k": VALUES, "n": range(12)})
    result = frame.col.tsort()
    assert len(result) == 12
    assert [buffer.spillable for buffer in spill_manager.buffers()] == [True] * 9


def test_the_owner_waits_for_the_borrower_before_the_memory_is_freed():
    class Stream(str):
        def wait_stream(self, other):
            events.append(f"{self} waits for {other}")

    events, tensor = [], torch.arange(3)
    weakref.finalize(tensor, events.append, "freed")
    loan = memory.Loan.of_tensor(tensor)
    memory._order(loan, owner=Stream("torch"), borrower=Stream("cuDF"))
    del tensor
    assert events == ["cuDF waits for torch"]
    del loan
    assert events == ["cuDF waits for torch", "torch waits for cuDF", "freed"]


def test_only_strings_are_accepted():
    with pytest.raises(TypeError, match=r"cudf\.Series of strings, not DataFrame"):
        strcol.StringColumn.from_cudf(host.frame({"k": VALUES}))
    with pytest.raises(TypeError, match="must hold strings, not int64"):
        strcol.StringColumn.from_cudf(host.series([1, 2]))
    with pytest.raises(TypeError, match="must hold strings, not category"):
        strcol.StringColumn.from_cudf(host.series(pa.array(["a"]).dictionary_encode()))


def test_more_rows_than_cudf_can_count_are_refused():
    with pytest.raises(ValueError, match="at most 2147483647 rows"):
        layout.from_values(torch.zeros(1, dtype=torch.int64).expand(2**31))


@pytest.mark.parametrize("container", [cudf.Series, cudf.Index])
def test_a_cudf_column_serves_as_values(container):
    values = container(pa.array(["pear", None, "kiwi"]))
    assert strcol.StringColumn.from_list(values).tolist() == ["pear", None, "kiwi"]
    found = strcol.StringColumn.from_list(VALUES).isin(values)
    assert found.tolist() == [value in ("pear", "kiwi") for value in VALUES]
