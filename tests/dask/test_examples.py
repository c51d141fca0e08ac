"""The scripts of the ETL guide, run as a reader would run them."""

import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
EVENTS = pa.table({"id": list("babcab"), "time": [2, 5, 2, None, None, 1], "row": range(6)})


@pytest.mark.parametrize(
    ("script", "rows"),
    [
        ("parquet_to_parquet.py", [1, 4, 5, 0, 2, 3]),
        ("latest_per_id.py", [1, 0, 3]),
        ("larger_than_memory.py", [1, 4, 5, 0, 2, 3]),
        pytest.param("gpu_cluster.py", [1, 4, 5, 0, 2, 3], marks=pytest.mark.gpu),
    ],
)
def test_script(tmp_path, script, rows):
    if script == "gpu_cluster.py":
        pytest.importorskip("dask_cuda")
        pytest.importorskip("dask_cudf")
    (tmp_path / "in").mkdir()
    for start in (0, 3):
        pq.write_table(EVENTS.slice(start, 3), tmp_path / "in" / f"{start}.parquet")
    command = [sys.executable, EXAMPLES / script, "in", "out", "id", "time"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120)
    assert pq.read_table(tmp_path / "out")["row"].to_pylist() == rows


def test_the_dask_script_keeps_a_named_index_and_an_earlier_result(tmp_path):
    EVENTS.to_pandas().set_index("id").to_parquet(tmp_path / "in.parquet")
    command = [sys.executable, EXAMPLES / "larger_than_memory.py", "in.parquet", "out", "id"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=120)
    again = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120, check=False)
    assert b"FileExistsError" in again.stderr
    assert pq.read_table(tmp_path / "out")["id"].to_pylist() == list("aabbbc")
