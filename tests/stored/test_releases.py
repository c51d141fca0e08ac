"""What a release stored opens, whole, and gives the right result."""

import copy
import dataclasses
import pickle
from pathlib import Path

import pytest
import torch

import strcol
from tests import oracle
from tests.stored.write import PROGRAMS, VALUES, batch


@pytest.fixture(params=["format_1", "public samples"])
def folder(request):
    if request.param == "public samples":
        return request.getfixturevalue("data_folder") / "released"
    return Path(__file__).with_name(request.param)


def test_every_file_is_covered(folder):
    known = {"column.pickle", "column.pt", "README.md", *(f"{name}.pt2" for name in PROGRAMS)}
    assert {path.name for path in folder.iterdir()} <= known


def test_columns(folder):
    pickled = pickle.loads((folder / "column.pickle").read_bytes())
    for column in (pickled, torch.load(folder / "column.pt", weights_only=True)):
        assert column.mask_offset != 0
        assert column.to_arrow().to_pylist() == VALUES
        assert column.argsort().tolist() == oracle.argsort(VALUES)


@pytest.mark.parametrize("module", ["strcol._functions", "strcol._api.functions"])
@pytest.mark.parametrize("name", ["sort", "argsort", "top_k", "filter", "distinct", "explain"])
def test_pickled_functions(module, name):
    assert pickle.loads(f"c{module}\n{name}\n.".encode()) is getattr(strcol, name)


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class Named(strcol.StringColumn):
    name: str = ""


def test_a_subclass_keeps_its_own_fields():
    column = strcol.StringColumn.from_list(["b", "a"])
    named = Named(column.offsets, column.data, max_bytes=1, name="job")
    for again in (pickle.loads(pickle.dumps(named)), copy.copy(named), copy.deepcopy(named)):
        assert (type(again), again.name, again.tolist()) == (Named, "job", ["b", "a"])


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs(folder, name):
    max_bytes, masked = PROGRAMS[name]
    values = [value for value in [*VALUES, "p" * max_bytes] * 7 if masked or value is not None]
    positions, column = torch.export.load(folder / f"{name}.pt2").module()(batch(values, max_bytes))
    assert positions.tolist() == oracle.argsort(values)
    assert column.to_arrow().to_pylist() == oracle.pick(values, oracle.argsort(values))
