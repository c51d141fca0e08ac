"""The native engine's take of numbers, beside columns that it leaves to Arrow."""

import itertools

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._kernels.numba.launchers import NumbaKernels
from tests.cpu.conftest import tuned

ROWS = 20
GATHERED = [pa.int32(), pa.uint64(), pa.float32(), pa.date32(), pa.timestamp("us", "UTC")]
LEFT = [pa.int8(), pa.bool_(), pa.string()]
LIMITS = {"CPU_GATHERED_NUMBERS": 2, "CPU_GATHERED_ROWS": 0, "ARROW_SCATTERED_STRIDE": -1}


@given(
    st.lists(st.integers(0, ROWS - 1), min_size=2),
    st.lists(st.integers(0, ROWS), max_size=2),
    st.integers(1, 4),
)
def test_each_column_keeps_its_rows_and_type(rows, cuts, threads):
    numbers = np.arange(ROWS + 1, dtype=np.int32)
    arrays = [pa.array(numbers.astype(f"i{it.byte_width}")).cast(it) for it in GATHERED]
    arrays += [pa.array(numbers).cast(it) for it in LEFT]
    arrays += [pa.array(numbers, mask=numbers % 2 == 0), pa.nulls(ROWS + 1)]
    spans = list(itertools.pairwise([0, *sorted(cuts), ROWS]))
    columns = [pa.chunked_array([it[1:][start:stop] for start, stop in spans]) for it in arrays]
    table = pa.table(columns, list(map(str, range(len(columns)))))
    with tuned(threads, CPU_ROWS_PER_THREAD=1, **LIMITS):
        taken = strcol.take(table, rows, engine="native")
    assert taken.schema == table.schema
    assert taken.to_pylist() == [table.to_pylist()[row] for row in rows]


def test_only_scattered_rows_go_to_the_kernel(monkeypatch):
    real, counts = NumbaKernels.gather_numbers, []

    def counted(self, array, rows):
        counts.append(len(rows))
        return real(self, array, rows)

    monkeypatch.setattr(NumbaKernels, "gather_numbers", counted)
    rows = np.random.default_rng(0).permutation(100_000)
    for chosen in (rows, rows[:1000], np.arange(99_000)):
        taken = strcol.take(pa.array(np.arange(100_000)), chosen, engine="native")
        assert taken.to_pylist() == chosen.tolist()
    assert counts == [100_000]
