"""Takes that set a mask aside: of fixed-width values, and by the codes of a dictionary."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strcol
from tests.cpu.conftest import tuned

UNMASKED = {"ARROW_UNMASKED_TAKE_ROWS": 1, "ARROW_MASKED_ROWS": 0, "ARROW_SPARSE_SHARE": 1}
UNMASKED |= {"ARROW_RARE_NULLS_SHARE": 0}
KINDS = [
    *(pa.int8(), pa.float16(), pa.date32(), pa.timestamp("ns", "UTC"), pa.binary(3)),
    *(pa.decimal128(38, 2), pa.decimal256(76, 0), pa.month_day_nano_interval()),
]


def cells_of(array):
    """Each row's bytes, whether or not it is null."""
    width, data = array.type.byte_width, array.buffers()[1].to_pybytes()
    return [data[width * row :][:width] for row in range(array.offset, array.offset + len(array))]


@pytest.mark.parametrize("kind", KINDS, ids=str)
@given(st.lists(st.booleans(), min_size=10, max_size=40), st.integers(0, 9), st.data())
def test_values_and_nulls_move_and_nothing_hidden_does(engine, kind, valid, skip, data):
    stored = np.random.default_rng(0).integers(1, 16, len(valid) * kind.byte_width, np.uint8)
    parts = [pa.array(valid).buffers()[1], pa.py_buffer(stored)]
    array, valid = pa.Array.from_buffers(kind, len(valid), parts)[skip:], valid[skip:]
    rows = data.draw(st.lists(st.integers(0, len(array) - 1), min_size=1))
    with tuned(**UNMASKED):
        taken = strcol.take(array, rows, engine=engine)
    cells, zeros = cells_of(array), bytes(kind.byte_width)
    assert (taken.type, taken.null_count) == (kind, sum(not valid[it] for it in rows))
    assert taken.is_valid().to_pylist() == [valid[it] for it in rows]
    assert cells_of(taken) == [cells[it] if valid[it] else zeros for it in rows]


@pytest.mark.parametrize("values", [[None, None], [True, None], [b"", None]])
def test_types_with_no_bytes_to_a_row(engine, values):
    array = pa.array(values, pa.binary(0) if b"" in values else None)
    with tuned(**UNMASKED):
        assert strcol.take(array, [1, 0], engine=engine).to_pylist() == values[::-1]


CODES = st.lists(st.none() | st.integers(0, 2), max_size=12)
LISTED = st.lists(st.none() | st.text("ab", max_size=2), min_size=3, max_size=3)


@given(st.lists(st.tuples(CODES, LISTED), min_size=1, max_size=3), st.sampled_from([0, 1000]))
def test_null_codes_stay_null_whatever_they_hide(engine, parts, joined):
    def chunk(codes, listed):
        stored = np.array([0, *(99 if it is None else it for it in codes)], np.int8)
        indices = pa.array(stored, mask=np.array([False, *(it is None for it in codes)]))
        return pa.DictionaryArray.from_arrays(indices[1:], pa.array(listed, pa.string()))

    column = pa.chunked_array([chunk(*part) for part in parts])
    values = [None if it is None else listed[it] for codes, listed in parts for it in codes]
    order = sorted(range(len(values)), key=lambda row: (values[row] is None, values[row] or ""))
    with tuned(**UNMASKED, ARROW_JOINED_ROWS_PER_INDEX=joined, ARROW_JOINED_ROWS_PER_CHUNK=1):
        assert strcol.argsort(column, engine=engine).to_pylist() == order
        taken = strcol.take(column, order[::2], engine=engine)
    assert (taken.type, taken.to_pylist()) == (column.type, [values[it] for it in order[::2]])


@pytest.mark.parametrize("count", [127, 128, 129, 32_768, 32_769])
@pytest.mark.parametrize("ordered", [False, True])
def test_merged_codes_count_every_value(count, ordered):
    values = [f"{number:05}" for number in range(count)]
    kind = pa.dictionary(pa.int32(), pa.string(), ordered)
    chunks = [pa.array(it).dictionary_encode().cast(kind) for it in (values[:9], values[8:])]
    column = pa.chunked_array(chunks)
    assert strcol.sort(column, descending=True).to_pylist() == sorted(column.to_pylist())[::-1]
    assert strcol.searchsorted(column, values[-1:], side="right").to_pylist() == [count + 1]
