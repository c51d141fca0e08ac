import itertools
import os
import shutil
import subprocess
import sys

import pyarrow as pa
import pytest
import torch

from bench import records
from bench.__main__ import main
from bench.counts.figures import AT_MOST
from bench.cuda import crossovers, data, prior, rapids, stand_in
from bench.harness import ROOT, Settings
from bench.names import CUDA_SUITES, PRIOR_COMPILED, SORT_VALUES, STAND_IN, TSORT
from strcol._core import tuning
from tests import oracle

TOY = ["--scale", "0.000001", "--seconds", "0"]
AWKWARD = ["a\0c", "a", "a\0b", "a\0", "", "é", "b", "a", "sevenbyte", "sevenby", "sevenby\0"] * 4
NEEDS_NVCC = pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs nvcc")

WITHOUT_EXTRAS = """
import sys
from importlib.machinery import PathFinder

HIDDEN = "numba pandas polars duckdb stringzilla matplotlib dask typer rich".split()

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, *arguments):
        return None if name in HIDDEN else super().find_spec(name, *arguments)

sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
from bench.__main__ import main
sys.exit(main(sys.argv[1:]))
"""


def values_of(column):
    payload = bytes(column.data.tolist())
    return [payload[a:b].decode() for a, b in itertools.pairwise(column.offsets.tolist())]


def test_the_answer_that_results_are_checked_against_is_the_oracles():
    column = data.from_arrow(pa.array(["cut", *AWKWARD])[1:], "cpu")
    order = data.stable_order(column)
    assert order.tolist() == oracle.argsort(AWKWARD)
    expected = data.gather(column, order)
    assert values_of(expected) == oracle.pick(AWKWARD, order.tolist())
    assert not data.equals(expected)(column)
    assert not data.equals(expected)(expected._replace(data=expected.data.flip(0)))


@pytest.mark.parametrize("offset_dtype", [torch.int32, torch.int64])
@pytest.mark.parametrize(
    "sort",
    [
        pytest.param(lambda column: prior.sort(column, column.max_bytes()), id="prior"),
        pytest.param(stand_in.sort, id="stand-in", marks=NEEDS_NVCC),
    ],
)
def test_rivals_sort_awkward_bytes(sort, offset_dtype):
    column = data.from_arrow(pa.array(AWKWARD), "cpu")
    result = sort(column._replace(offsets=column.offsets.to(offset_dtype)))
    assert values_of(result) == oracle.pick(AWKWARD, oracle.argsort(AWKWARD))


def test_every_gpu_threshold_has_a_sweep():
    thresholds = {name for name in vars(tuning) if name.startswith("GPU_")}
    assert {sweep.threshold for sweep in crossovers.SWEEPS} == thresholds


def test_a_sweep_leaves_the_thresholds_as_it_found_them():
    before = dict(vars(tuning))
    assert main(["cuda-crossovers", *TOY, "--case", "TILE_ROWS"]) == 0
    assert vars(tuning) == before


def test_every_suite_rehearses_with_no_optional_library(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTRAS, *CUDA_SUITES, *TOY, "--results", tmp_path],
        cwd=ROOT,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    rows = [row for path in tmp_path.iterdir() for row in records.read(path)[1:]]
    measured = {row["contender"] for row in rows if "median_ms" in row}
    assert {PRIOR_COMPILED, "exact compaction compiled", "strcol compiled"} <= measured
    assert STAND_IN in measured or shutil.which("nvcc") is None
    assert "numba is not installed" in done.stdout
    assert "`GPU_SMALL_TIE_ROWS`" in done.stdout


def test_the_arrow_suite_rehearses_on_numba(capsys):
    assert main(["cuda-arrow", *TOY]) == 0
    assert "skipped" not in capsys.readouterr().out


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no CUDA device")
def test_a_gpu_run_without_a_gpu_says_so(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--device", "cuda"])
    assert "no CUDA device" in capsys.readouterr().err


@pytest.mark.gpu
def test_uncompiled_contenders_are_right_on_a_gpu():
    assert main(["--device", "cuda", "--scale", "0.01", "--contender", "^(?!.*compiled)"]) == 0


@pytest.mark.gpu
def test_a_gpu_run_fails_if_a_headline_case_did_not_run(tmp_path, capsys):
    out_of_time = ["--minutes", "1e-9", "--results", str(tmp_path)]
    assert main(["--device", "cuda", "cuda-small", *out_of_time]) == 1
    assert "not measured: Sort 40,000 Bank `job` strings" in capsys.readouterr().err


def test_the_frames_suite_times_tsort_beside_sort_values(simulated, monkeypatch, tmp_path):
    pytest.importorskip("cudf")
    monkeypatch.setattr(rapids, "_pylibcudf", lambda: None)  # It would ask for a device's pool.
    chosen = ["cuda-frames", "--case", "41,188", "--results", str(tmp_path)]
    assert main(["--device", "cuda", *TOY, *chosen]) == 0
    rows = records.read(tmp_path / "cuda-frames.jsonl")[1:]
    timed = {(row["work"], row["contender"]) for row in rows if "median_ms" in row}
    assert timed >= set(
        itertools.product(["sort 1 column", "sort 21 columns"], [TSORT, SORT_VALUES])
    )


def test_the_counts_that_do_not_depend_on_timing_meet_their_targets(simulated, tmp_path):
    pytest.importorskip("cudf")
    from bench.counts import work

    settings = Settings(scratch=tmp_path)
    counted = dict([*work.kernels(settings), *work.frames(settings), *work.adaptive(settings)])
    assert {name: n for name, n in counted.items() if not 0 < n <= (AT_MOST[name] or n)} == {}
