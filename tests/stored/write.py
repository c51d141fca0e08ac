"""Write the files that stand for a release: run `python write.py FOLDER` with it installed."""

import dataclasses
import pickle
import sys
from pathlib import Path

import pyarrow as pa
import torch

from strcol import StringColumn

VALUES = ["pear", None, "", "fig", "é"]
# Each program's bound, and whether it takes a mask.
PROGRAMS = {"sort_no_nulls": (8, False), "sort_nulls": (8, True), "sort_long": (80, False)}


class Sort(torch.nn.Module):
    def forward(self, column):
        return column.argsort(), column.sort()


def batch(values, max_bytes):
    return dataclasses.replace(StringColumn.from_arrow(pa.array(values)), max_bytes=max_bytes)


def write(folder):
    column = StringColumn.from_arrow(pa.array(["x", None, "y", *VALUES])[3:])
    (folder / "column.pickle").write_bytes(pickle.dumps(column))
    torch.save(column, folder / "column.pt")
    for name, (max_bytes, masked) in PROGRAMS.items():
        example = batch([value for value in VALUES * 5 if masked or value], max_bytes)
        free = {0: torch.export.Dim.DYNAMIC}
        shapes = [[free, free, free if masked else None]]
        program = torch.export.export(Sort(), (example,), dynamic_shapes=shapes)
        for node in program.graph.nodes:
            node.meta.pop("stack_trace", None)  # It names the files of the machine that wrote it.
        torch.export.save(program, folder / f"{name}.pt2")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
