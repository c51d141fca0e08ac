"""Host columns on their way to a GPU and back."""

import numpy as np
import pyarrow as pa
import pytest

import strcol
from strcol._core import tuning
from strcol._interop.torch import transfers
from tests import oracle, strings

pytestmark = pytest.mark.gpu

ROWS = 1_003
NUMBERS = [pa.int8(), pa.uint16(), pa.date32(), pa.uint64(), pa.timestamp("us", "UTC")]


@pytest.fixture
def table():
    rows = pa.array(np.arange(ROWS + 3) % 101)[3:]
    payloads = {str(kind): rows.cast(f"int{kind.bit_width}").view(kind) for kind in NUMBERS}
    others = {"half": pa.array(np.arange(ROWS, dtype=np.float16)), "flag": rows.cast("bool")}
    key = strings.build(strings.generate("any bytes", ROWS, nulls=0.1), skip=5)
    return pa.table({"key": key, "text": rows.cast("string")} | payloads | others)


@pytest.mark.parametrize("stage_bytes", [104, 1 << 20])
def test_a_table_moves_in_stages(table, stage_bytes, monkeypatch):
    monkeypatch.setattr(tuning, "STAGED_MIN_BYTES", 1)
    monkeypatch.setattr(tuning, "STAGE_BYTES", stage_bytes)
    order = oracle.argsort(table["key"].to_pylist())
    assert strcol.sort(table, "key", device="cuda") == table.take(order)


def test_read_only_memory_is_moved_as_it_is(table, tmp_path):
    with pa.ipc.new_file(tmp_path / "table", table.schema) as writer:
        writer.write(table)
    with pa.memory_map(str(tmp_path / "table")) as file:
        mapped = pa.ipc.open_file(file).read_all()
        order = oracle.argsort(table["int8"].to_pylist())
        assert strcol.sort(mapped, "int8", device="cuda") == table.take(order)


def test_payloads_stay_on_the_host_for_a_few_rows(table, monkeypatch):
    moved, to_device = [], transfers.to_device

    def noting(vector, device, **options):
        moved.append(vector.nbytes * vector.is_cpu)
        return to_device(vector, device, **options)

    monkeypatch.setattr(transfers, "to_device", noting)
    assert strcol.take(table, [7, 5], device="cuda") == table.take([7, 5])
    assert sum(moved) == 16


def test_one_index_may_have_any_stride(table):
    for index in (np.arange(9)[::-1][:1], np.array([(8, True)], "i8,?")["f0"]):
        assert strcol.take(table, index, device="cuda") == table[8:9]
