"""A column as a sequence and as a tensor's peer: lists, indexing, joining, devices and saving."""

import copy
import io
import pickle
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol import StringColumn
from tests import oracle, strings

VALUES = ["pear", None, "", "é", "fig"]
any_length = strings.arrays(bounds=(0, 3, 13, 56, 200), max_rows=12)


@given(st.lists(st.none() | st.text()) | st.lists(st.none() | st.binary()))
def test_lists_come_back_as_they_went_in(device, values):
    column = StringColumn.from_list(iter(values), device)
    assert column.tolist() == list(column) == values
    assert [column[row] for row in range(-len(values), len(values))] == values * 2


def test_membership_goes_by_bytes(device):
    for column in (StringColumn.from_list(it, device) for it in (VALUES, [*VALUES, b"\xff"])):
        assert all(value in column for value in [*VALUES, b"fig"])
        assert not any(value in column[2:] for value in ["pear", b"fi", None, 7])


def test_one_bytes_value_makes_all_bytes():
    assert StringColumn.from_list(["é", None, b"a"]).tolist() == ["é".encode(), None, b"a"]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_binary(), pa.string_view()])
def test_dictionaries_are_decoded(kind):
    def encoded(codes, values):
        return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), pa.array(values, kind))

    chunks = pa.chunked_array([encoded([0, 1, None, 2], ["b", "a", None])[1:], encoded([0], ["c"])])
    wanted = pa.array(["a", None, None, "c"], kind).to_pylist()
    assert StringColumn.from_arrow(chunks).tolist() == wanted
    assert StringColumn.from_arrow(pa.chunked_array([], chunks.type)).tolist() == []


@given(any_length, st.data())
def test_indices_and_masks(anywhere, array, data):
    column, values, rows = StringColumn.from_arrow(array, anywhere), array.to_pylist(), len(array)
    picks = data.draw(st.lists(st.integers(-rows, rows - 1), max_size=9)) if rows else []
    flags = data.draw(st.lists(st.booleans(), min_size=rows, max_size=rows))
    kept = [value for value, flag in zip(values, flags, strict=True) if flag]
    for key, wanted in ((picks, oracle.pick(values, picks)), (flags, kept)):
        on_host = np.array(key, np.int32 if key is picks else np.bool_)
        for each in (key, on_host, torch.tensor(on_host), torch.tensor(on_host, device=anywhere)):
            assert column[each].tolist() == wanted


def polars_series(values):
    return pytest.importorskip("polars").Series(values)


def test_indices_and_masks_of_other_libraries():
    column = StringColumn.from_list(VALUES)
    for rows in (np.array([4, 1], np.uint8), pa.array([4, 1], pa.uint64()), pd.Series([4, 1])):
        assert column[rows].tolist() == column.take(rows).tolist() == ["fig", None]
    assert column[pd.Series(VALUES) == "fig"].tolist() == ["fig"]
    assert column[torch.where(column == "fig")].tolist() == ["fig"]
    assert column[list(np.array([4, 1], np.uint32))].tolist() == ["fig", None]
    compiled = torch.compile(StringColumn.take, fullgraph=True, backend="eager")
    assert compiled(column, np.array([4, 1])).tolist() == ["fig", None]
    with_breaks = torch.compile(lambda it, rows: it.take(rows), backend="eager")
    for make in (pd.Series, pa.array):
        assert with_breaks(column, make([4, 1])).tolist() == ["fig", None]


@pytest.mark.parametrize(
    "make", [pa.array, polars_series, lambda it: pd.Series(it, dtype="boolean")]
)
def test_a_null_in_a_mask_counts_as_false(make):
    column, mask = StringColumn.from_list(VALUES), make([True, False, None, None, True])
    assert column[mask].tolist() == ["pear", "fig"]
    assert column.select(mask)[0].tolist() == ["pear", "fig", None, None, None]
    assert column.partition(mask, mask)[1].tolist() == [2, 0]


@pytest.mark.parametrize("dtype", ["str", "string", "category"])
@pytest.mark.parametrize("make", [pd.Series, pd.Index, pd.array])
def test_the_missing_values_of_pandas_are_nulls(make, dtype):
    values = make(VALUES, dtype=dtype)
    column = StringColumn.from_list(values)
    assert column.tolist() == VALUES
    assert column.isin(values).tolist() == [it is not None for it in VALUES]


def test_a_pandas_column_of_views():
    values = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(VALUES, pa.string_view())))
    assert StringColumn.from_list(values).tolist() == VALUES


def test_any_integer_gives_a_value():
    column = StringColumn.from_list(VALUES)
    rows = np.int64(3), torch.tensor(-1), np.array(1)
    assert [column[row] for row in rows] == ["é", "fig", None]


@given(st.lists(any_length, min_size=1, max_size=3))
def test_cat(anywhere, arrays):
    columns = [StringColumn.from_arrow(array, anywhere) for array in arrays]
    columns[0] = columns[0].take(range(len(columns[0])))  # Its padding must not end up inside.
    joined, wanted = torch.cat(columns), [value for each in arrays for value in each.to_pylist()]
    assert joined.tolist() == wanted
    assert joined.offsets.tolist() == np.cumsum([0, *(len(it or b"") for it in wanted)]).tolist()
    assert joined.max_bytes == max(column.max_bytes for column in columns)
    assert (joined.mask is None) == all(column.mask is None for column in columns)
    assert joined.offsets.itemsize == max(column.offsets.itemsize for column in columns)


def test_cat_of_slices_does_not_grow_with_their_parent(anywhere):
    column = StringColumn.from_list(VALUES * 100, anywhere)
    joined = torch.concat((column[:1], column[3:4]), dim=0)
    assert (joined.tolist(), len(joined.data)) == (["pear", "é"], 8)


def test_one_long_row_does_not_enlarge_the_copies_that_leave_it_out():
    column = StringColumn.from_list(["a", "x" * 100_000, "b"])
    for rows in (column[::2], column[[True, False, True]], torch.cat([column[:1], column[2:]])):
        assert (rows.tolist(), len(rows.data)) == (["a", "b"], 2)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda c: c[5], IndexError, "row 5 is out of range for a column of 5 rows"),
        (lambda c: c[-6], IndexError, "row -6"),
        (lambda c: c[[5]], IndexError, "out of range"),
        (lambda c: c[0, 1], IndexError, "one dimension"),
        (lambda c: c == VALUES, TypeError, r"not list; from_list\(\) makes"),
        (lambda c: c != ("fig",), TypeError, "not tuple"),
        (lambda c: c[True], TypeError, "not bool"),
        (lambda c: c["fig"], TypeError, "an int, a slice, indices or a mask, not str"),
        (lambda c: c[[True]], ValueError, "length 1, but the column has 5"),
        (lambda c: c[torch.ones(5)], TypeError, "not torch.float32"),
        (lambda c: c[[0, None]], TypeError, "with no nulls"),
        (lambda c: c[["fig"]], TypeError, r"isin\(\) finds the rows"),
        (lambda c: c.take(np.array(["fig"])), TypeError, "integers or booleans"),
        (lambda c: c[np.ma.array([0, 2], mask=[False, True])], ValueError, "masked entry"),
        (lambda c: c != np.array(VALUES), TypeError, r"from_list\(\) makes a column"),
        (lambda c: np.array(VALUES) != c, TypeError, "not ndarray"),
        (lambda c: c == pa.array(VALUES), TypeError, "not StringArray"),
        (lambda c: c == pd.Series(VALUES), TypeError, "not Series"),
        (lambda c: c[np.array([2**64 - 1], np.uint64)], IndexError, "out of range"),
        (lambda c: c[pa.array([0, None])], ValueError, "must not hold nulls"),
        (
            lambda c: c[pa.chunked_array([pa.array([4, None]).dictionary_encode()])],
            ValueError,
            "nulls",
        ),
        (lambda c: pd.Series(VALUES, dtype="category") == c, TypeError, "not Series"),
        (lambda c: pd.Categorical(VALUES) != c, TypeError, "not Categorical"),
        (lambda c: c.searchsorted({"a", "b"}), TypeError, "in no order"),
        (lambda c: torch.cat([c, c.data]), TypeError, "columns with tensors"),
        (lambda c: torch.cat([c, c.to("meta")]), ValueError, "is on meta"),
        (lambda c: torch.cat([c, c], dim=1), IndexError, "one dimension"),
        (lambda c: torch.stack([c, c]), TypeError, "torch.stack"),
        (lambda c: torch.sort(c), TypeError, r"call column.sort\(\)"),
        (lambda c: c.to(torch.float16), TypeError, "device"),
        (lambda c: StringColumn.from_list("abc"), TypeError, "collection"),
        (lambda c: StringColumn.from_list(["a", np.nan]), TypeError, r"row 1 is float \(nan\)"),
        (lambda c: StringColumn.from_arrow(pa.array([1]).dictionary_encode()), TypeError, "int64"),
    ],
)
def test_bad_arguments(call, kind, message):
    with pytest.raises(kind, match=message):
        call(StringColumn.from_list(VALUES))


def test_a_move_to_no_device_shares_the_buffers():
    column = StringColumn.from_list(VALUES)
    assert column.to(None).data is column.cpu().data is column.data


@pytest.mark.gpu
def test_moves_between_devices():
    column = StringColumn.from_list(VALUES)[1:]
    for moved in (column.cuda(), column.to("cuda", non_blocking=True)):
        assert {moved.device.type, moved.offsets.device.type, moved.mask.device.type} == {"cuda"}
        assert (moved.cpu().device.type, moved.cpu().tolist()) == ("cpu", VALUES[1:])


@pytest.mark.gpu
@pytest.mark.needs_device("pinned memory")
def test_a_loader_pins_its_batches():
    loader = torch.utils.data.DataLoader(StringColumn.from_list(VALUES), 5, pin_memory=True)
    (batch,) = loader
    assert all(buffer.is_pinned() for buffer in (batch.offsets, batch.data, batch.mask))
    assert batch.cuda(non_blocking=True).tolist() == VALUES


def test_repr_shows_the_first_values(device):
    column = StringColumn.from_list(["x" * 99, *VALUES], device)
    assert repr(column) == (
        f"StringColumn(['{'x' * 32}'..., 'pear', None, '', 'é', ...], "
        f"rows=6, max_bytes=99, capacity=108, device='{column.device}')"
    )
    assert repr(StringColumn.from_list([b"\xff"], device)).startswith(r"StringColumn([b'\xff'], ")


def test_repr_reads_nothing_on_meta_and_survives_bad_offsets():
    column = StringColumn.from_list(VALUES)
    assert repr(column.to("meta")) == "StringColumn(rows=5, max_bytes=4, capacity=9, device='meta')"
    assert "rows=2" in repr(StringColumn(torch.tensor([0, 99, 3]), column.data, max_bytes=1))


@pytest.mark.parametrize("start", [0, 5003, 9990])
def test_a_saved_slice_holds_only_its_rows(device, start):
    values = [None if row % 7 == 0 else f"row {row:05}" for row in range(10_000)]
    column, wanted = StringColumn.from_list(values, device), values[start : start + 10]
    file = io.BytesIO()
    torch.save(column[start : start + 10], file)
    for saved in (file.getvalue(), pickle.dumps(column[start : start + 10])):
        assert len(saved) < 3000
        assert saved.count(b"row ") == 10 - wanted.count(None)
    file.seek(0)
    assert torch.load(file, "cpu", weights_only=True).tolist() == wanted


def test_a_copy_of_a_slice_holds_only_its_rows():
    duplicate = copy.deepcopy(StringColumn.from_list(VALUES)[1:4])
    assert (duplicate.tolist(), bytes(duplicate.data.tolist())) == (VALUES[1:4], "é".encode())


def test_padding_to_a_fixed_capacity_is_kept_unless_it_is_large():
    offsets, data = torch.tensor([0, 1, 2]), torch.zeros(1 << 22, dtype=torch.uint8)
    for capacity, kept in ((64, 64), (len(data), 2)):
        column = StringColumn(offsets, data[:capacity], max_bytes=4)
        assert len(copy.deepcopy(column).data) == kept
        assert len(pickle.loads(ForkingPickler.dumps(column)).data) == kept


def test_an_empty_list_is_a_mask_for_no_rows(device):
    chosen, count = StringColumn.from_list([], device).select([])
    assert (chosen.tolist(), int(count)) == ([], 0)


@pytest.mark.parametrize("dtype", [torch.uint16, torch.uint32, torch.uint64])
def test_unsigned_tensors_are_indices(dtype):
    column, rows = StringColumn.from_list(["a", "b"]), torch.tensor([1, 0], dtype=dtype)
    assert column[rows].tolist() == column.take(rows).tolist() == ["b", "a"]


def test_the_functions_take_a_list_of_lone_tensors():
    rows, values = torch.tensor([1, 0]), pa.array(["a", "b"])
    assert strcol.take(values, list(rows)).to_pylist() == ["b", "a"]
    assert strcol.filter(values, list(rows == 0)).to_pylist() == ["b"]


def test_the_functions_point_to_its_methods():
    with pytest.raises(TypeError, match="a StringColumn has its own methods"):
        strcol.sort(StringColumn.from_list(["a"]))


def test_uint8_is_taken_for_neither_a_mask_nor_indices():
    with pytest.raises(TypeError, match="mask or indices"):
        StringColumn.from_list(["a", "b"])[torch.tensor([1, 0], dtype=torch.uint8)]
