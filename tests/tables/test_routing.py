"""The choice of engine for host data."""

import pyarrow as pa
import pytest
import torch

import strcol

COLUMN = pa.array(["pear", None, "é" * 40])

without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")


def test_host_data_runs_on_arrow():
    plan = strcol.explain(COLUMN)
    assert (plan.engine, plan.reason, plan.max_bytes) == ("arrow", "the data is on the CPU", 80)
    assert str(plan) == "engine: arrow\nreason: the data is on the CPU\nlongest key: 80 bytes"


def test_only_the_keys_are_measured():
    table = pa.table({"short": ["ab", "c", ""], "long": COLUMN, "n": [1, 2, 3]})
    lengths = [strcol.explain(table, by).max_bytes for by in ("short", None, "n")]
    assert lengths == [2, 80, 0]


def test_the_variable_replaces_only_auto(monkeypatch):
    monkeypatch.setenv("STRCOL_ENGINE", "native")
    plan = strcol.explain(COLUMN)
    assert (plan.engine, plan.reason) == ("native", "STRCOL_ENGINE='native' was asked for")
    assert strcol.explain(COLUMN, engine="arrow").engine == "arrow"


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("STRCOL_ENGINE", "fast")
    with pytest.raises(ValueError, match=r"STRCOL_ENGINE must be one of.*'fast'"):
        strcol.take(COLUMN, [0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "polars"}, "engine must be one of 'auto', 'arrow', 'native', 'cudf'"),
        ({"device": "tpu"}, "device must be None, 'cpu', 'cuda' or 'cuda:N'"),
        ({"engine": "arrow", "device": "cuda"}, "runs only on 'cpu'"),
        ({"engine": "cudf", "device": "cpu"}, "runs only on 'cuda'"),
    ],
)
def test_impossible_routes(options, message):
    with pytest.raises(ValueError, match=message):
        strcol.sort(COLUMN, **options)


@without_gpu
@pytest.mark.parametrize(
    "options", [{"engine": "cudf"}, {"device": "cuda"}, {"engine": "native", "device": "cuda:1"}]
)
@pytest.mark.parametrize("rows", [0, 3])
def test_what_is_named_never_falls_back(options, rows):
    with pytest.raises(RuntimeError, match="is not available"):
        strcol.sort(COLUMN[:rows], **options)


def test_a_torch_device_is_accepted():
    assert strcol.explain(COLUMN, device=torch.device("cpu")).engine == "arrow"
