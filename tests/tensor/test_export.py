"""An exported program serves the batches that it can, and refuses the others."""

import dataclasses
import io

import pyarrow as pa
import pytest
import torch

from strcol import StringColumn
from tests import oracle

FREE = {0: torch.export.Dim.DYNAMIC}
BATCHES = [["b", None, "a"], ["b", "c", "a"], ["", ""], [None, None], ["z", "é", None] * 300]


class Sort(torch.nn.Module):
    def forward(self, column):
        return column.argsort(), column.sort()


def column_of(values, kind="string"):
    return StringColumn.from_arrow(pa.array(["cut", *values], kind)[1:])


def uniform(col):
    """The recipe in docs/tensors.md."""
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
