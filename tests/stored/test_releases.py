"""What a release stored opens, whole, and gives the right result."""

import pickle
from pathlib import Path

import pytest
import torch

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


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs(folder, name):
    max_bytes, masked = PROGRAMS[name]
    values = [value for value in [*VALUES, "p" * max_bytes] * 7 if masked or value is not None]
    positions, column = torch.export.load(folder / f"{name}.pt2").module()(batch(values, max_bytes))
    assert positions.tolist() == oracle.argsort(values)
    assert column.to_arrow().to_pylist() == oracle.pick(values, oracle.argsort(values))
