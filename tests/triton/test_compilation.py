"""Every kernel compiles for four GPU generations, and spills no registers. No GPU is needed."""

import inspect
import re
import subprocess
import sys
import types

import pyarrow as pa
import pytest
import torch

from strcol import StringColumn
from strcol._core import tuning
from strcol._core.order import Order
from strcol._kernels.ties import KeyLayout, Ties

triton = pytest.importorskip("triton")
kernels = pytest.importorskip("strcol._kernels.triton")

# Later releases set a few words aside in some kernels, and not in the same ones.
SPILLED_BYTES = 0 if triton.__version__.startswith("3.6.") else 32


def call_every_launcher(array, *, many_blocks):
    """No kernel runs, so the launchers' results mean nothing."""
    column = StringColumn.from_arrow(array)._strings
    rows = torch.zeros(2**19 if many_blocks else 1, dtype=torch.int64)
    flags, count = rows > 0, rows[0] if many_blocks else None
    kernels.pack(column, None, 0, 2, torch.int64, True, Order())
    kernels.pack(column, rows, 0, 1, torch.int16 if many_blocks else torch.int64, False, Order())
    records = kernels.sort_tiles(column, 1, Order(), tuning.GPU_TILE_ROWS)
    kernels.merge_tiles(records, tuning.GPU_TILE_ROWS, tuning.GPU_MERGE_WAYS)
    for capacity in (1, 2 * len(rows)):  # By rows, and by bytes.
        kernels.gather(column, rows, capacity, count)
    for picks in (rows[:1], rows.new_zeros(tuning.GPU_ONE_LAUNCH_ROWS + 1)):
        kernels.gather(column, picks, 1, count)
        kernels.gather(column._replace(max_bytes=100), picks, 100 * len(picks), count)
    kernels.partition(flags, flags)
    kernels.compare(column, rows, rows, Order())
    ties, layout = Ties(rows.int(), 1, 1), KeyLayout.of(column, 1, False)
    keys, listed = kernels.pack_ties(column, rows if many_blocks else None, ties, layout, 0)
    kernels.split_ties(*kernels.sort_small_ties(keys, ties), listed, ties, layout, rows, ties)
    kernels.first_places(rows if many_blocks else rows.int(), 1, False)
    owners = kernels.claim_slots(column, rows, 16, 0)
    kernels.match_slots(column, rows if many_blocks else None, owners, 0)


def declared_kernels():
    modules = [module for name, module in sys.modules.items() if name.startswith(kernels.__name__)]
    found = [
        inspect.getmembers(m, lambda v: isinstance(v, kernels.launching.Kernel)) for m in modules
    ]
    return {name: kernel for pairs in found for name, kernel in pairs}


@pytest.mark.parametrize("capability", [75, 80, 90, 120])
def test_kernels_compile_without_spills(capability, monkeypatch, tmp_path):
    from triton.backends.compiler import GPUTarget

    # Triton caches compiled kernels by device number, so each target poses as its own device.
    driver = types.SimpleNamespace(
        get_current_device=lambda: 1000 + capability,
        get_current_stream=lambda device=None: 0,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    compiled, run = {}, triton.JITFunction.run

    def compile_only(self, *args, **options):
        binary = run(self, *args, **options | {"warmup": True})
        compiled[binary.hash] = binary

    monkeypatch.setattr(triton.JITFunction, "run", compile_only)
    call_every_launcher(pa.array(["a"]), many_blocks=False)
    call_every_launcher(pa.array(["a", None, "b"], pa.large_string())[1:], many_blocks=True)

    assert {binary.name for binary in compiled.values()} == set(declared_kernels())
    for binary in compiled.values():
        path = tmp_path / "kernel.cubin"
        path.write_bytes(binary.asm["cubin"])
        usage = subprocess.check_output(
            [triton.knobs.nvidia.cuobjdump.path, "-res-usage", path], text=True
        )
        spilled = max(map(int, re.findall(r"STACK:(\d+)", usage)))
        assert spilled <= SPILLED_BYTES, f"{binary.name} spills: {usage}"
