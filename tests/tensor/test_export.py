"""An exported program serves the batches that it can, and refuses the others."""

import bisect
import dataclasses
import io

import pyarrow as pa
import pytest
import torch

from strcol import StringColumn, Vocabulary
from tests import oracle

# torch 2.11 warns about its own way of loading a program's buffers.
pytestmark = pytest.mark.filterwarnings("ignore:The given buffer is not writable")

FREE = {0: torch.export.Dim.DYNAMIC}
BATCHES = [["b", None, "a"], ["b", "c", "a"], ["", ""], [None, None], ["z", "é", None] * 300]


class Sort(torch.nn.Module):
    def forward(self, column):
        return column.argsort(), column.sort()


def column_of(values, kind="string"):
    return StringColumn.from_arrow(pa.array(["cut", *values], kind)[1:])


def uniform(col):
    """The recipe in docs/tensors.md."""
    col = col.compact()
    col = dataclasses.replace(col, offsets=col.offsets.long(), max_bytes=7)
    return col.select(torch.ones_like(col.is_valid()))[0]


def reloaded(program):
    file = io.BytesIO()
    torch.export.save(program, file)
    file.seek(0)
    return torch.export.load(file).module()


def under_aot_inductor(program):
    return torch._inductor.aoti_load_package(torch._inductor.aoti_compile_and_package(program))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("prepare", [torch.export.ExportedProgram.module, reloaded])
def test_a_program_with_no_mask_refuses_nulls(prepare, strict):
    example, with_nulls = (StringColumn.from_arrow(pa.array(rows)) for rows in BATCHES[1::-1])
    program = prepare(
        torch.export.export(Sort(), (example,), dynamic_shapes=[[FREE, FREE, None]], strict=strict)
    )
    assert program(example)[0].tolist() == [2, 0, 1]
    with pytest.raises(ValueError, match="tree spec"):
        program(with_nulls)


@pytest.mark.parametrize(
    "prepare", [reloaded, pytest.param(under_aot_inductor, marks=pytest.mark.slow)]
)
def test_one_program_serves_every_uniform_batch(prepare):
    example = uniform(column_of(["pear", "fig", "kiwi"]))
    program = prepare(torch.export.export(Sort(), (example,), dynamic_shapes=[[FREE] * 3]))
    for values in BATCHES:
        whole = StringColumn.from_arrow(pa.array(values, pa.string()))
        for column in (whole, column_of(values), column_of(values, "large_string")):
            positions, result = program(uniform(column))
            assert positions.tolist() == oracle.argsort(values)
            assert result.to_arrow().to_pylist() == oracle.pick(values, oracle.argsort(values))


class Ends(torch.nn.Module):
    def forward(self, column):
        return column[-3:], column[1:], column[0:5], column[-3:].sort()


@pytest.mark.parametrize("strict", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_program_returns_slices_with_their_own_nulls(strict):
    values = [None if row % 3 == 1 else str(row) for row in range(512)]
    example = uniform(column_of(values[:20]))
    program = reloaded(
        torch.export.export(Ends(), (example,), dynamic_shapes=[[FREE] * 3], strict=strict)
    )
    for rows in ([""] * 12, *(values[:count] for count in (2, 20, 21, 22, 512))):
        *ends, ordered = program(uniform(column_of(rows)))
        assert ordered.tolist() == oracle.pick(rows[-3:], oracle.argsort(rows[-3:]))
        assert [end.tolist() for end in ends] == [rows[-3:], rows[1:], rows[0:5]]


class Lookups(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.vocabulary = Vocabulary(["z", "a", ""], unknown=3)

    def forward(self, column, values):
        codes, uniques, _ = column.factorize()
        both = torch.cat([column, values])
        return self.vocabulary(both), codes, uniques.searchsorted(values), values.isin(column)


@pytest.mark.parametrize("strict", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_one_program_looks_up_every_uniform_batch(strict):
    example = uniform(column_of(["pear", "fig", "kiwi"])), uniform(column_of(["fig"] * 4))
    shapes = [[FREE] * 3] * 2
    program = reloaded(
        torch.export.export(Lookups(), example, dynamic_shapes=shapes, strict=strict)
    )
    for rows, values in zip(BATCHES, BATCHES[::-1], strict=True):
        uniques = sorted(set(rows) - {None})
        found = program(uniform(column_of(rows)), uniform(column_of(values)))
        assert [each.tolist() for each in found] == [
            [{"z": 0, "a": 1, "": 2}.get(row, 3) for row in rows + values],
            [-1 if row is None else uniques.index(row) for row in rows],
            [len(uniques) if it is None else bisect.bisect_left(uniques, it) for it in values],
            [value in uniques for value in values],
        ]


def test_a_saved_program_of_fixed_shapes_accepts_its_own_padded_example():
    file = io.BytesIO()
    torch.export.save(torch.export.export(Sort(), (column_of(["pear", "a"]).take([0, 1]),)), file)
    file.seek(0)
    program = torch.export.load(file)
    assert program.module()(*program.example_inputs[0])[0].tolist() == [1, 0]
